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

// The made-up host has an index of 50 until the entry is imported. A spoilt probe gives 1.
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
		index   float64
		density float64 // over the usual one
	}{
		"half of it slow":            {[]window{{}, {{2, 50, false}, {2, 20, false}}}, 35, 1.05},
		"after one very long probe":  {[]window{{}, {{0.025, 1, false}, {0.6, 25, false}}}, 25, 1.2},
		"in the window after that":   {[]window{{}, {{1, 25, false}, {0.03, 1, false}}, {{2, 25, false}}}, 25, 1},
		"faster than the one before": {[]window{{}, slow, {{1, 50, false}}}, 50, 0.4},
		"too short for a probe":      {[]window{{}, slow, {{0.001, 30, false}}}, 20, 1},
		"the same, after setup":      {[]window{slow, {{0.001, 30, false}}}, 50, 1},
		"a few probes, all spoilt":   {[]window{{}, slow, {{0.2, 20, true}}}, 20, 1},
		"many probes, all spoilt":    {[]window{{}, slow, {{0.6, 20, true}}}, 50, 1},
		"spoilt in many short ones":  {[]window{{}, slow, {{0.2, 20, true}}, {{0.2, 20, true}}, {{0.2, 20, true}}}, 50, 1},
	} {
		t.Run(name, func(t *testing.T) {
			windows, err := json.Marshal(c.windows)
			testbed.Must(t, err)
			var out bytes.Buffer
			spec := h.MeterScript(testbed.Rules().Flopscope, h.Cores[:1], string(script), string(windows))
			spec.Memory = 1 << 30
			testbed.Must(t, h.Run(t.Context(), spec, &out))
			var got contest.Speed
			testbed.Must(t, json.Unmarshal(out.Bytes(), &got))
			if density := got.Density * 115; math.Abs(got.Index/c.index-1) > 0.03 || math.Abs(density/c.density-1) > 0.15 {
				t.Errorf("got an index of %.1f and a density of %.2f, want %v and %v", got.Index, density, c.index, c.density)
			}
		})
	}
}
