package web

import (
	"math"
	"path"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rulebook"
	"graderd/internal/testbed"
)

func TestSubmissionPageFollowsTheGrading(t *testing.T) {
	b := newBed(t)
	b.submit("b1", "team-b", "main")
	b.submit("a1", "team-a", "main")
	contains(t, b.get("team-a", "/submissions/a1"), "data-live", "Waiting for a free slot", "Gradings ahead of it: 1.")

	b.park()
	page := b.get("team-a", "/submissions/a1")
	contains(t, page, "data-live", "does not count against you")
	lacks(t, page, "the disk is full")
	contains(t, b.get("admin", "/admin/queue"), "the disk is full", "host-1")

	b.expect(303, "admin", "POST /admin/queue/retry", "why=test")
	b.grade()
	page = b.get("team-a", "/submissions/a1")
	contains(t, page, "2 of 3", "predict() raised an exception", "Traceback of no luck", "used 95% of the limit on residual time",
		"printed at open-2", "<code>matmul</code>", "graderd grade ./submission.tar.gz --no-sandbox --rules main-rules.toml", "0123456789ab", "Sealed MLPs")
	lacks(t, page, "data-live", "ZgotmplZ", "NaN", "secret")
	if strings.Index(page, "What failed") > strings.Index(page, "<svg") {
		t.Error("the charts come before the failures")
	}
	contains(t, b.get("admin", "/admin/queue"), "used too much CPU time")

	b.unseal()
	contains(t, b.get("team-a", "/submissions/a1"), "4 of 5", "printed at secret-4")
}

func TestDownloadedRulesAreTheRounds(t *testing.T) {
	b := newBed(t)
	rules := testbed.Rules()
	rules.Name, rules.ResidualLimit, rules.Lambda = "team's \"r\u00e8gles\"\\", contest.Limit(math.Inf(1)), 1e11
	b.addRound("priced", rules, 1, 0)
	got, err := rulebook.Load(testbed.File(t, "rules.toml", b.get("nobody", "/rounds/priced/rules.toml")), []string{rules.Flopscope})
	if err != nil || got != rules {
		t.Errorf("got %+v, %v; want %+v", got, err, rules)
	}
	b.submit("a1", "team-a", "priced")
	b.grade()
	lacks(t, b.get("nobody", "/rounds/priced")+b.get("team-a", "/submissions/a1"), "NaN", "Inf", "Sealed MLPs")
}

func TestFailuresAreGroupedWithTheCommonestFirst(t *testing.T) {
	got := failureGroups(&report.Results{Score: 2, MLPs: []report.MLP{
		{Reason: contest.NonFinite, Cause: 1, Score: 1}, {Reason: contest.OK, Score: 1},
		{Reason: contest.Raised, Cause: 2, Score: 2, Message: "a"}, {Reason: contest.Raised, Cause: 2, Score: 2, Message: "b"}, {Reason: contest.Raised, Cause: 2, Score: 4, Message: "a"},
	}})
	if len(got) != 2 || got[0].Reason != contest.Raised || len(got[0].MLPs) != 3 || len(got[0].Examples) != 2 || math.Abs(got[0].Fraction-0.8) > 1e-12 {
		t.Errorf("got %+v", got)
	}
}

func TestBarsStandAgainstTheLimitLine(t *testing.T) {
	rules := testbed.Rules()
	mlp := func(reason contest.Reason, residual float64) report.MLP {
		return report.MLP{Reason: reason, Billed: report.Billed{Residual: residual}}
	}
	charts := limitCharts(rules, []report.MLP{mlp(contest.OK, 0.2), mlp(contest.OK, 0.4), mlp(contest.ResidualExhausted, 9), mlp(contest.Raised, 0)})
	c := charts[slices.IndexFunc(charts, func(c chart) bool { return c.Title == "residual time" })]
	for i, want := range []struct {
		y     float64
		class string
	}{{c.Ticks[1].Y, "ok"}, {c.Ticks[0].Y, "near"}, {0, "bad"}, {98.5, "idle"}} {
		if m := c.Marks[i]; math.Abs(m.Y-want.y) > 1e-9 || m.Class != want.class {
			t.Errorf("bar %d is %+v, want %+v", i, m, want)
		}
	}
}

func TestLogScaleHoldsAnyScores(t *testing.T) {
	for _, values := range [][]float64{{0}, {1}, {0, 3e-7, 0.2}, {5e-324, 1e77}} {
		scale := newLogScale(values)
		for _, v := range values {
			if at := scale.at(v); !(at >= 0 && at <= 1) || len(scale.ticks()) < 2 || len(scale.ticks()) > 5 {
				t.Errorf("%v: %v is at %v, with the ticks %v", values, v, at, scale.ticks())
			}
		}
	}
	if at := newLogScale([]float64{2e-4, 0.5}).at(0.01); math.Abs(at-0.5) > 1e-12 {
		t.Errorf("0.01 is at %v between 1e-4 and 1", at)
	}
}

func TestARefusedFormComesBackWithItsValuesAndTheReason(t *testing.T) {
	b := newBed(t)
	page := b.expect(404, "admin", "POST /admin/rescores", "why=%3Cb%3E&from=other&to=main&ids=x1&reuse=on").body
	contains(t, page, `role="alert" data-address="/admin/rescores">Round &#34;other&#34; has no submission`, `value="&lt;b&gt;"`, `value="x1"`, `name="reuse" checked`, "<option selected>other")
	contains(t, b.expect(400, "admin", "POST /admin/rounds/main/amend", "why=w&rules=width+%3D+x").body, "The rulebook: ", ">width = x</textarea>")
	if page := b.expect(404, "admin", "POST /admin/queue/cancel", "why=mine&submission=x").body; strings.Count(page, `value="mine"`) != 1 {
		t.Errorf("the reason is not in its own form alone:\n%s", page)
	}
	contains(t, b.expect(404, "admin", "POST /admin/rescores/9/apply", "why=w").body, "There is no re-score 9")
}

func TestAFormThatIsSentTwiceStartsOneRescore(t *testing.T) {
	b := newBed(t)
	b.submit("a1", "team-a", "main")
	var started []string
	for _, form := range []string{"one&to=other", "one&to=other", "two&to=other", "two&to=main"} {
		started = append(started, path.Base(b.expect(303, "admin", "POST /admin/rescores", "why=w&from=main&form="+form).header.Get("Location")))
	}
	if got := strings.Join(started, " "); got != "1 1 2 3" {
		t.Errorf("got the re-scores %s", got)
	}
}
