package bench

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"graderd/internal/dataset"
	"graderd/internal/host"
	"graderd/internal/testbed"
	"graderd/metering"
)

var sharedHost = testbed.Host(host.Open)

// BenchmarkSampling has one worker run short MLPs in pairs, one of each with a sampler that never wakes.
// The host drifts by far more than the cost, so only many close pairs can show it.
func BenchmarkSampling(b *testing.B) {
	h, c := sharedHost(b)
	data, err := dataset.Open(b.Context(), realData(b, 10), dataset.Options{CacheDir: c.CacheDir})
	testbed.Must(b, err)
	mlps, err := data.Import(b.Context(), dataset.Range{Split: "public", Count: 1})
	testbed.Must(b, err)
	slot, err := h.TakeSlot(b.Context(), 1)
	testbed.Must(b, err)
	defer slot.Release()
	options := metering.Options{Rules: rules(), Cores: slot.Cores, File: "estimator.py"}
	options.Rules.Depth = 1
	options.Calibration, err = h.Calibration(b.Context(), rules().Software(), slot)
	testbed.Must(b, err)

	for name, pairs := range map[string]int{"leader": 60, "python_loop": 400} {
		source, err := os.ReadFile(entry(name))
		testbed.Must(b, err)
		options.Submission = filepath.Dir(testbed.File(b, options.File, string(source)))
		worker, err := slot.Start(b.Context(), options)
		testbed.Must(b, err)
		_, err = worker.Setup(b.Context())
		testbed.Must(b, err)
		wall, residual, raw := make(series, pairs), make(series, pairs), make(series, pairs)
		var cost series
		for n := -1; n < 2*pairs; n++ { // the first warms up
			sampled := func(n int) bool { return (n+1)/2%2 == 0 } // each side goes first in every other pair
			if worker.SampleInterval = 0; !sampled(n + 1) {
				worker.SampleInterval = 1000 * time.Hour
			}
			m, err := worker.Predict(b.Context(), mlps[0].WeightsPath, mlps[0].Seed)
			if err != nil || len(m.Prediction) == 0 || sampled(n) != (m.Samples.Taken > 0) {
				b.Fatalf("%v: %+v", err, m)
			}
			sign := -1.0
			if sampled(n) {
				sign, cost = 1, append(cost, 100*m.Samples.Share)
			}
			if n >= 0 {
				wall[n/2] += sign * math.Log(m.Wall)
				residual[n/2] += sign * math.Log(m.ClientFigure())
				raw[n/2] += sign * math.Log(m.ClientResidual)
			}
		}
		worker.Close(b.Context())
		fmt.Printf("%s, sampled / unsampled: wall time %s, the client's figure %s (as reported %s); the sampler's CPU time is %.2f%% of the wall time\n",
			name, meanRatio(wall), meanRatio(residual), meanRatio(raw), cost.median())
	}
}

// meanRatio takes the logarithms of ratios, and gives their mean with its 95% interval.
func meanRatio(logs series) string {
	mean, deviation := stat.MeanStdDev(logs, nil)
	return fmt.Sprintf("%.3f ± %.3f", math.Exp(mean), 1.96*stat.StdErr(deviation, float64(len(logs))))
}
