package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

func TestAWrongRepeatIsOurFaultAndTheHostSaysSo(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t)
	d.CreateRound("one", testbed.Rules(), "--public=full:0")
	// Every repeat has a price, so whichever of them is checked shows the damage.
	entry := testbed.Entry(t, "row = mlp.weights[0][0]", "for _ in range(600): row * 2.0")
	var sound, mended report.Report
	d.JSON(&sound, "submit", entry, "--round=one", "--participant=team-a", "--wait")

	damaged := 0
	testbed.Must(t, filepath.WalkDir(d.Config.RunDir, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) != "repeats.py" {
			return nil
		}
		damaged++
		return errors.Join(err, os.WriteFile(path, []byte(strings.Replace(readText(t, path), "record.flop_cost if", "record.flop_cost - 1 if", 1)), 0o644))
	}))
	d.JSON(&mended, "submit", entry, "--round=one", "--participant=team-a", "--id=second", "--wait")
	if got, want := mended.Results.MLPs[0].FLOPs, sound.Results.MLPs[0].FLOPs; got != want || damaged == 0 {
		t.Errorf("%d FLOPs were billed, and not %d, with %d damaged files", got, want, damaged)
	}
	expectText(t, d.Run("attempts", "second"), "run again after flopscope billed")
	d.AwaitLog("this host now prices every operation")
	testbed.Eventually(t, "the host warns", func() bool { return strings.Contains(d.Run("hosts"), "ready; it prices every operation") })
}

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
