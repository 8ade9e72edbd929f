package guards

import (
	"flag"
	"slices"
	"testing"

	"graderd/internal/contest"
)

var honestRuns = flag.Int("honest-runs", 4, "run an honest entry near the residual limit `N` times, idle and busy")

func TestAnHonestEntryAtSeventyPercentOfTheResidualLimitNeverFails(t *testing.T) {
	for _, load := range []string{"idle", "other core busy"} {
		t.Run(load, func(t *testing.T) {
			r := soleRig(t)
			if _, others := r.holdOtherCores(t); load != "idle" {
				r.occupy(t, others[0], busyLoop)
			}
			job := r.job(t, entry{rules: gated, predict: "for _ in range(100):\n    spin(0.0027 * SECOND)\n    for _ in range(20): mlp.weights[0][0, :4]"})
			var longest float64
			var reruns int
			for shard := range slices.Chunk(slices.Repeat(job.MLPs, *honestRuns), 10) {
				job.MLPs = shard
				outcome := runThroughNoise(t, r, job)
				for _, result := range want(t, outcome.Run, slices.Repeat([]contest.Reason{contest.OK}, len(shard))...) {
					longest = max(longest, result.Residual)
				}
				reruns += len(outcome.Discarded)
			}
			t.Logf("%d runs, no failure; the longest residual time was %.3f s, and %d shards ran again", *honestRuns, longest, reruns)
		})
	}
}
