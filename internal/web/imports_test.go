package web

import (
	"strings"
	"testing"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestAnImportedSubmissionFollowsItsRow(t *testing.T) {
	b := newBed(t)
	b.addRound("past", testbed.Rules(), 3, 0, func(r *contest.Round) { r.Nominations = 1 })
	send := func(status int, row, archive string) string {
		t.Helper()
		line := "POST /api/v1/rounds/past/imports?why=checking&" + row
		if !strings.Contains(row, "submitted_at") {
			line += "&submitted_at=2020-01-01"
		}
		return b.expect(status, "admin", line, archive, "Content-Type", "application/gzip").body
	}
	board := func() string {
		b.grade()
		standings, err := b.store.Standings(t.Context(), "past", store.Page{Limit: 10})
		testbed.Must(t, err)
		var lines []string
		for _, line := range standings.Best {
			lines = append(lines, line.Grading.Submission.Participant+":"+line.Grading.Submission.ID)
		}
		return strings.Join(lines, " ")
	}
	good, broken := string(b.archive), "no archive"
	for i, step := range []struct{ row, archive, mended, board string }{
		{"id=1&participant=ann&late=no&official_status=graded", good, "new", "ann:1"},
		{"id=2&participant=bo&late=yes", good, "new", "ann:1"},
		{"id=3&participant=cy&official_status=failed", good, "new", "ann:1"},
		{"id=4&participant=ann&submitted_at=2020-01-02", good, "new", "ann:1"},
		{"id=2&participant=bo", good, "", "ann:1"},
		{"id=2&participant=bo&late=no&official_score=0.5", good, "official_score late", "ann:1 bo:2"},
		{"id=3&participant=cy&official_status=graded", good, "official_status", "ann:1 bo:2 cy:3"},
		{"id=2&participant=bo&official_status=failed", good, "official_status", "ann:1 cy:3"},
		{"id=1&participant=di", good, "participant", "cy:3 di:1 ann:4"},
		{"id=4&participant=ann&submitted_at=2019-01-01", good, "submitted_at", "ann:4 cy:3 di:1"},
		{"id=1&participant=di", broken, "archive", "ann:4 cy:3"},
		{"id=1&participant=ann&nominated=yes", good, "participant nominated archive", "ann:4 cy:3"},
		{"id=2&participant=bo", broken, "archive", "ann:4 cy:3"},
		{"id=2&participant=bo", good, "archive", "ann:4 cy:3"},
	} {
		receipt := decode[api.ImportReceipt](t, send(202, step.row, step.archive))
		mended := strings.Join(receipt.Mended, " ")
		if receipt.New {
			mended = "new"
		}
		if got := board(); mended != step.mended || got != step.board {
			t.Fatalf("step %d, %s: it changed %q, and the board is %q; want %q and %q", i, step.row, mended, got, step.mended, step.board)
		}
		if again := decode[api.ImportReceipt](t, send(202, step.row, step.archive)); again.New || len(again.Mended) > 0 {
			t.Fatalf("step %d, done twice: %+v", i, again.Imported)
		}
	}
	contains(t, b.get("admin", "/api/v1/rounds/past/official"), `"official_score": 0.5`)
	contains(t, b.get("admin", "/admin/audit"), "official_score, late")

	contains(t, send(409, "id=4&participant=ann&nominated=yes", good), "allows 1 nomination")
	contains(t, send(409, "id=5&participant=ann&nominated=yes", good), "allows 1 nomination")
	b.expect(404, "admin", "GET /api/v1/submissions/5", "")
	b.submit("live", "team-a", "main")
	contains(t, send(409, "id=live&participant=team-a", good), "was not imported into this round")

	// An admin's word outlasts the row's.
	testbed.Must(t, standing.Disqualify(t.Context(), b.store, store.Act{Why: "copied"}, "3"))
	send(202, "id=3&participant=cy&official_status=graded", good)
	for _, status := range []string{"failed", "graded"} {
		contains(t, send(202, "id=3&participant=cy&official_status="+status, good), "official_status", "copied")
	}
	contains(t, send(202, "id=1&participant=di", good), `"nominated": true`)
	send(202, "id=1&participant=ann", good)
	contains(t, send(409, "id=3&participant=cy", broken), "graderd reinstate 3")
	if got := board(); got != "ann:4" {
		t.Errorf("after the disqualification, the board is %q", got)
	}
}
