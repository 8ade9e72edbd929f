package scripted

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/internal/standing"
	"graderd/store"
)

type bake []contest.MLP

func (b bake) Name() string                      { return "/better" }
func (b bake) Noise([]contest.MLP) contest.Noise { return contest.Noise{Samples: 1000} }

func (b bake) Published(context.Context) (bool, error) { return false, nil }

func (b bake) Find(_ context.Context, weights, _ []string) (map[string]contest.MLP, error) {
	found := map[string]contest.MLP{}
	for _, mlp := range b {
		if slices.Contains(weights, mlp.WeightsSHA256) {
			found[mlp.WeightsSHA256] = mlp
		}
	}
	return found, nil
}

func (b *bed) withRules(change func(*contest.Rulebook)) rounds.Amendment {
	rules := b.round().Rules
	change(&rules)
	return rounds.Amendment{Rules: &rules}
}

func (b *bed) tryAmend(a rounds.Amendment) (int64, error) {
	r, _, err := rounds.Amend(b.ctx, b.Store, admin, "main", a)
	return r.ID, err
}

// amend also applies, and returns the preview from before that.
func (b *bed) amend(a rounds.Amendment) rescore.Preview {
	b.t.Helper()
	id := get(b.tryAmend(a))(b.t)
	b.drain()
	preview := get(rescore.Show(b.ctx, b.Store, id))(b.t)
	must(b.t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	return preview
}

// outcome is all that running again must repeat. Where two limits are broken, a run may be stopped for the other one.
func outcome(r store.Record) string {
	text := fmt.Sprint(r.Grading.State, r.Grading.FailedSealed, r.Grading.Public.Score, r.Grading.Sealed.Score)
	var lines []byte
	for _, x := range r.Results {
		late := slices.Contains([]contest.Reason{contest.TimeExhausted, contest.ResidualExhausted, contest.CombinedBudgetExhausted, contest.BudgetExhausted}, x.Reason)
		if late {
			x.Reason = "over a limit"
		}
		lines = fmt.Appendln(lines, x.Position, x.Sealed, x.Reason, x.Score, x.FinalMSE, x.LayerMSE, x.Multiplier)
	}
	return text + string(lines)
}

func erratic(id string, mlp contest.MLP) contest.Measurement {
	m, random := steady(id, mlp), seeded("erratic", id, mlp.Seed)
	m.FLOPs, m.ClientResidual = int64(random.IntN(1100)), pick(random, 0.05, 0.3, 0.7, 6.5)
	m.Wall = m.ClientResidual + pick(random, 0.1, 2, 4.8, 9)
	switch random.IntN(12) {
	case 0:
		m.Prediction, m.Exception = nil, &contest.Exception{Type: "ValueError"}
	case 1:
		m.Prediction, m.Returned = nil, &contest.Returned{Type: "NoneType"}
	case 2:
		m.Prediction[0] = float32(math.NaN())
	}
	return m
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (b *bed) randomAmendment(random *rand.Rand) rounds.Amendment {
	a := b.withRules(func(r *contest.Rulebook) {
		for range 1 + random.IntN(2) {
			pick(random,
				func() { r.Lambda = pick(random, 0.0, 40, 700) },
				func() { r.WallLimit = pick(random, 1.0, 5, 8, 30) },
				func() { r.ResidualLimit = contest.Limit(pick(random, 0.1, 0.4, 1, math.Inf(1))) },
				func() { r.SetupTimeout = pick(random, 1.0, 2, 4, 5) },
				func() { r.FLOPBudget = pick[int64](random, 1000, 1000, 1000, 1200) },
				func() {},
			)()
		}
	})
	if round := b.round(); random.IntN(4) == 0 && round.Public.Count > 1 {
		a.Drop = []string{fmt.Sprint(pick(random, slices.Concat(round.Positions(false), round.Positions(true))...))}
	}
	if random.IntN(3) == 0 {
		a.Truth = bake(newSuite(8, random.Float32()))
	}
	a.Rules.Name += "+" // an amendment must change something
	return a
}

func TestJudgingAStoredRunEqualsRunningAgain(t *testing.T) {
	for seed := range 3 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, random := newBed(t), seeded(seed)
			b.entry = erratic
			ids := []string{fmt.Sprint("a-", seed), fmt.Sprint("a-x", seed), fmt.Sprint("b-slow", seed)}
			b.submit(ids...)
			b.drain()
			var reused, rerun int
			for step := range 14 {
				if random.IntN(6) == 0 {
					b.sql(`DELETE FROM predictions`)
				}
				preview := b.amend(b.randomAmendment(random))
				reused, rerun = reused+preview.ReusedMLPs, rerun+preview.RerunMLPs
				again := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main"}))(t).ID
				b.drain()
				for _, s := range get(rescore.Show(b.ctx, b.Store, again))(t).Submissions {
					ran := get(b.Record(b.ctx, store.Lookup{Submission: s.ID, Grading: s.New.Grading, Unapplied: true}))(t)
					if judged := b.record(s.ID); outcome(judged) != outcome(ran) {
						t.Fatalf("step %d, %+v: judging %s gave\n%s\nand running it\n%s", step, preview.Differences, s.ID, outcome(judged), outcome(ran))
					}
				}
				must(t, standing.CancelRescore(b.ctx, b.Store, admin, again))
			}
			if rerun == 0 || reused < rerun {
				t.Errorf("%d MLPs were reused, and %d ran again", reused, rerun)
			}
		})
	}
}

func TestOnlyTheShardsThatMustRunDo(t *testing.T) {
	late := func(residual, wall float64) func(string, contest.MLP) contest.Measurement {
		return func(id string, mlp contest.MLP) contest.Measurement {
			m := steady(id, mlp)
			if mlp.Seed == 2 {
				m.ClientResidual, m.Wall = residual, wall
			}
			return m
		}
	}
	robbed := func(id string, mlp contest.MLP) contest.Measurement {
		m := late(0.25, 4)(id, mlp)
		m.Stolen = m.Wall - 1
		return m
	}
	type rules = contest.Rulebook
	for name, c := range map[string]struct {
		entry  func(string, contest.MLP) contest.Measurement
		legacy bool
		change func(*rules)
		truth  bake
		want   string
	}{
		"only the name":                  {late(1, 2), false, func(r *rules) { r.Name = "other" }, nil, "8 0 []"},
		"the price":                      {steady, false, func(r *rules) { r.Lambda = 100 }, nil, "8 0 [residual time]"},
		"the price, without predictions": {steady, true, func(r *rules) { r.Lambda = 100 }, nil, "8 0 [residual time]"},
		"truth":                          {steady, false, func(*rules) {}, newSuite(8, 2), "8 0 [truth]"},
		"truth, without predictions":     {steady, true, func(*rules) {}, newSuite(8, 2), "0 8 [truth]"},
		"a tighter limit":                {steady, true, func(r *rules) { r.ResidualLimit = 0.1 }, nil, "8 0 [verdict]"},
		"looser, for a whole run":        {late(1, 2), false, func(r *rules) { r.ResidualLimit = 2 }, nil, "8 0 [verdict]"},
		"the same, without predictions":  {late(1, 2), true, func(r *rules) { r.ResidualLimit = 2 }, nil, "6 2 [verdict]"},
		"looser, for a stopped run":      {late(0, 7), false, func(r *rules) { r.WallLimit = 9 }, nil, "6 2 [verdict]"},
		"another limit, for that run":    {late(0, 7), false, func(r *rules) { r.ResidualLimit = 2 }, nil, "8 0 []"},
		"the budget":                     {steady, false, func(r *rules) { r.FLOPBudget = 500 }, nil, "0 8 [budget]"},
		"flopscope":                      {steady, false, func(r *rules) { r.Flopscope = "0.7.0" }, nil, "0 8 []"},
		"memory":                         {steady, false, func(r *rules) { r.MemoryLimitMB++ }, nil, "0 8 []"},
		"pure_python":                    {steady, false, func(r *rules) { r.PurePython = false }, nil, "0 8 []"},
		"a limit that our noise broke":   {robbed, false, func(r *rules) { r.WallLimit = 2 }, nil, "6 2 []"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			b.entry = c.entry
			b.submit("a-1")
			if b.drain(); c.legacy {
				b.sql(`DELETE FROM predictions; UPDATE results SET prediction = NULL`)
			}
			a := b.withRules(c.change)
			if c.truth != nil {
				a.Truth = c.truth
			}
			if strings.Contains(name, "noise") {
				b.entry = steady
			}
			p := b.amend(a)
			expect(t, c.want, p.ReusedMLPs, p.RerunMLPs, p.Submissions[0].Causes)
			expect(t, fmt.Sprint(p.RerunMLPs), b.ran)
		})
	}
}

func positions(r store.Record) (all []int) {
	for _, result := range r.Results {
		all = append(all, result.Position)
	}
	return all
}

func TestDroppedMLPsLeaveTheOthersTheirNumbersAndShards(t *testing.T) {
	b := newBed(t)
	b.submit("a-1")
	b.drain()
	p := b.amend(rounds.Amendment{Drop: []string{"full:0-1", "3", "full:6"}})
	expect(t, "0 [suite] [The public MLPs with the numbers 0, 1 and 3 no longer count. The sealed MLP with the number 6 no longer counts.]", b.ran, p.Submissions[0].Causes, p.SuiteNotes)
	b.submit("b-1", "c-1")
	expect(t, "1", *b.record("c-1").Ahead)
	b.drain()
	round := b.round()
	expect(t, "[2 4 5 7] [2 4 5 7] [full:2-2 full:4-4] [{2 1 false} {4 1 false} {5 1 true} {7 1 true}]", positions(b.record("a-1")), positions(b.record("b-1")), round.Public.Ranges, round.Spans())
	board := report.NewLeaderboard(get(b.Standings(b.ctx, "main", store.Page{Limit: 9}))(t), report.Participant)
	expect(t, "2 3", board.MLPs, len(board.Entries))
	expect(t, "[The public MLPs with the numbers 0, 1 and 3 no longer count. 1 of the sealed MLPs no longer counts.]", report.Amendments(get(b.Amendments(b.ctx, "main"))(t))[0].Changes)

	for spec, phrase := range map[string]string{"3": "does not have all", "full:2-4": "does not have all", "other": "does not have all", "full:x": "names no MLPs", "full": "at least one public"} {
		_, err := b.tryAmend(rounds.Amendment{Drop: []string{spec}})
		refused(t, err, phrase)
	}
	_, err := b.tryAmend(rounds.Amendment{Truth: bake(newSuite(7, 2))})
	refused(t, err, "no MLP with the weights of MLP 7")
	b.addRound("main", smallRules(), 5, newSuite(8, 1)) // as after a restore
	expect(t, "2", b.round().Public.Count)
}

func TestNoSubmissionIsLostOrLeftUnderOtherRules(t *testing.T) {
	for seed := range 4 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, random := newBed(t), seeded("order", seed)
			var ids []string
			var rescores []int64
			done := map[string]int{}
			try := func(what string, err error) {
				if err == nil {
					done[what]++
				} else if !contest.IsRefusal(err) {
					t.Fatal(err)
				}
			}
			latest := func() int64 { return append([]int64{0}, rescores...)[max(0, len(rescores)-random.IntN(5)/3)] }
			started := func(id int64, err error) {
				if try("start", err); err == nil {
					rescores = append(rescores, id)
				}
			}
			for range 90 {
				pick(random,
					func() { ids = append(ids, fmt.Sprint(len(ids)%3, "-", len(ids))); b.submit(ids[len(ids)-1]) },
					func() { b.step() }, func() { b.step(); b.step() }, func() { b.drain() },
					func() { started(b.tryAmend(b.randomAmendment(random))) },
					func() {
						r, err := rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main", Reuse: true, Selection: contest.Selection{Participant: "1"}})
						started(r.ID, err)
					},
					func() { try("apply", standing.Apply(b.ctx, b.Store, admin, latest(), "")) },
					func() { try("apply", standing.Apply(b.ctx, b.Store, admin, pick(random, append(rescores, 0)...), "")) },
					func() { try("revert", standing.Revert(b.ctx, b.Store, admin, latest())) },
				)()
				expect(t, fmt.Sprint(len(ids)), b.text(`SELECT count(*) FROM gradings g JOIN rounds r ON r.name = g.round
					WHERE current AND state <> 'cancelled' AND g.amendment IS NOT DISTINCT FROM r.amendment`))
			}
			b.drain()
			for _, id := range ids {
				r, round := b.record(id), b.round()
				if r.Grading.State != contest.Graded || r.Grading.Round.Rules != round.Rules || len(r.Results) != round.Public.Count+round.Sealed.Count {
					t.Errorf("%s ended as %+v", id, r.Grading)
				}
			}
			// The pipeline's last news of each is its current grading, and the leaderboard has each team's best.
			expect(t, "0", b.text(`SELECT count(*) FROM gradings g WHERE current AND g.id::text || 'graded' <>
				(SELECT (grading->>'id') || type FROM events WHERE submission = g.submission ORDER BY id DESC LIMIT 1)`))
			expect(t, b.text(`SELECT array_agg(best ORDER BY best) FROM (SELECT min(public_score) best FROM gradings JOIN submissions s ON s.id = submission WHERE current GROUP BY participant) x`),
				b.text(`SELECT array_agg(score ORDER BY score) FROM standings`))
			if done["apply"] == 0 || done["revert"] == 0 {
				t.Errorf("it did only %v", done)
			}
		})
	}
}

func TestApplyingDoesNotWaitForLiveWorkAndWastesNone(t *testing.T) {
	b := newBed(t)
	b.submit("a-1")
	b.drain()
	before := outcome(b.record("a-1"))
	priced := b.withRules(func(r *contest.Rulebook) { r.Lambda = 100 })
	id := get(b.tryAmend(priced))(t)
	expect(t, fmt.Sprint(id), get(b.tryAmend(priced))(t))
	_, err := b.tryAmend(rounds.Amendment{Drop: []string{"0"}})
	refused(t, err, "is being amended by re-score 1")
	b.submit("b-1")
	b.drain()
	b.submit("c-1")
	b.step()
	expect(t, "0 []", b.round().Rules.Lambda, get(b.Amendments(b.ctx, "main"))(t))

	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	expect(t, "graded 100", b.record("b-1").Grading.State, b.record("b-1").Grading.Round.Rules.Lambda)
	must(t, rescore.Judge(b.ctx, b.Store, time.Minute))
	expect(t, "4", b.text(`SELECT count(*) FROM shards WHERE state = 'waiting' AND turn IS NOT NULL`))
	expect(t, "6 100", b.drain(), b.record("c-1").Grading.Round.Rules.Lambda)
	refused(t, b.accept(contest.Submission{ID: "c-2", Participant: "c", Round: "main", SubmittedAt: b.clock}, 1, nil), "has made 1 submission today")

	must(t, standing.Revert(b.ctx, b.Store, admin, id))
	expect(t, "0 0 graded", b.drain(), b.record("c-1").Grading.Round.Rules.Lambda, b.record("c-1").Grading.State)
	if outcome(b.record("a-1")) != before || get(b.Amendments(b.ctx, "main"))(t)[0].RevertedAt == nil {
		t.Errorf("after the revert, it has %s", outcome(b.record("a-1")))
	}
	expect(t, `{"round amend","rescore apply","rescore revert"}`, b.text(`SELECT array_agg(action ORDER BY id) FROM audit WHERE id > 1`))
}

func TestReuseBetweenRoundsNeverMakesASealedRunPublic(t *testing.T) {
	b := newBed(t)
	b.addRound("wider", smallRules(), 8, newSuite(10, 1))
	b.submit("a-1")
	b.drain()
	reuse := func() string {
		id := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "wider", Reuse: true}))(t).ID
		b.drain()
		p := get(rescore.Show(b.ctx, b.Store, id))(t)
		return fmt.Sprint(p.ReusedMLPs, p.RerunMLPs, p.SuiteNotes)
	}
	expect(t, "4 6 [2 MLPs are only in the new suite.]", reuse())
	must(t, b.close("wider", &b.clock))
	b.unseal("main")
	expect(t, "8 2 [2 MLPs are only in the new suite.]", reuse())
}

func TestEqualPredictionsAreStoredOnceAndOldOnesCanBeDropped(t *testing.T) {
	b := newBed(t)
	b.entry = func(id string, mlp contest.MLP) contest.Measurement {
		m := steady(strings.TrimSuffix(id, "copy"), mlp)
		if strings.Contains(id, "late") {
			m.ClientResidual = 1
		}
		return m
	}
	b.submit("a-1", "a-late", "a-late2")
	limit := b.clock.Add(time.Millisecond)
	b.submit("a-latecopy")
	b.drain()
	expect(t, "{24 384}", get(b.Predictions(b.ctx, "main"))(t))
	expect(t, "{8 128}", get(standing.DropPredictions(b.ctx, b.Store, admin, "main", limit))(t))
	p := b.amend(b.withRules(func(r *contest.Rulebook) { r.ResidualLimit = 2 }))
	expect(t, "24 8", p.ReusedMLPs, p.RerunMLPs)
}

func TestASubmissionThatAnAmendmentLeftOutIsPendingAndComesBackWithARevert(t *testing.T) {
	b := newBed(t)
	b.submit("a-1", "b-1")
	b.drain()
	before := b.record("b-1").Grading.ID
	id := get(b.tryAmend(b.withRules(func(r *contest.Rulebook) { r.FLOPBudget = 500 })))(t)
	must(t, standing.CancelInRescore(b.ctx, b.Store, admin, "b-1", id))
	b.drain()
	row := get(rescore.Show(b.ctx, b.Store, id))(t).Leaderboard.Rows[0]
	expect(t, "b <nil> not judged yet", row.Participant, row.New, row.Why())
	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	expect(t, "[a-1]", b.leaders())
	b.step()
	must(t, standing.Revert(b.ctx, b.Store, admin, id))
	expect(t, "2 true 0", len(b.leaders()), b.record("b-1").Grading.ID == before, b.drain())
}

func TestATighterLimitGetsTheCloserLookThatANewRunWould(t *testing.T) {
	b := newBed(t)
	b.amend(b.withRules(func(r *contest.Rulebook) { r.ResidualLimit = 2 }))
	b.entry = func(id string, mlp contest.MLP) contest.Measurement {
		m := steady(id, mlp)
		if mlp.Seed == 3 {
			m.ClientResidual, m.CPU, m.Waited, m.Allowance = 0, 0.9, 0.9, 1
			m.Samples = &contest.Samples{Interval: contest.SampleInterval.Seconds(), Entry: 140}
		}
		return m
	}
	b.submit("a-1")
	b.drain()
	tighter, unchanged := b.amend(b.withRules(func(r *contest.Rulebook) { r.ResidualLimit = 0.4 })), b.amend(b.withRules(func(r *contest.Rulebook) { r.Name = "same" }))
	expect(t, "2 0", tighter.RerunMLPs, unchanged.RerunMLPs)
}

func TestAFlagThatAnAmendmentRaisesNamesItsMLP(t *testing.T) {
	b := newBed(t)
	b.entry = func(id string, mlp contest.MLP) contest.Measurement {
		m := steady(id, mlp)
		m.Stolen, m.StolenTurns, m.Waited = 0.3, 0.2, 0.4
		return m
	}
	b.submit("a-1")
	b.drain()
	b.amend(b.withRules(func(r *contest.Rulebook) { r.Lambda = 2000 }))
	if flag := b.record("a-1").Results[3].Flag; !strings.Contains(flag, "MLP 3") {
		t.Errorf("got %q", flag)
	}
}
