package e2e

import (
	"fmt"
	"strings"
	"testing"

	"graderd/internal/rescore"

	"graderd/internal/testbed"
)

// startRescore runs a command that starts a re-score, and returns the re-score's id.
func startRescore(site *testbed.Site, args ...string) string {
	var started struct{ ID int64 }
	site.JSON(&started, args...)
	return fmt.Sprint(started.ID)
}

func previewOf(site *testbed.Site, id int) (p rescore.Preview) {
	site.JSON(&p, "rescore", "show", fmt.Sprint(id))
	return p
}

func aReplayUnderAnotherFlopscopeShowsWhoseBillsChange(t *testing.T, d *testbed.Daemon) {
	older := testbed.Rules()
	older.Flopscope = "0.7.0"
	d.CreateRound("now", older, "--public=full:0-1")
	d.CreateRound("upgraded", testbed.Rules(), "--public=full:0-1")
	d.Run("submit", examplePath("mean_propagation"), "--round=now", "--participant=team-d", "--id=dearer", "--wait")
	d.Run("submit", testbed.Entry(t, "raise ValueError"), "--round=now", "--participant=team-e", "--id=same", "--wait")
	before := d.Run("leaderboard", "now", "--json")

	id := startRescore(d.Site, "rescore", "start", "--from=now", "--to=upgraded", "--wait")
	expectText(t, d.Run("rescore", "show", id), "flopscope", "0.7.0", "0.12.3")
	var preview struct {
		Submissions []struct {
			ID      string
			Changes []any `json:"changed_mlps"`
		}
	}
	d.JSON(&preview, "rescore", "show", id)
	changed := map[string]int{}
	for _, s := range preview.Submissions {
		changed[s.ID] = len(s.Changes)
	}
	if fmt.Sprint(changed) != "map[dearer:2 same:0]" {
		t.Errorf("changed MLPs: %v", changed)
	}
	if out := d.Try("report", "dearer", "--round=upgraded"); out.Status != 2 || strings.Contains(d.Run("leaderboard", "upgraded"), "team-d") {
		t.Errorf("the re-score shows before it is applied: %+v", out)
	}
	d.Run("rescore", "apply", id)
	expectText(t, d.Run("report", "dearer", "--round=upgraded"), "flopscope 0.12.3")
	if after := d.Run("leaderboard", "now", "--json"); after != before {
		t.Errorf("applying changed another round:\n%s", after)
	}
}
