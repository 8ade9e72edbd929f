package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"graderd/internal/people"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestAnothersSubmissionLooksLikeAMissingOne(t *testing.T) {
	b := newBed(t)
	paths := []string{"/submissions/a1", "/submissions/a1?grading=99", "/api/v1/submissions/a1", "/api/v1/submissions/a1?round=other", "/r/a1/guess"}
	missing := map[string]string{}
	for _, path := range paths {
		missing[path] = b.expect(404, "team-b", "GET "+path, "").body
	}
	b.submit("a1", "team-a", "main")
	b.submit("b1", "team-b", "main")
	for _, path := range paths {
		if got := b.expect(404, "team-b", "GET "+path, "").body; got != missing[path] {
			t.Errorf("%s says %s of another's, but %s of a missing one", path, got, missing[path])
		}
	}
	b.expect(404, "team-b", "GET /submissions/b1?grading=1", "")
	b.expect(404, "team-b", "GET /r/a1/"+b.linkKey("b1"), "")
	lacks(t, b.get("team-b", "/submissions")+b.get("team-b", "/api/v1/submissions"), "a1", "team-a")
}

func TestLinkSendsNoReferrerAndIsNotKept(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	got := b.expect(200, "team-a", "GET /r/a1/"+b.linkKey("a1"), "")
	if got.header.Get("Referrer-Policy") != "no-referrer" || got.header.Get("Cache-Control") != "no-store" {
		t.Errorf("its headers are %v", got.header)
	}
	lacks(t, got.body, "<form", b.linkKey("a1"))
}

func TestUnappliedRescoreIsShownToAdminsOnly(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.expect(201, "admin", "POST /api/v1/rescores", `{"from": "main", "to": "other", "why": "test"}`)
	b.grade()
	for _, who := range []string{"team-a", "pipeline"} {
		b.expect(404, who, "GET /api/v1/submissions/a1?grading=2", "")
		b.expect(404, who, "GET /r/a1/"+b.linkKey("a1")+"?grading=2", "")
		lacks(t, b.get(who, "/api/v1/submissions/a1")+b.get(who, "/api/v1/submissions"), "other")
		lacks(t, b.get(who, "/rounds/other/leaderboard.csv"), "team-a")
	}
	contains(t, b.get("admin", "/submissions/a1?grading=2&view=admin"), "not the grading that counts", "secret-4")

	b.expect(200, "admin", "POST /api/v1/rescores/1/apply", `{"why": "test"}`)
	contains(t, b.get("team-a", "/submissions/a1"), `href="?grading=2"`)
	contains(t, b.get("team-a", "/submissions/a1?round=other"), "Too long outside flopscope")
}

func TestRevokedTokenStopsWorkingAtOnce(t *testing.T) {
	b := newBed(t)
	token, err := b.store.Authenticate(t.Context(), b.secrets["team-a"])
	testbed.Must(t, err)
	b.get("team-a", "/submissions")
	testbed.Must(t, people.RevokeToken(t.Context(), b.store, store.Act{}, token.ID))
	contains(t, b.expect(401, "team-a", "GET /submissions", "").body, "unknown or revoked", `name="token"`)
	b.expect(401, "team-a", "GET /api/v1/submissions", "")
	b.expect(401, "nobody", "POST /login", "token="+b.secrets["team-a"])
}

func TestFormsFromAnotherSiteAreRefused(t *testing.T) {
	b := newBed(t)
	for _, route := range routes {
		if line := strings.ReplaceAll(route.pattern, "{id}", "1"); strings.HasPrefix(line, "POST") {
			contains(t, b.expect(403, "admin", line, "why=test", "Sec-Fetch-Site", "cross-site").body, "another site")
			b.expect(403, "admin", line, "why=test", "Origin", "https://elsewhere.example")
		}
	}
	b.expect(303, "admin", "POST /logout", "", "Origin", b.url)
	b.expect(401, "nobody", "GET /api/v1/queue", "", "Cookie", cookieName+"="+b.secrets["admin"])
}

func TestSignInSetsAGuardedCookieAndStaysOnTheSite(t *testing.T) {
	b := newBed(t, func(o *Options) { o.Config.PublicURL = "https://grader.example" })
	contains(t, b.expect(401, "nobody", "GET /submissions/a1?round=main", "").body, `name="next" value="/submissions/a1?round=main"`)
	for next, want := range map[string]string{
		"/submissions/a1?round=main": "/submissions/a1?round=main", "": "/submissions",
		"//elsewhere.example": "/submissions", `/\elsewhere.example`: "/submissions", "https://elsewhere.example/admin": "/submissions",
	} {
		got := b.expect(303, "nobody", "POST /login", url.Values{"token": {" " + b.secrets["team-a"] + "\n"}, "next": {next}}.Encode())
		if got.header.Get("Location") != want {
			t.Errorf("next=%s leads to %s", next, got.header.Get("Location"))
		}
		contains(t, got.header.Get("Set-Cookie"), b.secrets["team-a"], "HttpOnly", "Secure", "SameSite=Lax")
	}
	contains(t, b.expect(303, "team-a", "POST /logout", "").header.Get("Set-Cookie"), cookieName+"=;", "Max-Age=0")
}

func TestRateIsLimitedForEachTokenAndEachAddress(t *testing.T) {
	for _, trustProxy := range []bool{false, true} {
		b := newBed(t, func(o *Options) { o.Config.RequestsPerMinute, o.Config.TrustProxy = 3, trustProxy })
		// At the turn of a minute, the sliding window lets a few more through.
		exhaust := func(who string) {
			t.Helper()
			for n := range 8 {
				got := b.send(b.request(who, "GET /api/v1/rounds", "", "X-Forwarded-For", fmt.Sprintf("192.0.2.%d, 198.51.100.1", n)))
				if got.status == http.StatusTooManyRequests && n >= 3 && got.header.Get("Retry-After") != "" {
					return
				} else if got.status != http.StatusOK {
					t.Fatalf("request %d of %s got %d", n, who, got.status)
				}
			}
			t.Errorf("%s was never limited", who)
		}
		exhaust("team-a")
		exhaust("team-b")
		exhaust("impostor")
		limited := false
		for range 3 {
			got := b.send(b.request("nobody", "GET /api/v1/rounds", "", "X-Forwarded-For", "198.51.100.2"))
			limited = limited || got.status == http.StatusTooManyRequests
		}
		if limited == trustProxy {
			t.Errorf("with trust_proxy = %v, another forwarded address is limited: %v", trustProxy, limited)
		}
	}
}

func TestOurFaultsAreLoggedAndNotShown(t *testing.T) {
	b := newBed(t)
	b.store.Close()
	lacks(t, b.expect(500, "nobody", "GET /r/a1/the-key", "").body+b.expect(500, "team-a", "GET /api/v1/submissions", "").body, "pool")
	logged := fmt.Sprint(b.logs.All())
	contains(t, logged, "closed pool")
	lacks(t, logged, "the-key")
}
