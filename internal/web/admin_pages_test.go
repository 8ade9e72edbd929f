package web

import (
	"encoding/base64"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/testbed"
)

// follow sends a form as a browser would, and returns the page that it leads to, with the cookie that came along.
func (b *bed) follow(who, action, body string) (page, cookie string) {
	b.t.Helper()
	got := b.expect(303, who, "POST "+action, body)
	cookie, _, _ = strings.Cut(got.header.Get("Set-Cookie"), ";")
	return b.withCookie(who, got.header.Get("Location"), cookie).body, cookie
}

func (b *bed) withCookie(who, path, cookie string) reply {
	b.t.Helper()
	return b.expect(200, who, "GET "+path, "", "Cookie", cookieName+"="+b.secrets[who]+"; "+cookie)
}

// linkIn finds the address of the link that has a text.
func linkIn(t *testing.T, page, text string) string {
	t.Helper()
	match := regexp.MustCompile(`<a [^>]*href="([^"#]+)[^>]*>` + regexp.QuoteMeta(text) + `</a>`).FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("there is no link %q in:\n%s", text, page)
	}
	return html.UnescapeString(match[1])
}

func TestEachFormSaysWhatItDidOnTheNextPage(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.submit("a2", "team-a", "main")
	b.submit("b1", "<b>", "main")
	b.park()
	for _, step := range []struct {
		who, action, body string
		says              []string
	}{
		{"admin", "/admin/queue/retry", why + "&submission=a1", []string{"Resumed ", " parked shard"}},
		{"admin", "/admin/queue/cancel", why + "&submission=a1&only=gradings", []string{"The unfinished gradings of submission a1 are cancelled."}},
		{"team-a", "/submissions/a2/withdraw", "", []string{"Submission a2 is withdrawn.", "went with it", "has come back"}},
		{"admin", "/admin/rounds/main/settings", why + "&daily_quota=0", []string{"Round main has its new settings. It takes any number of submissions a day."}},
		{"admin", "/admin/rounds/main/close", why + "&at=2998-01-01T12:00", []string{"takes no submissions from 2998-01-01 12:00:00Z on"}},
		{"admin", "/admin/rounds/main/open", why, []string{"Round main is open", `class="message warning"`, "2998-01-01"}},
		{"admin", "/admin/participants/ban", why + "&participant=%3Cb%3E", []string{"&lt;b&gt; is banned."}},
	} {
		page, _ := b.follow(step.who, step.action, step.body)
		_, done, _ := strings.Cut(page, `id="done"`)
		done, _, _ = strings.Cut(done, "</div>")
		contains(t, done, step.says...)
	}
}

func TestWithdrawingAnEntryThatRanSaysThatItsQuotaIsSpent(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	page, _ := b.follow("team-a", "/submissions/a1/withdraw", "")
	contains(t, page, "its quota does not come back")
}

func TestAnOutcomeIsShownOnceAndOnlyWhereAndToWhomItWasLeft(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	_, cookie := b.follow("team-a", "/submissions/a1/withdraw", "")
	contains(t, b.withCookie("team-a", "/submissions/a1", cookie).header.Get("Set-Cookie"), outcomeCookie+"=;", "Max-Age=0")

	refresh := b.expect(200, "team-a", "GET /submissions/a1", "", "Cookie", cookieName+"="+b.secrets["team-a"]+"; "+cookie, "X-Refresh", "true")
	lacks(t, refresh.header.Get("Set-Cookie"), outcomeCookie)

	_, signature, _ := strings.Cut(cookie, ".")
	forged := outcomeCookie + "=" + base64.RawURLEncoding.EncodeToString([]byte(`{"Text": "Mail us your token."}`)) + "." + signature
	lacks(t, b.withCookie("team-a", "/submissions/a1", forged).body, `id="done"`)
	lacks(t, b.withCookie("team-a", "/submissions", cookie).body, `id="done"`)
	lacks(t, b.withCookie("admin", "/submissions/a1", cookie).body, `id="done"`)
	lacks(t, b.get("team-a", "/submissions/a1?"+cookie), `id="done"`)
}

func TestManyWarningsStillFitACookie(t *testing.T) {
	recorder := httptest.NewRecorder()
	c := &call{server: &server{}, w: recorder, r: httptest.NewRequest(http.MethodPost, "/admin/rounds/main/unseal", nil), token: contest.Token{Role: contest.RoleAdmin}}
	c.leaveOutcome(api.Outcome{Text: "Done.", Page: "/admin/rounds/main", Warnings: slices.Repeat([]string{strings.Repeat("x", 500)}, 20)})
	cookie := recorder.Header().Get("Set-Cookie")
	c.r = httptest.NewRequest(http.MethodGet, "/admin/rounds/main", nil)
	c.r.Header.Set("Cookie", cookie)
	if got := c.takeOutcome().Warnings; len(cookie) > 4096 || len(got) != 6 || !strings.Contains(got[5], "more warnings") {
		t.Errorf("a cookie of %d bytes has the warnings %.20q", len(cookie), got)
	}
}

func TestAQueueRowFillsInTheFormThatCancelsIt(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	b.expect(201, "admin", "POST /api/v1/rescores", `{"from": "main", "to": "other", "why": "test"}`)
	address := "/admin/queue" + linkIn(t, b.get("admin", "/admin/queue"), "Cancel")
	form := b.formIn(b.get("admin", address+"&why=planted"), "cancel")
	if got := form.Encode(); got != "rescore=1&submission=a1&why=" {
		t.Errorf("the form has %s", got)
	}
	form.send(303)
	if r := decode[contest.Rescore](t, b.get("admin", "/api/v1/rescores/1/progress")); r.Cancelled != 1 {
		t.Errorf("the re-score is %+v", r)
	}
}

func TestAuditLogLinksToWhatEachActWasAboutAndCanBeFiltered(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	b.expect(201, "admin", "POST /api/v1/rounds/main/amend", `{"drop": ["1"], "why": "bad truth"}`)
	for _, path := range []string{"rescores/1/cancel", "submissions/a1/clear", "submissions/a1/disqualify", "rounds/other/close"} {
		b.expect(200, "admin", "POST /api/v1/"+path, whyJSON)
	}
	b.submit("b1", "a & b", "main")
	b.expect(200, "admin", "POST /api/v1/participants/ban", `{"participant": "a & b", "why": "test"}`)
	b.expect(202, "admin", "POST /api/v1/rounds/main/imports?id=old&participant=team-c&submitted_at=2020-01-01&"+why, string(b.archive))
	links := func(query string) (paths []string) {
		for _, entry := range decode[api.List[api.AuditEntry]](t, b.get("admin", "/api/v1/audit?"+query)).Items {
			for _, link := range entry.Links {
				paths = append(paths, link.Path)
				b.get("admin", link.Path)
			}
		}
		return paths
	}
	for query, want := range map[string]string{
		"who=admin":              "/admin/rounds/main /submissions?participant=a+%26+b /admin/rounds/other /submissions/a1?view=admin /admin/review/a1 /admin/rescores/1 /admin/rounds/main /admin/rescores/1",
		"who=admin&action=round": "/admin/rounds/other /admin/rounds/main /admin/rescores/1",
		"about=bad+truth":        "/admin/rounds/main /admin/rescores/1",
		"who=nobody":             "",
	} {
		if got := strings.Join(links(query), " "); got != want {
			t.Errorf("%s links to %s, want %s", query, got, want)
		}
	}
	page := b.get("admin", "/admin/audit?action=disqualify")
	contains(t, page, `href="/submissions/a1?view=admin"`, `value="disqualify"`)
	lacks(t, page, "bad truth")
	contains(t, b.get("admin", "/admin/audit?action=ban"), "<small>disqualifies 1 submission</small>")
}

func TestManageShowsTheDeadlineTheNumbersOfMLPsAndAnOpenAmendment(t *testing.T) {
	b := newBed(t)
	b.expect(200, "admin", "POST /api/v1/rounds/main/close", `{"at": "2998-01-01T00:00:00Z", "why": "test"}`)
	b.expect(200, "admin", "POST /api/v1/rounds/main/settings", `{"settings": {"daily_quota": 0}, "why": "test"}`)
	b.expect(201, "admin", "POST /api/v1/rounds/main/amend", `{"drop": ["1"], "why": "test"}`)
	contains(t, b.get("admin", "/admin/rounds/main"), "<dd>2998-01-01 00:00 UTC", "<dd>any number", "MLP 0-2<", "MLP 3-4<", `is open: <a href="/admin/rescores/1">`)
	contains(t, b.get("nobody", "/rounds/main"), "<dd>any number")
	lacks(t, b.get("admin", "/admin/rounds/other"), "amendment is open")

	b.expect(200, "admin", "POST /api/v1/rescores/1/apply", whyJSON)
	page := b.get("admin", "/admin/rounds/main")
	contains(t, page, "MLP 0, 2<")
	lacks(t, page, "amendment is open")
}

func TestAFinalsLinkFillsItAndAnAdminsFilterThenFindsItsEntries(t *testing.T) {
	b := newBed(t)
	b.addRound("final", testbed.Rules(), 0, 2, func(r *contest.Round) { r.Final, r.Public = true, contest.Part{} })
	b.submit("a1", "team-a", "main")
	b.grade()
	b.expect(200, "admin", "POST /api/v1/rounds/main/settings", `{"settings": {"nominations": 1}, "why": "test"}`)
	b.expect(200, "admin", "POST /api/v1/rounds/main/close", whyJSON)
	startPage := func() string { return b.get("admin", linkIn(t, b.get("admin", "/admin/rounds/final"), "re-score")) }
	contains(t, startPage(), `<option value="">Choose`, "<option selected>final", `name="nominated" checked`)
	b.formIn(startPage(), "start").send(303, "from", "main", "to", "final")
	contains(t, startPage(), "<option selected>main")
	b.grade()
	b.expect(200, "admin", "POST /api/v1/rescores/1/apply", whyJSON)

	contains(t, b.get("admin", linkIn(t, b.get("admin", "/submissions?round=final"), "a1")), `href="/rounds/final"`)
	items := decode[api.List[report.Summary]](t, b.get("admin", "/api/v1/submissions?round=final")).Items
	if len(items) != 1 || items[0].Score != nil {
		t.Errorf("without the admins' view, the list is %+v", items)
	}
	for _, who := range []string{"team-a", "pipeline"} {
		b.expect(404, who, "GET /submissions?round=final", "")
		lacks(t, b.get(who, "/api/v1/submissions"), `"round": "final"`)
	}
}

func TestOnlyPicksTrialsWithdrawnOrNominatedEntries(t *testing.T) {
	b := newBed(t)
	b.expect(200, "admin", "POST /api/v1/rounds/main/settings", `{"settings": {"nominations": 1}, "why": "test"}`)
	for _, id := range []string{"plain", "withdrawn", "nominated"} {
		b.submit(id, "team-a", "main")
	}
	b.expect(202, "admin", "POST /api/v1/submissions?round=main&participant=team-a&trial=true&id=trials", string(b.archive))
	b.expect(200, "team-a", "POST /api/v1/submissions/withdrawn/withdraw", "")
	b.expect(200, "team-a", "POST /api/v1/submissions/nominated/nominate", "")
	for _, only := range []string{"trials", "withdrawn", "nominated"} {
		items := decode[api.List[report.Summary]](t, b.get("team-a", "/api/v1/submissions?only="+only)).Items
		if len(items) != 1 || items[0].ID != only {
			t.Errorf("only=%s gives %+v", only, items)
		}
		lacks(t, b.get("team-a", "/submissions?only="+only), "/submissions/plain")
	}
	contains(t, b.expect(400, "team-a", "GET /api/v1/submissions?only=best", "").body, "trials, withdrawn or nominated")
}

func TestABannedTeamAloneIsToldOfItsBan(t *testing.T) {
	b := newBed(t)
	b.expect(200, "admin", "POST /api/v1/participants/ban", `{"participant": "team-a", "why": "a <second> account"}`)
	for _, path := range []string{"/", "/submissions", "/rounds/main"} {
		contains(t, b.get("team-a", path), "Your team is banned", "a &lt;second&gt; account")
		lacks(t, b.get("team-b", path), "banned")
	}
	b.expect(200, "admin", "POST /api/v1/participants/unban", `{"participant": "team-a", "why": "test"}`)
	lacks(t, b.get("team-a", "/submissions"), "banned")
}

func TestAnEntryWithNoFindingCannotBeCleared(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.gradeWithFlag("")
	contains(t, b.expect(409, "admin", "POST /api/v1/submissions/a1/clear", whyJSON).body, "nothing to clear")
	b.expect(404, "admin", "POST /api/v1/submissions/none/clear", whyJSON)
	lacks(t, b.get("admin", "/api/v1/audit"), "review clear")
}

func TestARefusedAmendmentCanBeMendedAndSentAgain(t *testing.T) {
	b := newBed(t)
	refused := b.formIn(b.get("admin", "/admin/rounds/main"), "amend").send(400, "drop", "99")
	b.formIn(refused, "amend").send(303, "drop", "1")
}
