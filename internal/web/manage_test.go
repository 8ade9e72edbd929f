package web

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/testbed"
)

// tab is a form of main's Manage page, as it is now.
func (b *bed) tab(id string) form {
	b.t.Helper()
	return b.formIn(b.get("admin", "/admin/rounds/main"), id)
}

func (b *bed) mainRound() contest.Round {
	b.t.Helper()
	round, err := b.store.Round(b.t.Context(), "main")
	testbed.Must(b.t, err)
	return round
}

func TestSettingsFormChangesOnlyWhatWasEdited(t *testing.T) {
	b := newBed(t)
	hiding, limiting, stale := b.tab("settings"), b.tab("settings"), b.tab("settings")
	hiding.send(303, "hidden", "on")
	// A slip must not make the form forget what it was first shown with.
	b.formIn(limiting.send(400, "daily_quota", "seven"), "settings").send(303, "daily_quota", "7")
	want := contest.Settings{Hidden: true, DailyQuota: new(7)}
	if diff := cmp.Diff(want, b.mainRound().Settings); diff != "" {
		t.Errorf("after two tabs, -want +got:\n%s", diff)
	}

	page := stale.send(409, "daily_quota", "9", "nominations", "2")
	contains(t, page, "Someone has changed daily_quota since this page was loaded")
	if diff := cmp.Diff(want, b.mainRound().Settings); diff != "" {
		t.Errorf("after a refusal, -want +got:\n%s", diff)
	}
	fresh := b.formIn(page, "settings")
	if fresh.Get("daily_quota") != "7" || fresh.Get("hidden") != "on" || fresh.Get("nominations") != "" || fresh.Get("why") != "test" {
		t.Errorf("the refused form came back with %v", fresh.Values)
	}
	fresh.Del("hidden")
	fresh.send(303, "daily_quota", "9")
	if diff := cmp.Diff(contest.Settings{DailyQuota: new(9)}, b.mainRound().Settings); diff != "" {
		t.Errorf("after a second try, -want +got:\n%s", diff)
	}
}

func TestAmendmentFormChangesOnlyTheRulesThatWereEdited(t *testing.T) {
	b := newBed(t)
	amend := func(f form, status int, key, value string) string {
		t.Helper()
		return f.send(status, "rules", regexp.MustCompile(key+" = .*").ReplaceAllString(f.Get("rules"), key+" = "+value))
	}
	pricing, timing, stale := b.tab("amend"), b.tab("amend"), b.tab("amend")
	amend(pricing, 303, "lambda_flops_per_second", "1000.0")
	b.formIn(b.get("admin", "/admin/rescores/1"), "apply").send(303)
	amend(timing, 303, "setup_timeout_s", "9.0")
	b.formIn(b.get("admin", "/admin/rescores/2"), "apply").send(303)
	want := testbed.Rules()
	want.Lambda, want.SetupTimeout = 1000, 9
	if got := b.mainRound().Rules; got != want {
		t.Errorf("the rules are %+v, want %+v", got, want)
	}

	page := amend(stale, 409, "lambda_flops_per_second", "5.0")
	contains(t, page, "Someone has changed lambda_flops_per_second since this page was loaded")
	contains(t, b.formIn(page, "amend").Get("rules"), "lambda_flops_per_second = 1000.0", "setup_timeout_s = 9.0")
	b.expect(404, "admin", "GET /admin/rescores/3", "")
}

func TestDeadlineFormsAreRefusedOnceTheDeadlineHasChanged(t *testing.T) {
	b := newBed(t)
	hasDeadline := func(year int) {
		t.Helper()
		if got := b.mainRound().ClosesAt; got == nil || !got.Equal(time.Date(year, 1, 1, 12, 0, 0, 0, time.UTC)) {
			t.Errorf("the deadline is %v, want the first noon of %d", got, year)
		}
	}
	first, stale := b.tab("close"), b.tab("close")
	first.send(303, "at", "2998-01-01T12:00")
	page := stale.send(409)
	contains(t, page, "Someone has changed the deadline", "It is 2998-01-01 12:00 UTC.")
	hasDeadline(2998)

	b.formIn(page, "close").send(303, "at", "2999-01-01T12:00")
	contains(t, b.formIn(page, "open").send(409), "Someone has changed the deadline", "It is 2999-01-01 12:00 UTC.")
	hasDeadline(2999)

	// A deadline of now has digits that the page does not show.
	b.tab("close").send(303)
	b.tab("open").send(303)
	if got := b.mainRound().ClosesAt; got != nil {
		t.Errorf("the reopened round closes at %v", got)
	}
}

func TestDeadlineBeforeAnAcceptedSubmissionNeedsConsentToUnrankIt(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	b.grade()
	page := b.tab("close").send(409, "at", "2020-01-01T12:00")
	contains(t, page, "sent at or after 2020-01-01", ": a1.", `name="unrank"`)
	contains(t, b.get("nobody", "/rounds/main"), "team-a")

	b.formIn(page, "close").send(303, "unrank", "on")
	lacks(t, b.get("nobody", "/rounds/main"), "team-a")
	body := b.callAPI(loadAPI(t), 200, "team-a", "GET /api/v1/submissions/{id}", "a1", "")
	if got := decode[report.Report](t, body); !got.Submission.Late || got.Submission.Score != nil || got.Results != nil {
		t.Errorf("its owner sees %s", body)
	}
	lacks(t, body+b.get("team-a", "/submissions/a1"), "secret-", "too much CPU")
}

func TestApplyingIsRefusedOnceThePreviewIsOutOfDate(t *testing.T) {
	b, spec := newBed(t), loadAPI(t)
	b.submit("a1", "team-a", "main")
	b.submit("b1", "team-b", "main")
	b.grade()
	for range 2 {
		b.expect(303, "admin", "POST /admin/rescores", why+"&from=main&to=other")
	}
	b.grade()
	stale := b.formIn(b.get("admin", "/admin/rescores/1"), "apply")
	b.expect(200, "admin", "POST /api/v1/submissions/b1/disqualify", whyJSON)

	page := stale.send(409)
	contains(t, page, "Re-score 1 would now do something else than the preview showed")
	b.callAPI(spec, 409, "admin", "POST /api/v1/rescores/{id}/apply", "1", fmt.Sprintf(`{"why": "test", "digest": %q}`, stale.Get("digest")))
	lacks(t, b.get("nobody", "/rounds/other"), "team-a")
	b.formIn(page, "apply").send(303)
	if board := decode[api.Leaderboard](t, b.get("nobody", "/api/v1/rounds/other/leaderboard")); len(board.Entries) != 1 || board.Entries[0].Submission != "a1" {
		t.Errorf("the leaderboard has %+v", board.Entries)
	}

	stale = b.formIn(b.get("admin", "/admin/rescores/2"), "apply")
	b.expect(303, "admin", "POST /admin/rounds/other/amend", why+"&drop=1")
	b.judge()
	b.expect(303, "admin", "POST /admin/rescores/3/apply", why)
	page = stale.send(409)
	contains(t, page, "was amended after re-score 2 started", "<code>graderd rescore cancel 2</code>")
	lacks(t, page, `id="apply"`)
	if got := decode[contest.Rescore](t, b.callAPI(spec, 200, "admin", "GET /api/v1/rescores/{id}", "2", "")); !got.Outdated || got.State != contest.RescoreOpen {
		t.Errorf("the re-score is %+v", got)
	}
}

func TestManagePageListsWhatStandsBetweenARoundAndSoundResults(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	const allClear = "Nothing stands between this round and sound results."
	page := b.get("admin", "/admin/rounds/main")
	contains(t, page, "Round main is open; close it now, or add --at with its real deadline.", ">graderd round close main</pre>", "1 grading unfinished (a1)", ">graderd round close other</pre>")
	lacks(t, page, allClear)
	checked := decode[rounds.Report](t, b.callAPI(loadAPI(t), 200, "admin", "GET /api/v1/rounds/{name}/check", "main", ""))
	var problems []string
	for _, p := range checked.Problems {
		problems = append(problems, fmt.Sprint(p.Kind, " ", p.Round, " ", p.Blocks))
	}
	want := []string{"open main [fill unseal publish]", "unfinished main [fill unseal publish]", "leak other [unseal publish]"}
	if checked.OK || !cmp.Equal(problems, want) {
		t.Errorf("ok is %v, with the problems %q; want %q", checked.OK, problems, want)
	}

	contains(t, b.formIn(page, "unseal").send(409),
		"Round main cannot be unsealed yet:\n- round main is open; close it now, or add --at with its real deadline: <code>graderd round close main</code>\n- round main has 1 grading",
		"<code>graderd round close other</code></p>")
	contains(t, b.get("nobody", "/assets/style.css"), ".problem { color: var(--bad); white-space: pre-line; }")

	b.grade()
	b.closeRounds("main", "other")
	contains(t, b.get("admin", "/admin/rounds/main"), allClear, "waits for a review among the suspects: <code>graderd review show a1</code>")
}

func TestRoundCanBeManagedButNotUnsealedWhileNATSIsDown(t *testing.T) {
	b := newBed(t, func(o *Options) {
		o.Inbox = func(context.Context) ([]rounds.Message, error) { return nil, errors.New("no responders") }
	})
	b.closeRounds("other")
	b.tab("close").send(303)
	page := b.get("admin", "/admin/rounds/main")
	contains(t, page, "The round closed at", "The round could not be checked.")
	lacks(t, page, "Nothing stands between")
	contains(t, fmt.Sprint(b.logs.All()), "no responders")
	b.formIn(page, "unseal").send(500)
}

func TestOnlyPairedBackticksMarkACommand(t *testing.T) {
	for message, want := range map[string][]span{
		"plain":               {{"plain", ""}},
		"run `a b`, or `c`.":  {{"run ", "a b"}, {", or ", "c"}, {".", ""}},
		"no round `x\n- `y z": {{"no round `x\n- `y z", ""}},
	} {
		if got := spans(message); !cmp.Equal(got, want) {
			t.Errorf("%q is split into %q, want %q", message, got, want)
		}
	}
}
