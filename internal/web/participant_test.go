package web

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"graderd/internal/api"
	"graderd/internal/people"
	"graderd/internal/report"
	"graderd/internal/testbed"
	"graderd/store"
)

func (b *bed) listed(query string) (ids []string) {
	b.t.Helper()
	for _, s := range decode[api.List[report.Summary]](b.t, b.get("team-a", "/api/v1/submissions?"+query)).Items {
		ids = append(ids, s.ID)
	}
	return ids
}

func TestTheFormRefusesWhatIsNoEntryAndCountsADoubleClickOnce(t *testing.T) {
	b := newBed(t, func(o *Options) { o.Intake.Quotas.Submissions, o.Intake.Quotas.Trials = 1, 2 })
	send := func(status int, path, mark, file, content string) reply {
		t.Helper()
		return b.expect(status, "team-a", "POST "+path, multipartForm("form", mark, "round", "main", "archive "+file, content))
	}
	contains(t, send(400, "/submissions", "one", "notes.pdf", "%PDF-1.7").body, "whest package", "50 MiB and 50 files", "in main: <b>1 of 1</b>")
	contains(t, send(400, "/submissions", "one", "estimator.py", "").body, "is empty")
	send(303, "/submissions?trial=true", "one", "<b>.PY", "pass")
	first, second := send(303, "/submissions", "one", "mine.py", "pass"), send(303, "/submissions", "one", "mine.py", "pass")
	if ids := b.listed(""); len(ids) != 1 || first.header.Get("Location") != second.header.Get("Location") {
		t.Errorf("two clicks made %v", ids)
	}
	send(429, "/submissions", "two", "mine.py", "pass")
	send(429, "/submissions", "one", "mine.py", "pass # changed")
	b.grade()
	contains(t, b.get("team-a", "/submissions"), "in main: <b>0 of 1</b>", "Trials left today: <b>1 of 2</b>", ">mine.py<", "&lt;b&gt;.PY", "1 MLP failed")

	b.closeRounds("main", "other")
	contains(t, b.get("team-a", "/submissions"), "No round is open")
}

func TestListsFilterByRoundStatusAndTime(t *testing.T) {
	b := newBed(t)
	b.submit("first", "team-a", "main")
	b.grade()
	between := url.QueryEscape(time.Now().Format(time.RFC3339Nano))
	b.submit("second", "team-a", "other")
	for query, want := range map[string]string{"": "second first", "round=main": "first", "status=queued": "second", "since=" + between: "second", "until=" + between: "first"} {
		if got := strings.Join(b.listed(query), " "); got != want {
			t.Errorf("%q lists %q", query, got)
		}
	}
	for query, status := range map[string]int{"status=done": 400, "since=yesterday": 400, "trials=maybe": 400, "round=none": 404} {
		b.expect(status, "team-a", "GET /api/v1/submissions?"+query, "")
	}
}

func TestAGrantOfWhestMakesOneSubmissionOfItsOwner(t *testing.T) {
	b := newBed(t, func(o *Options) { o.Intake.Quotas.Submissions = 1 })
	upload := func(status int, key, archive string) {
		t.Helper()
		b.whestUpload(status, key, "entry.tar.gz", archive)
	}
	create := func(status int, who, key string) string {
		t.Helper()
		return b.whestCreate(status, who, key, "")
	}
	key, spare := b.whestKey(), b.whestKey()
	create(404, "team-a", key)
	upload(403, key[1:], string(b.archive))
	upload(400, key, "no archive")
	for range 2 {
		upload(200, key, string(b.archive))
		contains(t, create(200, "team-a", key), `"submission_id": `+strings.Join(b.listed(""), " and "))
	}
	upload(409, key, string(b.archive)+"more")
	create(404, "team-b", key)
	upload(403, spare, string(b.archive)) // over the quota, and not worth repeating
	contains(t, b.get("team-a", whestPrefix+"/challenges/main/eligibility"), `"submissions_allowed": false`, "the quota is 1")

	token, err := b.store.Authenticate(t.Context(), b.secrets["team-a"])
	testbed.Must(t, err)
	old, err := b.store.CreateGrant(t.Context(), store.Grant{Token: token, Round: "main", Submission: 1}, -time.Second)
	testbed.Must(t, err)
	contains(t, create(403, "team-a", old), "too old")
	testbed.Must(t, people.RevokeToken(t.Context(), b.store, store.Act{}, token.ID))
	upload(403, key, string(b.archive))
}
