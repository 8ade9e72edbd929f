//go:build long

package e2e

import (
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/testbed"
)

func TestAnAddedFlopscopeReachesEveryHost(t *testing.T) {
	t.Parallel()
	database, first := testbed.Database(t), testbed.NewSite(t)
	rules := patientRules()
	rules.Flopscope = "0.9.1"
	grade := []string{"grade", examplePath("zeros"), "--rules", testbed.RulesFile(t, rules), "--dataset", testbed.Dataset(t), "--n-mlps=1"}
	expectText(t, first.Try(grade...).Stderr, "graderd runtime add")
	if out := first.Try("runtime", "add", "0.4.0"); out.Status != 2 || !strings.Contains(out.Stderr, "private names that have moved") {
		t.Errorf("got %+v", out)
	}
	var added struct {
		contest.Runtime
		Calls    int    `json:"calls_billed_alike"`
		Previous string `json:"previous_version"`
		Changes  []any  `json:"price_changes"`
	}
	if first.JSON(&added, "runtime", "add", "0.9.1"); added.Calls < 150 || added.Previous != "0.7.0" || len(added.Changes) == 0 || len(added.Wheels) != 3 {
		t.Errorf("got %+v", added)
	}
	expectText(t, first.Run(grade...), "flopscope 0.9.1")

	// The other host has only the database, as after a restore, and no index to fetch from.
	first.Set("postgres.url=" + database)
	other := testbed.NewSite(t, "postgres.url="+database)
	other.Env = append(other.Env, "PIP_NO_INDEX=1")
	d := other.Start()
	first.Set("nats.url=" + privateNATS(t, other, "graderd"))
	first.CreateRound("one", rules, "--public=full:0", "--sealed=full:1")
	var r report.Report
	if d.JSON(&r, "submit", examplePath("zeros"), "--round=one", "--participant=team-a", "--wait"); r.Submission.SealedReasons[contest.OK] != 1 || r.Results.Failed > 0 {
		t.Errorf("got %+v", r.Submission)
	}
	if listed := d.Run("runtime", "list") + d.Run("audit"); strings.Contains(listed, "0.4.0") || !strings.Contains(listed, "runtime add") {
		t.Errorf("got %s", listed)
	}
}
