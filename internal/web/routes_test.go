package web

import (
	"fmt"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/rescore"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

// The admin comes last, so that an action that a refused caller had got through would show.
var callers = [...]string{"nobody", "impostor", "team-a", "team-b", "pipeline", "admin"}

type statuses [len(callers)]int

func public(status int) statuses { return statuses{status, status, status, status, status, status} }
func tokens(status int) statuses { return statuses{401, 401, status, status, status, status} }
func admins(status int) statuses { return statuses{401, 401, 403, 403, 403, status} }

func owner(others, status int) statuses { return statuses{401, 401, status, others, status, status} }

func participants(a, b int) statuses { return statuses{401, 401, a, b, 403, 403} }

const why, whyJSON = "why=test", `{"why": "test"}`

type trial struct {
	pattern, path, body string
	want                statuses
	prepare             func()
}

// trials go through every route in an order that makes each action possible.
func trials(b *bed) []trial {
	parked := func(id string) func() { return func() { b.submit(id, "team-b", "main"); b.park() } }
	start := func() {
		_, err := rescore.Start(b.t.Context(), b.store, noMessages, store.Act{}, rescore.Order{From: "main", To: "main", Selection: contest.Selection{IDs: []string{"a1"}}})
		testbed.Must(b.t, err)
	}
	return []trial{
		{"GET /{$}", "/", "", public(200), nil},
		{"GET /assets/{file}", "/assets/style.css", "", public(200), nil},
		{"GET /login", "", "", public(200), nil},
		{"POST /login", "", "token=" + b.secrets["team-a"], public(303), nil},
		{"POST /logout", "", "", public(303), nil},
		{"GET /rounds/{name}", "/rounds/main", "", public(200), nil},
		{"GET /rounds/{name}/leaderboard.csv", "/rounds/main/leaderboard.csv", "", public(200), nil},
		{"GET /rounds/{name}/rules.toml", "/rounds/main/rules.toml", "", public(200), nil},
		{"GET /r/{id}/{key}", "/r/a1/" + b.linkKey("a1"), "", public(200), nil},
		{"GET /r/{id}/{key}", "/r/a1/" + b.linkKey("a1") + "?view=admin", "", public(200), nil},
		{"GET /r/{id}/{key}", "/r/a1/" + b.linkKey("a1")[1:], "", public(404), nil},
		{"POST /submissions", "", multipartForm("round", "main", "participant", "team-a", "archive", string(b.archive)), owner(403, 303), nil},
		{"GET /submissions", "", "", tokens(200), nil},
		{"GET /submissions", "/submissions?view=admin", "", admins(200), nil},
		{"GET /submissions/{id}", "/submissions/a1", "", owner(404, 200), nil},
		{"GET /submissions/{id}", "/submissions/a1?view=admin", "", admins(200), nil},
		{"GET /submissions/{id}/archive", "/submissions/a1/archive", "", statuses{401, 401, 200, 404, 403, 200}, nil},
		{"GET /api/v1/submissions/{id}/archive", "/api/v1/submissions/a1/archive", "", statuses{401, 401, 200, 404, 403, 200}, nil},
		{"GET /submissions.csv", "", "", tokens(200), nil},
		{"GET /submissions.csv", "/submissions.csv?view=admin", "", admins(200), nil},
		{"POST /admin/tokens/create", "", why + "&name=fifth", admins(200), nil},
		{"POST /api/v1/tokens", "", `{"why": "test", "name": "sixth", "role": "pipeline"}`, admins(201), nil},
		{"POST /admin/tokens/roster", "", multipartForm("why", "test", "roster", "team\nseventh"), admins(200), nil},
		{"POST /api/v1/tokens/roster", "/api/v1/tokens/roster?" + why, "team\neighth", admins(200), nil},
		{"POST /admin/tokens/revoke", "", why + "&id=5", admins(303), nil},
		{"POST /api/v1/tokens/revoke", "", `{"why": "test", "id": 6}`, admins(200), nil},
		{"GET /admin/tokens", "", "", admins(200), nil},
		{"GET /api/v1/tokens", "", "", admins(200), nil},
		{"GET /admin/queue", "", "", admins(200), parked("b1")},
		{"POST /admin/queue/retry", "", why, admins(303), nil},
		{"POST /admin/hosts/drain", "", why + "&host=host-1", admins(303), nil},
		{"GET /api/v1/hosts", "", "", admins(200), nil},
		{"POST /admin/hosts/resume", "", why + "&host=host-1", admins(303), nil},
		{"POST /admin/hosts/drain", "", why + "&host=ghost", admins(404), nil},
		{"POST /api/v1/hosts/drain", "", `{"why": "test", "host": "host-1", "until_restart": true}`, admins(200), nil},
		{"POST /api/v1/hosts/resume", "", `{"why": "test", "host": "host-1"}`, admins(200), nil},
		{"GET /admin/storage", "", "", admins(200), nil},
		{"GET /api/v1/storage", "", "", admins(200), nil},
		{"POST /admin/rounds/{name}/drop-archives", "/admin/rounds/main/drop-archives", why + "&before=2026-01-01", admins(409), nil},
		{"POST /admin/queue/cancel", "", why + "&submission=b1", admins(303), nil},
		{"POST /admin/rescores", "", why + "&from=main&to=other", admins(303), nil},
		{"GET /admin/rescores", "", "", admins(200), nil},
		{"GET /admin/rescores/{id}", "/admin/rescores/1", "", admins(200), nil},
		{"GET /admin/rescores/{id}/preview.csv", "/admin/rescores/1/preview.csv", "", admins(200), b.grade},
		{"POST /admin/rescores/{id}/apply", "/admin/rescores/1/apply", why, admins(303), nil},
		{"POST /admin/rescores/{id}/revert", "/admin/rescores/1/revert", why, admins(303), nil},
		{"POST /admin/rescores/{id}/cancel", "/admin/rescores/2/cancel", why, admins(303), start},
		{"POST /admin/submissions/{id}/disqualify", "/admin/submissions/b1/disqualify", why, admins(303), nil},
		{"POST /admin/submissions/{id}/reinstate", "/admin/submissions/b1/reinstate", why, admins(303), nil},

		{"GET /api/v1/openapi.yaml", "", "", public(200), nil},
		{"GET /api/v1/rounds", "/api/v1/rounds?limit=1", "", public(200), nil},
		{"GET /api/v1/rounds/{name}", "/api/v1/rounds/main", "", public(200), nil},
		{"GET /api/v1/rounds/{name}/leaderboard", "/api/v1/rounds/main/leaderboard", "", public(200), nil},
		{"POST /api/v1/submissions", "/api/v1/submissions?round=main&participant=team-a", string(b.archive), owner(403, 202), nil},
		{"POST /api/v1/submissions", "/api/v1/submissions?round=main&participant=team-a&id=a2", string(b.archive), statuses{401, 401, 403, 403, 202, 202}, nil},
		{"GET /api/v1/submissions", "", "", tokens(200), nil},
		{"GET /api/v1/submissions", "/api/v1/submissions?participant=team-a", "", owner(403, 200), nil},
		{"GET /api/v1/submissions", "/api/v1/submissions?view=admin", "", admins(200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/a1", "", owner(404, 200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/a2", "", owner(404, 200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/junk", "", owner(404, 200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/a1?view=admin", "", admins(200), nil},
		{"GET /api/v1/queue", "", "", admins(200), parked("b2")},
		{"POST /api/v1/queue/retry", "", whyJSON, admins(200), nil},
		{"POST /api/v1/queue/cancel", "", `{"why": "test", "submission": "b2"}`, admins(200), nil},
		{"POST /api/v1/rescores", "", `{"why": "test", "from": "main", "to": "other", "selection": {"participant": "team-a"}}`, admins(201), nil},
		{"GET /api/v1/rescores", "", "", admins(200), nil},
		{"GET /api/v1/rescores/{id}", "/api/v1/rescores/3", "", admins(200), b.grade},
		{"POST /api/v1/rescores/{id}/apply", "/api/v1/rescores/3/apply", whyJSON, admins(200), nil},
		{"POST /api/v1/rescores/{id}/revert", "/api/v1/rescores/3/revert", whyJSON, admins(200), nil},
		{"POST /api/v1/rescores/{id}/cancel", "/api/v1/rescores/4/cancel", whyJSON, admins(200), start},
		{"POST /api/v1/submissions/{id}/disqualify", "/api/v1/submissions/a1/disqualify", whyJSON, admins(200), nil},
		{"GET /api/v1/submissions/{id}", "/api/v1/submissions/a1?view=admin", "", admins(200), nil},
		{"POST /api/v1/submissions/{id}/reinstate", "/api/v1/submissions/a1/reinstate", whyJSON, admins(200), nil},
		{"GET /api/v1/audit", "", "", admins(200), nil},

		{"GET /admin/rounds/{name}", "/admin/rounds/main", "", admins(200), nil},
		{"POST /admin/rounds/{name}/amend", "/admin/rounds/other/amend", why + "&drop=1", admins(303), nil},
		{"POST /api/v1/rounds/{name}/amend", "/api/v1/rounds/main/amend", `{"why": "test", "drop": ["secret:4"]}`, admins(201), nil},
		{"GET /api/v1/rescores/{id}", "/api/v1/rescores/6?limit=1", "", admins(200), b.judge},
		{"POST /api/v1/rescores/{id}/apply", "/api/v1/rescores/6/apply", whyJSON, admins(200), nil},
		{"GET /api/v1/rounds/{name}", "/api/v1/rounds/main", "", public(200), nil},
		{"GET /rounds/{name}", "/rounds/main", "", public(200), nil},
		{"POST /admin/rounds/{name}/predictions/drop", "/admin/rounds/main/predictions/drop", why + "&before=2026-01-01", admins(303), nil},
		{"POST /api/v1/rounds/{name}/predictions/drop", "/api/v1/rounds/main/predictions/drop", `{"why": "test", "before": "2026-01-01T00:00:00Z"}`, admins(200), nil},
		{"POST /api/v1/rounds/{name}/imports", "/api/v1/rounds/main/imports?id=old&participant=team-c&submitted_at=2020-01-01&official_score=0.5&" + why, string(b.archive), admins(202), nil},
		{"GET /api/v1/rounds/{name}/official", "/api/v1/rounds/main/official", "", admins(200), b.grade},
		{"GET /admin/rounds/{name}/official", "/admin/rounds/main/official", "", admins(200), nil},
		{"GET /admin/rounds/{name}/official.csv", "/admin/rounds/main/official.csv", "", admins(200), nil},
		{"GET /api/v1/runtimes", "", "", admins(200), nil},
		{"GET /api/v1/rescores/{id}/progress", "/api/v1/rescores/1/progress", "", admins(200), nil},

		{"POST /api/v1/submissions", "/api/v1/submissions?round=main&participant=team-a&id=t1&trial=true&file_name=t.py", string(b.archive), statuses{401, 401, 403, 403, 202, 202}, nil},
		{"GET /submissions/{id}", "/submissions/t1", "", owner(404, 200), b.grade},
		{"POST /submissions/{id}/promote", "/submissions/t1/promote", "", owner(404, 303), nil},
		{"POST /api/v1/submissions/{id}/promote", "/api/v1/submissions/t1/promote", "", owner(404, 202), nil},
		{"POST /api/v1/submissions/{id}/promote", "/api/v1/submissions/a2/promote", "", owner(404, 409), b.grade},
		{"POST /submissions/{id}/withdraw", "/submissions/a2/withdraw", "", owner(404, 303), nil},
		{"POST /api/v1/submissions/{id}/withdraw", "/api/v1/submissions/a2/withdraw", "", owner(404, 200), nil},
		{"GET /api/v1/submissions", "/api/v1/submissions?trials=true&round=main&status=graded&since=2020-01-01", "", tokens(200), nil},
		{"GET /api/v1/rounds/{name}/quota", "/api/v1/rounds/main/quota?participant=team-a", "", owner(403, 200), nil},

		{"GET " + whestPrefix + "/api_user", "", "", participants(200, 200), nil},
		{"GET " + whestPrefix + "/challenges/{name}/eligibility", whestPrefix + "/challenges/main/eligibility", "", participants(200, 200), nil},
		{"GET " + whestPrefix + "/submissions", whestPrefix + "/submissions?challenge_id=main", "", participants(200, 200), nil},
		{"POST " + whestPrefix + "/uploads", "", multipartForm("key", "guessed", "file", string(b.archive)), public(403), nil},
		{"POST " + whestPrefix + "/submissions", "", "{}", participants(403, 403), nil},
		{"GET " + whestPrefix + "/submissions/{id}", whestPrefix + "/submissions/a1", "", participants(200, 404), nil},
	}
}

// finishingTrials take a round of its own from nominations to published results.
func finishingTrials(b *bed) (all []trial) {
	const who, whoJSON = why + "&participant=team-b", `{"why": "test", "participant": "team-b"}`
	begin := func() {
		b.addRound("last", testbed.Rules(), 3, 2)
		b.submit("n1", "team-a", "last")
		b.submit("n2", "team-a", "last")
		b.submit("n3", "team-b", "last")
		b.grade()
	}
	solo := func() { b.submit("n4", "solo", "last"); b.grade() }
	final := func() {
		b.addRound("final", testbed.Rules(), 0, 2, func(r *contest.Round) { r.Final = true })
		r, err := rescore.Start(b.t.Context(), b.store, noMessages, store.Act{}, rescore.Order{From: "last", To: "final", Selection: contest.Selection{Nominated: true}})
		testbed.Must(b.t, err)
		b.grade()
		testbed.Must(b.t, standing.Apply(b.t.Context(), b.store, store.Act{}, r.ID, ""))
	}
	all = []trial{
		{"POST /admin/rounds/{name}/settings", "", why + "&nominations=2", admins(303), begin},
		{"POST /api/v1/rounds/{name}/settings", "", `{"why": "test", "settings": {"daily_quota": 9, "daily_trials": 3}}`, admins(200), nil},
		{"POST /submissions/{id}/nominate", "", "", owner(404, 303), nil},
		{"POST /submissions/{id}/unnominate", "", "", owner(404, 303), nil},
		{"POST /api/v1/submissions/{id}/unnominate", "", "", owner(404, 200), nil},
		{"POST /api/v1/submissions/{id}/nominate", "", "", owner(404, 200), nil},
		{"GET /api/v1/rounds/{name}/nominations", "/api/v1/rounds/last/nominations?participant=team-a", "", owner(403, 200), nil},
		{"GET /compare", "/compare?a=n1&b=n2", "", owner(404, 200), nil},
		{"GET /compare", "/compare?a=n1&b=n3", "", statuses{401, 401, 404, 404, 200, 200}, nil},
		{"GET /api/v1/compare", "/api/v1/compare?a=n1&b=n2", "", owner(404, 200), nil},
		{"GET /api/v1/compare", "/api/v1/compare?a=n1&b=n2&view=admin", "", admins(200), nil},
		{"GET /admin/review", "", "", admins(200), nil},
		{"GET /admin/review", "/admin/review?kind=copies", "", admins(200), nil},
		{"GET /admin/review/{id}", "", "", admins(200), nil},
		{"GET /admin/review", "/admin/review?kind=similar", "", admins(200), nil},
		{"GET /admin/review/{id}/similar/{other}", "/admin/review/n3/similar/n1", "", admins(200), nil},
		{"GET /api/v1/submissions/{id}/similar/{other}", "/api/v1/submissions/n1/similar/n3", "", admins(200), nil},
		{"POST /admin/review/{id}/rerun", "", why, admins(303), nil},
		{"POST /api/v1/submissions/{id}/rerun", "", whyJSON, admins(201), nil},
		{"GET /api/v1/reruns/{id}", "/api/v1/reruns/1", "", admins(404), b.grade},
		{"POST /admin/review/{id}/clear", "", why, admins(303), nil},
		{"POST /admin/review/{id}/reopen", "", why, admins(303), nil},
		{"POST /admin/review/{id}/disqualify", "", why, admins(303), nil},
		{"POST /admin/review/{id}/reinstate", "", why + "&restore=true", admins(303), nil},
		{"POST /api/v1/submissions/{id}/clear", "", `{"why": "test", "kind": "suspects", "findings": null}`, admins(200), nil},
		{"GET /api/v1/review", "", "", admins(200), nil},
		{"GET /api/v1/review", "/api/v1/review?kind=copies", "", admins(200), nil},
		{"GET /api/v1/submissions/{id}/evidence", "", "", admins(200), nil},
		{"POST /api/v1/submissions/{id}/reopen", "", whyJSON, admins(200), nil},
		{"GET /api/v1/participants", "", "", admins(200), nil},
		{"POST /admin/participants/grant", "", who + "&round=last&submissions=2", admins(303), nil},
		{"POST /api/v1/participants/grant", "", `{"why": "test", "participant": "team-b", "round": "last", "submissions": 0, "until": "2020-01-01T00:00:00Z"}`, admins(200), nil},
		{"POST /admin/participants/set", "", who + "&prize=false", admins(303), nil},
		{"POST /api/v1/participants/set", "", `{"why": "test", "participant": "team-b", "prize": true}`, admins(200), nil},
		{"POST /admin/participants/rename", "", why + "&participant=solo&name=duo", admins(303), solo},
		{"POST /api/v1/participants/rename", "", `{"why": "test", "participant": "solo", "name": "duo"}`, admins(200), nil},
		{"POST /admin/participants/merge", "", why + "&participant=duo&into=team-b", admins(303), nil},
		{"POST /api/v1/participants/merge", "", `{"why": "test", "participant": "duo", "into": "team-b"}`, admins(200), nil},
		{"POST /admin/participants/ban", "", who, admins(303), nil},
		{"GET /admin/participants", "", "", admins(200), nil},
		{"GET /api/v1/bans", "", "", admins(200), nil},
		{"POST /admin/participants/unban", "", who, admins(303), nil},
		{"POST /api/v1/participants/ban", "", whoJSON, admins(200), nil},
		{"POST /api/v1/participants/unban", "", whoJSON, admins(200), nil},
		{"POST /admin/rounds/{name}/close", "", why + "&at=2999-01-01T12:00", admins(303), nil},
		{"POST /admin/rounds/{name}/open", "", why, admins(303), nil},
		{"POST /api/v1/rounds/{name}/open", "", `{"why": "test", "public_truth": true}`, admins(200), nil},
		{"POST /api/v1/rounds/{name}/close", "/api/v1/rounds/main/close", whyJSON, admins(200), nil},
		{"POST /api/v1/rounds/{name}/close", "/api/v1/rounds/other/close", whyJSON, admins(200), nil},
		{"GET /api/v1/rounds/{name}/check", "", "", admins(200), nil},
		{"POST /admin/rounds/{name}/unseal", "", why, admins(409), nil},
		{"POST /api/v1/rounds/{name}/close", "", `{"why": "test", "unrank": true}`, admins(200), nil},
		{"POST /admin/rounds/{name}/publish", "", why, admins(400), nil},
		{"POST /admin/rounds/{name}/unseal", "", why, admins(303), nil},
		{"POST /api/v1/rounds/{name}/unseal", "", `{"why": "test", "with": []}`, admins(200), nil},
		{"GET /api/v1/rounds/{name}/check", "", "", admins(200), nil},
		{"POST /api/v1/rounds/{name}/publish", "", whyJSON, admins(200), nil},
		{"POST /admin/rounds/{name}/drop-archives", "", why + "&before=2999-01-01", admins(303), nil},
		{"POST /api/v1/rounds/{name}/archives/drop", "", `{"why": "test", "before": "2999-01-01T00:00:00Z"}`, admins(200), nil},
		{"GET /api/v1/rounds/{name}/separation", "/api/v1/rounds/final/separation?ids=n1,n3", "", admins(200), final},
		{"POST /admin/rounds/{name}/tie", "/admin/rounds/final/tie", why + "&ids=n1, n3", admins(303), nil},
		{"POST /api/v1/rounds/{name}/tie", "/api/v1/rounds/final/tie", `{"why": "test", "ids": ["n1"], "undo": true}`, admins(200), nil},
		{"POST /admin/participants/erase", "", why + "&participant=team-c", admins(303), nil},
		{"GET /admin/audit", "", "", admins(200), nil},
		{"POST /api/v1/participants/erase", "", whoJSON, admins(200), nil},
	}
	for i, t := range all {
		if t.path == "" {
			all[i].path = strings.NewReplacer("{name}", "last", "{id}", "n1").Replace(strings.Fields(t.pattern)[1])
		}
	}
	return all
}

func TestEveryRouteAnswersEachRoleAsDocumented(t *testing.T) {
	b, spec := newBed(t), loadAPI(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	b.expect(202, "admin", "POST /api/v1/submissions?round=main&participant=team-a&id=junk", "not an archive")

	tried := map[string]bool{}
	for _, trial := range append(trials(b), finishingTrials(b)...) {
		tried[trial.pattern] = true
		method, path, _ := strings.Cut(trial.pattern, " ")
		if trial.path != "" {
			path = trial.path
		}
		if trial.prepare != nil {
			trial.prepare()
		}
		for i, who := range callers {
			got := b.expect(trial.want[i], who, method+" "+path, trial.body)
			if got.header.Get("Content-Security-Policy") != contentPolicy || got.header.Get("X-Content-Type-Options") != "nosniff" {
				t.Errorf("%s as %s has the headers %v", trial.pattern, who, got.header)
			}
			if who != "admin" || !strings.Contains(path, "view=admin") && trial.want != admins(got.status) {
				lacks(t, got.body, "secret-", "secret:", "too much CPU")
			}
			if strings.HasPrefix(path, "/api/") && !strings.HasSuffix(path, ".yaml") {
				checkAgainst(t, spec, trial.pattern, b.request(who, method+" "+path, trial.body), got)
			}
		}
	}
	for _, route := range routes {
		if !tried[route.pattern] {
			t.Errorf("%s was not tried", route.pattern)
		}
	}
	if got := strings.Count(b.get("admin", "/api/v1/audit?limit=200"), `"why": "test"`); got != 65 {
		t.Errorf("the audit log has %d of the admin's 65 actions", got)
	}
	logged := fmt.Sprint(b.logs.All())
	contains(t, logged, "GET /r/{id}/{key}")
	lacks(t, logged, b.linkKey("a1")[1:], "graderd_", "request failed")
}
