package metering

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	"graderd/internal/cpython"
	"graderd/sandbox"
)

func TestTimeIsStolenOnlyIfOtherWorkRanWhileTheWorkerWaited(t *testing.T) {
	const s = time.Second
	type usage = sandbox.Usage
	for name, c := range map[string]struct {
		meter, estimator usage
		cores            sandbox.CoreTimes
		printed          int
		sampler          time.Duration
		all, turns       time.Duration
	}{
		"a quiet core":                 {estimator: usage{CPU: 10 * s}},
		"a thief in the turns":         {estimator: usage{CPU: 6 * s, Queued: 4 * s}, all: 4 * s, turns: 4 * s},
		"a thief in an operation":      {meter: usage{CPU: 6 * s, Queued: 4 * s}, all: 4 * s},
		"the hypervisor":               {estimator: usage{CPU: 7 * s}, cores: sandbox.CoreTimes{Steal: 3 * s}, all: 3 * s, turns: 3 * s},
		"asleep while others work":     {},
		"waiting for its own threads":  {estimator: usage{CPU: 10 * s, Queued: 9 * s}},
		"waiting for its own meter":    {meter: usage{CPU: 5 * s, Queued: 5 * s}, estimator: usage{CPU: 5 * s, Queued: 5 * s}},
		"own threads, and then asleep": {estimator: usage{CPU: 5 * s, Queued: 4 * s}, cores: sandbox.CoreTimes{Idle: 5 * s}},
		"the sampler":                  {estimator: usage{CPU: 9 * s, Queued: s}, sampler: s},
		"the copying of its output":    {estimator: usage{CPU: 9 * s, Queued: s}, printed: 10_000},
	} {
		w := &Worker{Options: Options{Cores: []int{0}}, output: newCapture()}
		for range c.printed {
			_, _ = w.output.Write([]byte("x"))
		}
		var start reading
		if all, turns := w.stolen(start, reading{start.at.Add(10 * s), c.meter, c.estimator, c.cores, c.sampler}, 0); all != c.all || turns != c.turns {
			t.Errorf("%s: got %v and %v, want %v and %v", name, all, turns, c.all, c.turns)
		}
	}
}

// Every round's reference_speed is a figure of this very probe, so another would move all their scores.
func TestTheProbeNeverChanges(t *testing.T) {
	probe, err := files.ReadFile("python/graderd_worker/probe.py")
	var paces []float64
	for _, name := range []string{"3.10.20", "3.10.21", "3.11"} {
		python, _ := cpython.Named(name)
		paces = append(paces, python.Pace, python.VariedPace)
	}
	if got := fmt.Sprintf("%.8x %v", sha256.Sum256(probe), paces); err != nil || got != "58338c8422b5713a [0.73 0.96 0.73 0.96 1 1]" {
		t.Errorf("the probe and its paces are %s (%v)", got, err)
	}
}
