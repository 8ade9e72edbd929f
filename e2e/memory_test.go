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
	services, rules := startServices(t), patientRules()
	d := services.site("front", "grading.enabled=false").Start()
	rules.FLOPBudget, rules.ShardSize = 1e12, 2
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
	// With all of them waiting, the first two start together. One of those is killed if their peaks meet.
	services.site("worker", "grading.memory_mb=700").Start()
	for _, id := range ids {
		expectText(t, d.Run("report", id, "--wait"), "6 of 6 MLPs passed")
	}
	const tries = `WITH tries AS (SELECT a.*, g.submission FROM ` + steadyAttempts + ` a JOIN shards h ON h.id = a.shard JOIN gradings g ON g.id = h.grading) `
	// Only a large entry's first attempt, whose need is not known yet, may get a large shard killed.
	db.expect("", tries+`, scouts AS (SELECT DISTINCT ON (submission) * FROM tries WHERE submission LIKE 'large%' ORDER BY submission, started_at)
		SELECT string_agg(concat_ws(' ', submission, shard, ending, cause), '; ') FROM tries k
		WHERE ending <> 'done' AND NOT (ending = 'handed_back' AND submission LIKE 'large%'
			AND EXISTS (SELECT FROM scouts s WHERE (s.started_at, s.ended_at) OVERLAPS (k.started_at, k.ended_at)))`)
	// A small entry passes a large one that came before it.
	db.expect("true", tries+`SELECT min(started_at) FILTER (WHERE submission = 'small-1') < max(started_at) FILTER (WHERE submission = 'large-2' AND number = 1) FROM tries`)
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
	rules := patientRules()
	rules.MemoryLimitMB = 1024
	d.CreateRound("one", rules, "--public=full:0")
	entry := testbed.Entry(t, "b'x' * (400 << 20)")
	for i, want := range []int{3, 3, 3, 2} {
		if out := d.Try("submit", entry, "--round=one", "--participant=team-a", "--wait"); out.Status != want {
			t.Fatalf("submission %d: %+v", i, out)
		}
	}
}
