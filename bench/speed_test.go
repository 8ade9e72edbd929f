package bench

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/internal/dataset"
	"graderd/internal/host"
	"graderd/internal/scoring"
	"graderd/internal/testbed"
	"graderd/metering"
)

// slowings are the pauses between a timer's interrupts that make a host slower. The first leaves it as it is.
var slowings = []time.Duration{0, 40 * time.Microsecond, 25 * time.Microsecond}

var unlikeEntries = []string{"fixed_work", "sorts_objects", "leader"}

// A timedCore runs entries on one core, under rules whose standard host is that core as it was at first.
type timedCore struct {
	b       *testing.B
	slot    *host.Slot
	mlp     contest.MLP
	options metering.Options
}

func newTimedCore(b *testing.B) timedCore {
	h, c := sharedHost(b)
	data, err := dataset.Open(b.Context(), realData(b, 1), dataset.Options{CacheDir: c.CacheDir})
	testbed.Must(b, err)
	mlps, err := data.Import(b.Context(), dataset.Range{Split: "public", Count: 1})
	testbed.Must(b, err)
	slot, err := h.TakeSlot(b.Context(), 1)
	testbed.Must(b, err)
	b.Cleanup(slot.Release)
	options := metering.Options{Rules: rules(), Cores: slot.Cores, File: "estimator.py", PriceOnce: true}
	options.Rules.Depth, options.Rules.Python = 1, testbed.Rules().Python
	options.Calibration, err = h.Calibration(b.Context(), options.Rules.Software(), slot)
	testbed.Must(b, err)
	speed, err := slot.MeasureSpeed(b.Context(), options.Rules.Python, slot.Cores)
	testbed.Must(b, err)
	options.Rules.ReferenceSpeed, options.Rules.ReferenceVaried = speed.Index, speed.Varied
	return timedCore{b, slot, mlps[0], options}
}

// start returns a function that grades one MLP in a new worker, on a host that is slowed just for that MLP.
func (c timedCore) start(name string) (predict func(seed int, slowing time.Duration) contest.Result, stop func()) {
	source, err := os.ReadFile(entry(name))
	testbed.Must(c.b, err)
	c.options.Submission = filepath.Dir(testbed.File(c.b, c.options.File, string(source)))
	worker, err := c.slot.Start(c.b.Context(), c.options)
	testbed.Must(c.b, err)
	_, err = worker.Setup(c.b.Context())
	testbed.Must(c.b, err)
	return func(seed int, slowing time.Duration) contest.Result {
		defer testbed.Slow(c.b, slowing, c.slot.Cores...)()
		m, err := worker.Predict(c.b.Context(), c.mlp.WeightsPath, int64(seed))
		if err != nil || len(m.Prediction) == 0 {
			c.b.Fatalf("%v: %+v", err, m.Exception)
		}
		return scoring.Score(c.options.Rules, c.mlp, m)
	}, func() { worker.Close(c.b.Context()) }
}

func (s series) mean() float64   { return stat.Mean(s, nil) }
func (s series) spread() float64 { return 100 * stat.StdDev(s, nil) / s.mean() }

// BenchmarkSlowHost gives each worker five MLPs on the usual host and five on each slowed one, so every slowing starts in mid-shard.
func BenchmarkSlowHost(b *testing.B) {
	c := newTimedCore(b)
	for _, name := range unlikeEntries {
		var billed, measured [3]series
		c.options.Rules.Depth = 2
		for worker := range 4 {
			predict, stop := c.start(name)
			predict(1000, 0)
			for turn := range slowings {
				i := (worker + turn) % len(slowings)
				for range 5 {
					r := predict(1000, slowings[i])
					billed[i], measured[i] = append(billed[i], r.Residual), append(measured[i], r.MeasuredResidual())
				}
			}
			stop()
		}
		fmt.Printf("%s: %.3f s billed\n", name, billed[0].mean())
		for i, slowing := range slowings[1:] {
			fmt.Printf("  interrupted every %v / usual: measured %.3f, billed %.3f\n", slowing, measured[i+1].mean()/measured[0].mean(), billed[i+1].mean()/billed[0].mean())
		}
	}
}

// BenchmarkProbeNoise shows what the probes cost on a host that nothing slows.
func BenchmarkProbeNoise(b *testing.B) {
	c := newTimedCore(b)
	c.options.Rules.Depth = 2
	for _, name := range unlikeEntries {
		var billed, measured series
		var probing, wall float64
		for range 3 {
			predict, stop := c.start(name)
			for range 10 {
				r := predict(1000, 0)
				billed, measured = append(billed, r.Residual), append(measured, r.MeasuredResidual())
				probing, wall = probing+r.Measurement.Speed.Cost, wall+r.Measurement.Wall
			}
			stop()
		}
		fmt.Printf("%s: spread of billed times %.1f%%, of measured ones %.1f%%; probes take %.2f%% of the wall time\n", name, billed.spread(), measured.spread(), 100*probing/wall)
	}
}

// BenchmarkProbeTricks compares what the same work is billed with and without each trick.
func BenchmarkProbeTricks(b *testing.B) {
	c := newTimedCore(b)
	c.options.Rules.PurePython = false
	tricks := []string{"nothing", "cold caches", "hot vector units", "scattered memory", "alarms", "threads", "a thread that interrupts"}
	billed := make([]series, len(tricks))
	for range 3 {
		predict, stop := c.start("slows_the_probe")
		for range 4 {
			for trick := range tricks {
				m := predict(trick, 0).Measurement
				worked, err := strconv.ParseFloat(strings.TrimSpace(m.Output), 64)
				testbed.Must(b, err)
				billed[trick] = append(billed[trick], math.Log(worked*c.options.Rules.Scale(m.Speed)))
			}
		}
		stop()
	}
	for trick, name := range tricks[1:] {
		floats.Sub(billed[trick+1], billed[0])
		fmt.Printf("billed with %s / without: %s\n", name, meanRatio(billed[trick+1]))
	}
}

// BenchmarkPace gives the figures for a cpython.Release. They are right if the ratios are 1.
func BenchmarkPace(b *testing.B) {
	c := newTimedCore(b)
	indexes, varied := map[string]series{}, map[string]series{}
	for range 15 {
		for _, python := range cpython.Names() {
			speed, err := c.slot.MeasureSpeed(b.Context(), python, c.slot.Cores)
			testbed.Must(b, err)
			indexes[python] = append(indexes[python], speed.Index)
			varied[python] = append(varied[python], speed.Index*speed.Varied)
		}
	}
	for _, python := range cpython.Names() {
		compare("speed", "index", python, indexes[python], cpython.Unnamed, indexes[cpython.Unnamed])
		compare("speed at varied code", "index", python, varied[python], cpython.Unnamed, varied[cpython.Unnamed])
	}
}
