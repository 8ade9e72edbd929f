package web

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/submission"
	"graderd/internal/testbed"
)

func TestBadInputIsRefusedWithItsReason(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.expect(201, "admin", "POST /api/v1/rescores", `{"from": "main", "to": "other", "why": "test"}`)
	archive, huge := string(b.archive), strings.Repeat("x", maxFormBytes)
	for _, c := range []struct {
		line, body string
		status     int
		reason     string
	}{
		{"GET /nowhere", "", 404, "nothing to GET"},
		{"DELETE /api/v1/rounds/main", "", 404, "nothing to DELETE"},
		{"GET /assets/..%2Ftemplates%2Flayout.html", "", 404, "nothing to GET"},
		{"GET /rounds/%00%ff", "", 404, "no round"},
		{"GET /api/v1/submissions/%00%ff?round=%00", "", 404, "no such submission"},
		{"GET /api/v1/submissions?participant=%00", "", 400, "control character"},
		{"GET /api/v1/submissions?limit=201", "", 400, "from 1 to 200"},
		{"GET /api/v1/submissions?offset=-1", "", 400, "offset is"},
		{"GET /api/v1/submissions/a1?grading=1e3", "", 400, "whole number"},
		{"GET /api/v1/submissions/a1?view=all", "", 400, "participant or admin"},
		{"GET /api/v1/rescores/one", "", 404, "whole number"},
		{"POST /api/v1/submissions?round=main", archive, 400, "name the participant"},
		{"POST /api/v1/submissions?round=none&participant=team-a", archive, 404, "no round"},
		{"POST /api/v1/submissions?round=main&participant=team-a&id=a.b", archive, 400, "letters, digits"},
		{"POST /api/v1/submissions?round=main&participant=team-b&id=a1", archive, 409, "use a new id"},
		{"POST /api/v1/submissions?round=main&participant=team-a", multipartForm("archive", archive), 400, "--data-binary"},
		{"POST /submissions", multipartForm("round", "main"), 400, "has no archive"},
		{"POST /submissions", strings.TrimSuffix(multipartForm("round", "main", "participant", "team-a", "archive", archive), "\r\n--edge--\r\n"), 400, "cannot be read"},
		{"POST /submissions", "round=main", 400, "cannot be read"},
		{"POST /api/v1/queue/cancel", `{"submission": "a1", "why": " "}`, 400, "say why"},
		{"POST /api/v1/queue/cancel", `{"why": "test"}`, 400, "submission is required"},
		{"POST /api/v1/queue/cancel", `{"submission": "a1", "only": "both", "why": "test"}`, 400, "gradings or updates"},
		{"POST /admin/queue/cancel", "submission=a1&only=updates&rescore=1&why=test", 400, "belong to no re-score"},
		{"POST /admin/queue/cancel", "submission=a1&only=updates&why=test", 404, "waits for AIcrowd"},
		{"POST /api/v1/queue/retry", `{"why": "\u0000"}`, 404, "parked"},
		{"POST /api/v1/queue/retry", `{"why": "` + huge + `"}`, 413, "64 KiB"},
		{"POST /login", "token=" + huge, 413, "64 KiB"},
		{"POST /api/v1/rescores", `{"from": "main", "to": "main", "why": "test", "selection": {"id": ["a1"]}}`, 400, "unknown field"},
		{"POST /api/v1/rescores", `{"from": "main", "to": "main", "why": "test", "selection": {"ids": []}}`, 400, "ids is empty"},
		{"POST /admin/rescores", "from=main&to=main&why=test&since=yesterday", 400, "write a day"},
		{"POST /admin/rescores/1/apply", "why=test", 409, "have not ended"},
	} {
		contains(t, b.expect(c.status, "admin", c.line, c.body).body, c.reason)
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestOversizedArchiveIsRefusedWithOrWithoutALength(t *testing.T) {
	b := newBed(t)
	for _, length := range []int64{submission.MaxArchiveBytes + 1, -1} {
		request := b.request("team-a", "POST /api/v1/submissions?round=main", "", "Expect", "100-continue")
		request.Body, request.ContentLength = io.NopCloser(io.LimitReader(zeros{}, submission.MaxArchiveBytes+1)), length
		if got := b.send(request); got.status != 413 || !strings.Contains(got.body, "64 MiB") {
			t.Errorf("with length %d: got %d, %s", length, got.status, got.body)
		}
	}
	contains(t, b.get("team-a", "/api/v1/submissions"), `"items": []`)
}

func TestPagesOfAListJoinUp(t *testing.T) {
	b := newBed(t)
	for i := range 5 {
		b.submit(fmt.Sprint("s", i), fmt.Sprint("team-", i), "main")
	}
	b.grade()
	var ids []string
	var ranks []string
	for next := new(0); next != nil; {
		query := fmt.Sprint("?limit=2&offset=", *next)
		page := decode[api.List[report.Summary]](t, b.get("pipeline", "/api/v1/submissions"+query))
		for _, summary := range page.Items {
			ids = append(ids, summary.ID)
		}
		for _, entry := range decode[api.Leaderboard](t, b.get("nobody", "/api/v1/rounds/main/leaderboard"+query)).Entries {
			ranks = append(ranks, fmt.Sprint(entry.Submission, "=", entry.Rank))
		}
		next = page.Next
	}
	if !slices.Equal(ids, []string{"s4", "s3", "s2", "s1", "s0"}) || strings.Join(ranks, " ") != "s0=1 s1=1 s2=1 s3=1 s4=1" {
		t.Errorf("got the submissions %v and the ranks %v", ids, ranks)
	}
	contains(t, b.get("nobody", "/rounds/main?limit=2&offset=2"), `href="?limit=2&amp;offset=0"`, `href="?limit=2&amp;offset=4"`)
	lacks(t, b.get("nobody", "/rounds/main?limit=5"), `rel="next"`, `rel="prev"`)
}

func TestRescoreFormPassesItsSelectionOn(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.submit("a2", "team-a", "main")
	b.grade()
	b.expect(303, "admin", "POST /admin/rescores", "from=main&to=other&why=test&ids=a1,+a2&participant=team-a&since=2001-02-03&until=2999-01-01&best=on")
	r := decode[contest.Rescore](t, b.get("admin", "/api/v1/rescores/1"))
	s := r.Selection
	if got := fmt.Sprint(r.Total, s.IDs, s.Participant, s.Since.Unix(), s.Until.Year(), s.Best); got != "1 [a1 a2]team-a981158400 2999 true" {
		t.Errorf("got %s", got)
	}
}

func TestClientSubmitsReportsAndPassesRefusalsOn(t *testing.T) {
	b := newBed(t, func(o *Options) { o.Intake.Quotas.Submissions = 1 })
	c := client.Client{URL: b.url + "/", Token: b.secrets["team-a"]}
	submit := func() (api.Receipt, error) {
		return client.Call(t.Context(), c, api.Submit, api.SubmitRequest{Round: "main", Upload: api.Upload{Archive: bytes.NewReader(b.archive)}})
	}
	fetch := func(id string, admin bool) (report.Report, error) {
		request := api.ReportRequest{Viewer: api.ViewFor(admin)}
		request.ID = id
		return client.Call(t.Context(), c, api.GetReport, request)
	}
	summary, err := submit()
	testbed.Must(t, err)
	b.grade()
	got, err := fetch(summary.ID, false)
	testbed.Must(t, err)
	if summary.Participant != "team-a" || len(got.Results.MLPs) != 3 || got.Results.MLPs[1].Reason != contest.Raised {
		t.Errorf("got %+v, and then %+v", summary, got)
	}
	_, overQuota := submit()
	_, notAdmin := fetch(summary.ID, true)
	for reason, err := range map[string]error{"the quota is 1": overQuota, "an admin's token": notAdmin} {
		if !contest.IsRefusal(err) || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want a refusal with %q", err, reason)
		}
	}
}
