package dispatch_test

import (
	"fmt"
	"testing"

	"graderd/internal/testbed/deadline"
)

// againstMixing gives the waits and the throughput of hosts that keep the kinds apart, as ratios to those of hosts that do not.
func againstMixing(hosts int, load float64, public int) (median, late, throughput float64) {
	day := deadline.Day{Seed: 1, Hosts: hosts, Load: load, Public: public, Sealed: 10 - public, MLPs: "mixed"}
	peer := day.Play()
	day.MLPs = "alternate"
	ours := day.Play()
	ratio := func(p float64) float64 { return deadline.Quantile(p, ours) / deadline.Quantile(p, peer) }
	return ratio(0.5), ratio(0.95), deadline.Span(peer) / deadline.Span(ours)
}

func TestTwoHostsThatKeepTheKindsApartAreNearlyAsQuickAsTwoThatMix(t *testing.T) {
	for _, load := range []float64{0.3, 0.6} {
		if median, late, throughput := againstMixing(2, load, 5); median > 1.25 || late > 1.25 || throughput < 0.95 {
			t.Errorf("at a load of %v: the median is %.2f, the 95th percentile %.2f, and the throughput %.3f", load, median, late, throughput)
		}
	}
}

func BenchmarkDeadlineDay(b *testing.B) {
	for _, c := range []struct{ hosts, public int }{{2, 5}, {16, 5}, {50, 5}, {1, 5}, {3, 5}, {16, 2}} {
		b.Run(fmt.Sprintf("%d hosts, %d0 public MLPs", c.hosts, c.public), func(b *testing.B) {
			median, late, throughput := againstMixing(c.hosts, 0.8, c.public)
			b.ReportMetric(median, "median/peer")
			b.ReportMetric(late, "p95/peer")
			b.ReportMetric(throughput, "throughput/peer")
		})
	}
}
