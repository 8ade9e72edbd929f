package bench

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"graderd/internal/embedded"
	"graderd/internal/testbed"
)

// BenchmarkFitting drains a backlog of entries of which only one fits the host at a time, mixed with as many small ones of the same length.
// At best, one of each kind always runs. So the large ones alone, one after another on a host that fits them, take the least possible time.
func BenchmarkFitting(b *testing.B) {
	const pairs, work = 4, "time.sleep(0.5)"
	small := testbed.Rules()
	small.FLOPBudget, small.ResidualLimit, small.ShardSize = 1e12, 5, 4
	entries := map[string]string{
		"large": testbed.Entry(b, "self.kept = getattr(self, 'kept', None) or [fnp.ones(300 << 17)]", work),
		"small": testbed.Entry(b, work),
	}
	drain := func(kinds []string, settings ...string) (seconds float64, kills int) {
		d := testbed.StartDaemon(b, settings...)
		defer d.Stop(syscall.SIGTERM)
		d.CreateRound("one", small, "--public=full:0-11")
		for i := range pairs * len(kinds) {
			d.Run("submit", entries[kinds[i%len(kinds)]], "--round=one", fmt.Sprint("--participant=team-", i), fmt.Sprint("--id=", i))
		}
		for i := range pairs * len(kinds) {
			if report := d.Run("report", fmt.Sprint(i), "--wait"); !strings.Contains(report, "12 of 12 MLPs passed") {
				b.Fatal(report)
			}
		}
		db, err := pgx.Connect(b.Context(), embedded.PostgresURL(d.Config.RunDir))
		testbed.Must(b, err)
		defer db.Close(b.Context())
		testbed.Must(b, db.QueryRow(b.Context(), `SELECT extract(epoch FROM max(ended_at) - min(created_at))::float8,
			(SELECT coalesce(max(n), 0) FROM (SELECT count(*) AS n FROM attempts a JOIN shards h ON h.id = a.shard WHERE ending <> 'done' GROUP BY grading) x) FROM gradings`).Scan(&seconds, &kills))
		return seconds, kills
	}
	var best, ours series
	most := 0
	for range 3 {
		alone, _ := drain([]string{"large"}, "grading.cores=0")
		mixed, kills := drain([]string{"large", "small"}, "grading.memory_mb=700")
		best, ours, most = append(best, alone), append(ours, mixed), max(most, kills)
	}
	compare(fmt.Sprintf("a mixed backlog, with at most %d kill(s) an entry", most), "s", "the best possible", best, "graderd", ours)
}
