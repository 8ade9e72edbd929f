package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"graderd/internal/dataset"
	"graderd/internal/host"
	"graderd/internal/testbed"
	"graderd/metering"
)

var sharedHost = testbed.Host(host.Open)

// BenchmarkSampling runs an entry in pairs on one core, once with a sampler that never wakes.
// The ratios are those of neighbouring runs, since the host drifts by more than the cost.
func BenchmarkSampling(b *testing.B) {
	h, c := sharedHost(b)
	data, err := dataset.Open(b.Context(), realData(b, 10), dataset.Options{CacheDir: c.CacheDir})
	testbed.Must(b, err)
	mlps, err := data.Import(b.Context(), dataset.Range{Split: "public", Count: 1})
	testbed.Must(b, err)
	slot, err := h.TakeSlot(b.Context(), 1)
	testbed.Must(b, err)
	defer slot.Release()
	calibration, err := h.Calibration(b.Context(), rules().Flopscope, slot)
	testbed.Must(b, err)

	for name, pairs := range map[string]int{"leader": 6, "small_operations": 20} {
		source, err := os.ReadFile(entry(name))
		testbed.Must(b, err)
		dir := filepath.Dir(testbed.File(b, "estimator.py", string(source)))
		var wall, residual, share series
		for pair := range pairs {
			var walls, residuals [2]float64
			for turn := range 2 {
				side := (pair + turn) % 2
				worker, err := slot.Start(b.Context(), metering.Options{
					Rules: rules(), Calibration: calibration, Cores: slot.Cores, Submission: dir, File: "estimator.py",
					SampleInterval: []time.Duration{0, 1000 * time.Hour}[side],
				})
				testbed.Must(b, err)
				_, err = worker.Setup(b.Context())
				testbed.Must(b, err)
				m, err := worker.Predict(b.Context(), mlps[0].WeightsPath, mlps[0].Seed)
				worker.Close(b.Context())
				if err != nil || len(m.Prediction) == 0 {
					b.Fatalf("%v: %+v", err, m.Exception)
				}
				if walls[side], residuals[side] = m.Wall, m.ClientResidual; side == 0 {
					share = append(share, 100*m.Samples.Cost/m.Wall)
				}
			}
			wall, residual = append(wall, walls[0]/walls[1]), append(residual, residuals[0]/residuals[1])
		}
		fmt.Printf("%s, sampled / unsampled: wall time %v, the client's figure %v; the sampler's CPU time is %v%% of the wall time\n", name, wall, residual, share)
	}
}
