package metering_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"testing"

	"go.uber.org/zap"

	"graderd/internal/host"
	"graderd/internal/testbed"
	"graderd/metering"
)

var windows = flag.Int("windows", 500, "feed each version's meter `N` windows of seeded frames")

func TestAnyFramesEndInOneSoundReport(t *testing.T) {
	h, err := host.Open(t.Context(), testbed.Config(t), zap.NewNop())
	testbed.Must(t, err)
	defer h.Close()
	script, err := os.ReadFile("testdata/frames.py")
	testbed.Must(t, err)
	for _, version := range metering.Versions() {
		t.Run(version, func(t *testing.T) {
			var out, log bytes.Buffer
			spec := h.MeterScript(version, h.Cores[:1], string(script), fmt.Sprint(*windows))
			spec.Memory, spec.Stdout, spec.Stderr = 1<<30, &out, &log
			container, err := h.Runtime.Start(t.Context(), spec)
			testbed.Must(t, err)
			defer container.Remove()
			container.Drain()

			endings := map[string]int{}
			for n := range *windows {
				r, err := metering.ReadReport(&out)
				if err != nil {
					t.Fatalf("window %d: %v\n%s", n, err, log.Bytes()[max(0, log.Len()-2000):])
				}
				endings[check(t, r)]++
			}
			if len(endings) != 5 {
				t.Errorf("the frames did not reach every ending: %v", endings)
			}
		})
	}
}

// check returns how the window ended.
func check(t *testing.T, r metering.Report) string {
	t.Helper()
	var endings []string
	for name, is := range map[string]bool{
		"prediction": len(r.Prediction) == 4*4*4, "error": r.Error != nil, "returned": r.Returned != nil,
		"violation": r.Violation != "", "disconnected": r.Disconnected,
	} {
		if is {
			endings = append(endings, name)
		}
	}
	var billed int64
	for _, op := range r.Operations {
		billed += max(0, op.FLOPs)
	}
	if len(endings) != 1 || r.Fault != "" || r.FLOPs != billed || r.FLOPs > 100_000 || r.ClientResidual < 0 || r.Values < 0 || r.Waited > r.Wall {
		t.Fatalf("got %+v", r)
	}
	return endings[0]
}
