package store_test

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkLongQueue reports what each call costs with 10,000 submissions queued, as a multiple of its cost with 1,000.
// Run it with -benchtime 500x: it times the two queues by turns, and each iteration takes a shard from both.
func BenchmarkLongQueue(b *testing.B) {
	for _, c := range []struct{ teams, analysedAt int }{{20, -1}, {20, 0}, {20, 999}, {10_000, 0}} {
		teams := c.teams
		b.Run(fmt.Sprintf("%+v", c), func(b *testing.B) {
			var beds [2]*bed
			for i, size := range []int{1_000, 10_000} {
				beds[i] = newBed(b)
				beds[i].submit("main", numbered("past", 30)...)
				beds[i].drain(1)
				for n := range size {
					if n == c.analysedAt { // so that the planner's statistics are missing, of an empty queue, or fair
						beds[i].sql(`ANALYZE`)
					}
					beds[i].submit("main", fmt.Sprint(n%teams, "-", n))
				}
			}
			spent := map[string]*[2]time.Duration{"Accept": {}, "Offer": {}, "Claim": {}, "RecordOutcome": {}}
			for n := 0; b.Loop(); n++ {
				for i, q := range beds {
					last := time.Now()
					lap := func(call string) {
						spent[call][i] += time.Since(last)
						last = time.Now()
					}
					tickets := q.offer()
					lap("Offer")
					c := get(q.claimIn(tickets[n%len(tickets)].Lane, plenty))(b)
					lap("Claim")
					q.finish(c, 1)
					lap("RecordOutcome")
					if n%3 == 0 { // as many shards as were taken
						q.submit("main", fmt.Sprint(n%teams, "-late", n))
						lap("Accept")
					}
				}
			}
			var total time.Duration
			for call, d := range spent {
				b.ReportMetric(d[1].Seconds()/d[0].Seconds(), call+"-ratio")
				total += d[1]
			}
			b.ReportMetric(1000*total.Seconds()/float64(b.N), "ms/shard")
		})
	}
}
