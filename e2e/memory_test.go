//go:build long

package e2e

import (
	"strings"
	"testing"

	"go.uber.org/zap"

	"graderd/internal/host"
	"graderd/internal/testbed"
)

func TestLargeEntriesTakeTurnsWhileSmallOnesFillTheCores(t *testing.T) {
	services, rules := startServices(t), testbed.Rules()
	d := services.site("front", "grading.enabled=false").Start()
	rules.FLOPBudget, rules.ShardSize, rules.ResidualLimit = 1e12, 2, 4
	d.CreateRound("one", rules, "--public=full:0-5")
	large := testbed.Entry(t, "self.kept = getattr(self, 'kept', None) or [fnp.ones(320 << 17)]", "time.sleep(0.3)")
	db := databaseOf(t, d.Site)
	ids := []string{"large-1", "large-2", "small-1", "large-3", "small-2"}
	for _, id := range ids {
		entry := large
		if strings.HasPrefix(id, "small") {
			entry = testbed.Entry(t, "time.sleep(0.3)")
		}
		d.Run("submit", entry, "--round=one", "--participant=team-"+id, "--id="+id)
	}
	// With all of them waiting, the first two start together, and one of those is killed.
	services.site("worker", "grading.memory_mb=700").Start()
	for _, id := range ids {
		expectText(t, d.Run("report", id, "--wait"), "6 of 6 MLPs passed")
	}
	const kills = `SELECT count(*) AS n, g.submission FROM attempts a JOIN shards h ON h.id = a.shard JOIN gradings g ON g.id = h.grading WHERE a.ending <> 'done' GROUP BY 2`
	db.expect("true", `SELECT max(n) = 1 AND bool_and(submission LIKE 'large%') FROM (`+kills+`) x`)
	db.expect("true", `SELECT (SELECT min(ended_at) FROM gradings WHERE submission = 'small-1') < (SELECT ended_at FROM gradings WHERE submission = 'large-2')`)
}

func TestOversizedEntryCannotBeRepeatedWithoutEnd(t *testing.T) {
	t.Parallel()
	site := testbed.NewSite(t, "grading.memory_mb=300")
	// The daemon's cap must replace that of a command that came first.
	roomy := site.Config
	roomy.Grading.MemoryMB = 2000
	command, err := host.OpenWithoutImage(t.Context(), roomy, zap.NewNop())
	testbed.Must(t, err)
	t.Cleanup(func() { testbed.Must(t, command.Close()) })
	d := site.Start()
	if _, memory := command.Capacity(); memory != 300<<20 {
		t.Fatalf("the cap is %d MiB, want the daemon's 300", memory>>20)
	}
	rules := testbed.Rules()
	rules.MemoryLimitMB, rules.ResidualLimit = 1024, 5
	d.CreateRound("one", rules, "--public=full:0")
	entry := testbed.Entry(t, "b'x' * (400 << 20)")
	for i, want := range []int{3, 3, 3, 2} {
		if out := d.Try("submit", entry, "--round=one", "--participant=team-a", "--wait"); out.Status != want {
			t.Fatalf("submission %d: %+v", i, out)
		}
	}
}
