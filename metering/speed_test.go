package metering_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

// The made-up host has an index of 50 until the entry is imported.
func TestAWindowsSpeedIsItsMeanOverTime(t *testing.T) {
	type spell struct {
		Seconds, Index float64
		Spoils         bool
	}
	type window = []spell
	slow := window{{Seconds: 2, Index: 20}}
	h, _ := sharedHost(t)
	script, err := os.ReadFile("testdata/speeds.py")
	testbed.Must(t, err)
	for name, c := range map[string]struct {
		windows []window
		want    float64
	}{
		"half of it slow":            {[]window{{{Seconds: 2, Index: 50}, {Seconds: 2, Index: 20}}}, 35},
		"after one very long probe":  {[]window{{{Seconds: 0.015, Index: 1}, {Seconds: 0.4, Index: 25}}}, 25},
		"faster than the one before": {[]window{slow, {{Seconds: 0.2, Index: 50}}}, 50},
		"too short for a probe":      {[]window{slow, {{Seconds: 0.001, Index: 20}}}, 20},
		"a few probes, all spoilt":   {[]window{slow, {{0.2, 20, true}}}, 20},
		"many probes, all spoilt":    {[]window{slow, {{0.6, 50, true}}}, 50},
		"spoilt in many short ones":  {[]window{slow, {{0.2, 50, true}}, {{0.2, 50, true}}, {{0.2, 50, true}}}, 50},
	} {
		t.Run(name, func(t *testing.T) {
			windows, err := json.Marshal(c.windows)
			testbed.Must(t, err)
			var out bytes.Buffer
			spec := h.MeterScript(testbed.Rules().Flopscope, h.Cores[:1], string(script), string(windows))
			spec.Memory, spec.Stdout, spec.Stderr = 1<<30, &out, os.Stderr
			container, err := h.Runtime.Start(t.Context(), spec)
			testbed.Must(t, err)
			defer container.Remove()
			container.Drain()
			var got contest.Speed
			testbed.Must(t, json.Unmarshal(out.Bytes(), &got))
			if math.Abs(got.Index/c.want-1) > 0.03 {
				t.Errorf("got an index of %.1f, want %v", got.Index, c.want)
			}
		})
	}
}
