package web

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	cmpdiff "github.com/google/go-cmp/cmp"

	"graderd/internal/contest"
	"graderd/internal/review"
	"graderd/internal/scoring"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/internal/testbed"
)

// gradePredicting ends all that waits. Each MLP's prediction ends in its value, or else in 1.
func (b *bed) gradePredicting(values map[int]float32) {
	b.t.Helper()
	b.work(func(c shards.Job) error {
		rules, outcome := c.Grading.Round.Rules, contest.Outcome{}
		for i, mlp := range c.MLPs {
			m := contest.Measurement{FLOPs: 1000, Prediction: make([]float32, rules.Width*rules.Depth)}
			m.Prediction[len(m.Prediction)-1] = cmp.Or(values[c.Span.First+i], 1)
			result := scoring.Score(rules, mlp, m)
			result.Position = c.Span.First + i
			outcome.Results = append(outcome.Results, result)
		}
		return standing.RecordOutcome(b.t.Context(), b.store, c.Lease, outcome)
	})
}

func (b *bed) startRerun() review.Rerun {
	b.t.Helper()
	return decode[review.Rerun](b.t, b.expect(201, "admin", "POST /api/v1/submissions/a1/rerun", whyJSON).body)
}

func TestARerunSaysWhetherPredictionsAreTheSameAndChangesNothing(t *testing.T) {
	b, spec := newBed(t), loadAPI(t)
	b.submit("a1", "team-a", "main")
	b.gradePredicting(nil)
	seen := func() string {
		return strings.Join(b.views("team-a", "a1"), "") + b.get("team-a", "/api/v1/submissions") + b.get("team-a", "/api/v1/rounds/main/quota") +
			b.get("nobody", "/api/v1/rounds/main/leaderboard") + b.get("admin", "/api/v1/rounds/main/check") + fmt.Sprint(b.queryNumber(`SELECT count(*) FROM events`))
	}
	read := func(r review.Rerun) review.Rerun {
		return decode[review.Rerun](t, b.callAPI(spec, 200, "admin", "GET /api/v1/reruns/{id}", fmt.Sprint(r.ID), ""))
	}
	before := seen()

	b.formIn(b.get("admin", "/admin/review/a1"), "rerun").send(303, "round", "main")
	first := b.startRerun()
	if audit := b.get("admin", "/api/v1/audit?action=review"); strings.Count(audit, "review rerun") != 1 || first.Same != nil {
		t.Errorf("asking twice gives %+v, and the audit log %s", first, audit)
	}
	contains(t, b.get("admin", "/admin/review/a1"), "It is queued, with 0 of 5 MLPs done.")
	if during := seen(); during != before {
		t.Errorf("the rerun shows while it waits:\n%s", cmpdiff.Diff(before, during))
	}
	b.gradePredicting(nil)
	if r := read(first); r.Same == nil || r.Differs() {
		t.Errorf("with equal predictions it is %+v", r)
	}
	contains(t, b.get("admin", "/admin/review/a1"), "the same, to the bit, on 5 of 5 MLPs")

	second := b.startRerun()
	b.gradePredicting(map[int]float32{1: 2, 4: float32(math.NaN())})
	r := read(second)
	if !r.Differs() || len(r.Differing) != 2 || r.Differing[1].Reason != contest.NonFinite || r.Differing[1].Largest != nil {
		t.Errorf("with other predictions it is %+v", r)
	}
	contains(t, b.get("admin", "/admin/review/a1"), "differ on 2 of 5 MLPs. The largest difference is 0.5 of")
	b.expect(404, "team-a", fmt.Sprint("GET /api/v1/submissions/a1?grading=", r.ID), "")
	b.get("admin", fmt.Sprintf("/submissions/a1?grading=%d&view=admin", r.ID))

	// These ask again which grading counts.
	b.expect(200, "admin", "POST /api/v1/submissions/a1/disqualify", whyJSON)
	b.expect(200, "admin", "POST /api/v1/submissions/a1/reinstate", `{"why": "test", "restore": true}`)
	if current := b.queryNumber(`SELECT id FROM gradings WHERE current`); current != int(first.Repeats) {
		t.Errorf("grading %d counts, in place of %d", current, first.Repeats)
	}
	before = seen()
	third := b.startRerun()
	b.failSetups("")
	if r := read(third); !r.Differs() || !strings.Contains(r.Message, "failed as a whole") {
		t.Errorf("with a failed setup it is %+v", r)
	}
	fourth := b.startRerun()
	b.expect(200, "admin", "POST /api/v1/queue/cancel", `{"why": "test", "submission": "a1"}`)
	if r := read(fourth); r.Same != nil || r.Status != contest.Cancelled {
		t.Errorf("after a cancel it is %+v", r)
	}
	if after := seen(); after != before {
		t.Errorf("the reruns show:\n%s", cmpdiff.Diff(before, after))
	}
	b.expect(200, "admin", "POST /api/v1/participants/erase", `{"why": "test", "participant": "team-a"}`)
	b.expect(404, "admin", fmt.Sprint("GET /api/v1/reruns/", first.ID), "")
}

func TestAWinnerRunsAgainOnItsFinalWhichCanStillBeUnsealed(t *testing.T) {
	b := newBed(t)
	b.addRound("prize", testbed.Rules(), 0, 3, func(r *contest.Round) { r.Final = true })
	b.submit("a1", "team-a", "main")
	b.gradeWithFlag("")
	b.closeRounds("main", "other")
	b.rescoreWithFlag("prize", "")
	page := b.get("admin", "/admin/review/a1")
	contains(t, page, "<option>prize</option>")
	b.formIn(page, "rerun").send(303, "round", "prize")
	b.expect(200, "admin", "POST /api/v1/rounds/prize/unseal", whyJSON)
	before := b.views("team-a", "a1?round=prize")[0]
	b.gradeWithFlag("")
	contains(t, b.get("admin", "/admin/review/a1"), "in round prize", "the same, to the bit")
	if after := b.views("team-a", "a1?round=prize")[0]; after != before {
		t.Errorf("its report has changed:\n%s", cmpdiff.Diff(before, after))
	}
}

func TestOnlyAGradedSubmissionRunsAgain(t *testing.T) {
	b := newBed(t)
	refused := func(status int, id, body, cause string) {
		t.Helper()
		contains(t, b.expect(status, "admin", "POST /api/v1/submissions/"+id+"/rerun", body).body, cause)
	}
	b.submit("a1", "team-a", "main")
	b.submit("a2", "team-a", "main")
	b.expect(202, "admin", "POST /api/v1/submissions?round=main&participant=team-a&id=t1&trial=true", string(b.archive))
	refused(409, "a1", whyJSON, "its status is queued")
	b.grade()
	refused(409, "t1", whyJSON, "it is a trial")
	refused(404, "missing", whyJSON, "missing")
	refused(404, "a1", `{"why": "test", "round": "other"}`, "a1")

	stale := b.formIn(b.get("admin", "/admin/review/a1"), "rerun")
	b.expect(200, "admin", "POST /api/v1/submissions/a1/disqualify", whyJSON)
	contains(t, stale.send(409), "it is disqualified")
	b.queryNumber(`UPDATE results SET prediction = NULL RETURNING 0`)
	refused(409, "a2", whyJSON, "before graderd stored predictions")
}
