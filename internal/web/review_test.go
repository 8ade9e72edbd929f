package web

import (
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

func (b *bed) failSetups(flag string) {
	b.t.Helper()
	// With one core, no shard is offered beside the one that fails.
	testbed.Must(b.t, b.store.SetHost(b.t.Context(), contest.Host{Name: "host-1", Cores: 1}, time.Hour))
	b.work(func(c shards.Job) error {
		failure := &contest.Failure{Reason: contest.SetupFailed, Message: "The process was killed.", Flag: flag}
		return standing.RecordOutcome(b.t.Context(), b.store, c.Lease, contest.Outcome{Run: contest.Run{Failure: failure}})
	})
}

// views are a report as the API, the page and the terminal show it.
func (b *bed) views(who, idAndQuery string) []string {
	b.t.Helper()
	api := b.get(who, "/api/v1/submissions/"+idAndQuery)
	var text strings.Builder
	testbed.Must(b.t, decode[report.Report](b.t, api).WriteText(&text))
	return []string{api, b.get(who, "/submissions/"+idAndQuery), text.String()}
}

func TestParticipantIsToldOfADisqualificationAndAdminsKeepTheEvidence(t *testing.T) {
	b := newBed(t)
	b.submit("graded", "team-a", "main")
	b.grade()
	b.submit("failed", "team-a", "main")
	b.failSetups("")
	for id, status := range map[string]string{"graded": "cancelled", "failed": "failed"} {
		testbed.Must(t, standing.Disqualify(t.Context(), b.store, store.Act{Why: "it hides <b>time"}, id))
		views := b.views("team-a", id)
		contains(t, views[0], `"status": "`+status+`"`, `"disqualification"`, `"results": null`)
		for _, view := range append(views, b.get("team-a", "/submissions")) {
			contains(t, view, "disqualified this submission: it hides")
			lacks(t, view, "too much CPU", "secret-")
		}
		lacks(t, views[1], "<b>time", "<form class=\"card")
	}
	for _, view := range append(b.views("admin", "graded?view=admin"), b.get("admin", "/admin/review?decided=true")) {
		contains(t, view, "used too much CPU time")
	}
}

func TestFlagOfAFailedSetupIsShownToAdminsOnly(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.failSetups("it was killed twice")
	b.unseal()
	for _, view := range append(b.views("admin", "a1?view=admin"), b.get("admin", "/admin/queue"), b.get("admin", "/api/v1/queue")) {
		contains(t, view, "it was killed twice")
	}
	for _, view := range append(b.views("team-a", "a1"), b.get("nobody", "/r/a1/"+b.linkKey("a1"))) {
		lacks(t, view, "killed twice", "lagged")
	}
}
