package web

import (
	"fmt"
	"strings"
	"testing"

	"graderd/internal/api"
	"graderd/internal/report"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestAParticipantDownloadsTheirOwnArchiveAndNobodyElses(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	got := b.expect(200, "team-a", "GET /submissions/a1/archive", "")
	if got.body != string(b.archive) || got.header.Get("Content-Disposition") != "attachment; filename=a1.tar.gz" {
		t.Errorf("got %d bytes with %v", len(got.body), got.header)
	}
	contains(t, b.get("team-a", "/submissions/a1"), `href="/submissions/a1/archive"`)
	lacks(t, b.get("nobody", "/r/a1/"+b.linkKey("a1"))+b.get("pipeline", "/submissions/a1"), "/archive")
	if theirs, missing := b.expect(404, "team-b", "GET /api/v1/submissions/a1/archive", ""), b.expect(404, "team-b", "GET /api/v1/submissions/zz/archive", ""); theirs.body != missing.body {
		t.Errorf("%s differs from %s", theirs.body, missing.body)
	}
	testbed.Must(t, b.store.Change(t.Context(), "drop", func(tx store.Tx) error {
		_, err := tx.DropArchives(t.Context(), []string{"a1"})
		return err
	}))
	contains(t, b.expect(404, "team-a", "GET /submissions/a1/archive", "").body, "no longer kept")
}

func TestTheListAsCSVHasEveryPageOfWhatTheCallerMaySee(t *testing.T) {
	b := newBed(t)
	b.submit("formula", "=cmd()", "other")
	b.grade()
	for i := range api.DefaultPageSize + 1 {
		b.submit(fmt.Sprint("a", i), "team-a", "main")
	}
	contains(t, b.get("team-a", "/submissions?round=main"), `href="/submissions.csv?round=main"`)
	own := b.get("team-a", "/submissions.csv?offset=50")
	if got := strings.Count(own, "\n"); got != 52 {
		t.Errorf("it has %d lines", got)
	}
	lacks(t, own, "formula")

	score := decode[report.Report](t, b.get("pipeline", "/api/v1/submissions/formula")).Submission.Score
	contains(t, b.get("admin", "/submissions.csv?round=other"), "\nformula,'=cmd(),other,", fmt.Sprintf(",graded,,%v,", *score))
}
