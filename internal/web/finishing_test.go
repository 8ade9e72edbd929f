package web

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/publish"
	"graderd/internal/report"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

func (b *bed) events() (all string) {
	b.t.Helper()
	testbed.Must(b.t, b.connect().QueryRow(b.t.Context(), `SELECT coalesce(string_agg(e::text, ' ' ORDER BY id), '') FROM events e`).Scan(&all))
	return all
}

// seenBy asks every GET route about the round and the gradings that must stay secret.
func (b *bed) seenBy(who, round string) map[string]string {
	seen := map[string]string{}
	fill := strings.NewReplacer("{$}", "", "{name}", round, "{id}", "a1", "{key}", b.linkKey("a1"))
	random := regexp.MustCompile(`name="form" value="\w+"|"key": .*|UTC <span class="muted">[^<]*`)
	for _, route := range routes {
		for _, query := range []string{"", "round=" + round, "grading=3", "round=" + round + "&view=admin"} {
			if line := fill.Replace(route.pattern) + "?a=a1&b=a2&" + query; strings.HasPrefix(line, "GET") {
				got := b.send(b.request(who, line, ""))
				seen[who+" "+line] = fmt.Sprint(got.status, random.ReplaceAllString(got.body, ""))
			}
		}
	}
	return seen
}

func TestASecretRoundChangesNothingThatOthersSee(t *testing.T) {
	for kind, change := range map[string]func(*contest.Round){
		"final":  func(r *contest.Round) { r.Final = true },
		"hidden": func(r *contest.Round) { r.Hidden, r.ClosesAt = true, new(time.Now()) },
	} {
		t.Run(kind, func(t *testing.T) {
			b := newBed(t)
			b.submit("a1", "team-a", "main")
			b.submit("a2", "team-a", "main")
			b.grade()
			b.closeRounds("main")
			seen := func() map[string]string {
				all := map[string]string{"events": b.events()}
				for _, who := range []string{"nobody", "team-a", "pipeline"} {
					maps.Copy(all, b.seenBy(who, "prize"))
					all[who+" upload"] = b.send(b.request(who, "POST /api/v1/submissions?round=prize&participant=team-a", string(b.archive))).body
				}
				return all
			}
			before := seen()
			b.addRound("prize", testbed.Rules(), map[string]int{"hidden": 3}[kind], 3, change)
			b.expect(201, "admin", "POST /api/v1/rescores", `{"from": "main", "to": "prize", "why": "test"}`)
			b.grade()
			b.expect(200, "admin", "POST /api/v1/rescores/1/apply", whyJSON)
			if diff := cmp.Diff(before, seen()); diff != "" {
				t.Errorf("-before +after:\n%.3000s", diff)
			}
			contains(t, b.get("admin", "/rounds/prize?view=admin"), "team-a")

			b.unseal()
			b.expect(200, "admin", "POST /api/v1/rounds/prize/unseal", whyJSON)
			b.expect(200, "admin", "POST /api/v1/rounds/prize/settings", `{"why": "test", "settings": {"hidden": false}}`)
			contains(t, b.get("nobody", "/rounds/prize"), "team-a")
			contains(t, b.get("team-a", "/compare?a=a1&b=a2&round=prize"), "secret-")
			contains(t, b.events(), "prize")
		})
	}
}

func TestComparisonCoversTheMLPsThatTheCallerMaySee(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.submit("a2", "team-a", "main")
	contains(t, b.expect(400, "team-a", "GET /api/v1/compare?a=a1&b=a2", "").body, "its status is queued")
	b.grade()
	mlps := func(who, view string) int {
		return decode[report.Comparison](t, b.get(who, "/api/v1/compare?a=a1&b=a2"+view)).MLPs
	}
	got := []int{mlps("team-a", ""), mlps("admin", ""), mlps("admin", "&view=admin")}
	if b.unseal(); !slices.Equal(append(got, mlps("team-a", "")), []int{3, 3, 5, 5}) {
		t.Errorf("before the unsealing they covered %v MLPs", got)
	}
}

func TestAFlaggedEntryOpensOnItsReasonUntilItIsCleared(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	page := b.get("admin", "/submissions/a1?view=admin")
	top, _, _ := strings.Cut(page, `id="score"`)
	contains(t, top, "graded, flagged", "used too much CPU time")
	contains(t, b.get("admin", "/admin/review/a1"), "used too much CPU time", "class Estimator")
	b.expect(303, "admin", "POST /admin/review/a1/clear", "why=it+is+honest")
	lacks(t, b.get("admin", "/admin/review")+b.get("admin", "/admin/queue"), "too much CPU")
	contains(t, b.get("admin", "/admin/review?decided=true"), "too much CPU")
	lacks(t, strings.Join(b.views("team-a", "a1"), ""), "it is honest")
}

func TestDownloadedResultsVerify(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	b.unseal()
	body := b.expect(200, "admin", "POST /admin/rounds/main/publish", why).body
	if verdict := publish.Verify(testbed.File(t, "main.zip", body)); !verdict.OK || verdict.Entries != 1 || verdict.MLPs != 5 {
		t.Errorf("got %+v", verdict)
	}
}

func TestRangesOfRanksAreTheSameOnEveryPageAndFollowTheLeaderboard(t *testing.T) {
	b := newBed(t)
	for n := range 4 {
		b.submit(fmt.Sprint("s", n), fmt.Sprint("team-", n), "main")
	}
	b.grade()
	for _, teams := range []int{4, 3} {
		whole := decode[api.Leaderboard](t, b.get("nobody", "/api/v1/rounds/main/leaderboard")).Entries
		second := decode[api.Leaderboard](t, b.get("nobody", "/api/v1/rounds/main/leaderboard?offset=1&limit=1")).Entries[0]
		if !cmp.Equal(whole[1], second) || second.RankHigh != teams || !second.TiedWithNext {
			t.Errorf("of %d equal teams, the second is %+v on its own page, and %+v among all", teams, second, whole[1])
		}
		testbed.Must(t, standing.Disqualify(t.Context(), b.store, store.Act{}, "s3"))
	}
}
