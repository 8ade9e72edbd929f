package store_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/rounds"
	"graderd/internal/shards"
)

func TestRoundComesBackAsCreated(t *testing.T) {
	b := newBed(t)
	round, suite := newRound("v1.phase-1", 6, 0, 1)
	round.Rules.ResidualLimit, round.Rules.Lambda, round.Rules.FLOPBudget = contest.Limit(math.Inf(1)), 1e11, 1<<53-1
	get(rounds.Create(b.ctx, b.Store, admin, round, suite))(t)
	round.AwaitsStandard = true
	equal(t, get(b.Round(b.ctx, round.Name))(t), round)
	wantLines(t, each(get(b.Rounds(b.ctx))(t), func(r contest.Round) string { return r.Name }), "main", "small", round.Name)
	wantLines(t, slices.Sorted(slices.Values(get(b.Weights(b.ctx))(t))), numbered("weights", 6)...)
	wantError(t, errOf(b.Round(b.ctx, "absent")), contest.ErrNotFound)

	b.submit(round.Name, "a-1")
	equal(t, b.claim().Grading.Round, round)
}

func TestRoundNeverChanges(t *testing.T) {
	b := newBed(t)
	b.addRound("main", 3, 2, 1)
	for _, change := range []func(*contest.Round, []contest.MLP){
		func(r *contest.Round, _ []contest.MLP) { r.Rules.WallLimit++ },
		func(r *contest.Round, _ []contest.MLP) { r.Cores++ },
		func(r *contest.Round, _ []contest.MLP) { r.Public.Count, r.Sealed.Count = 4, 1 },
		func(_ *contest.Round, suite []contest.MLP) { suite[4].Truth[0]++ },
		func(_ *contest.Round, suite []contest.MLP) { suite[4].Seed++ },
		func(_ *contest.Round, suite []contest.MLP) { suite[0], suite[1] = suite[1], suite[0] },
	} {
		round, suite := newRound("main", 3, 2, 1)
		change(&round, suite)
		wantError(t, errOf(rounds.Create(b.ctx, b.Store, admin, round, suite)), contest.ErrConflict)
	}
	for _, sql := range []string{`UPDATE round_versions SET rules = '{}'`, `DELETE FROM round_versions`, `UPDATE rounds SET cores = 1`, `UPDATE mlps SET seed = 0`, `DELETE FROM mlps`} {
		if err := errOf(b.Pool().Exec(b.ctx, sql)); err == nil || !strings.Contains(err.Error(), "never change") {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}

func TestRoundThatCannotBeGradedIsRefused(t *testing.T) {
	b := newBed(t)
	create := func(round contest.Round, suite []contest.MLP) error {
		return errOf(rounds.Create(b.ctx, b.Store, admin, round, suite))
	}
	wantRefusal(t, create(newRound("new", 0, 2, 1)), "at least one public MLP")
	wantRefusal(t, create(newRound("new", 1, 0, 0)), "0 cores")
	wantRefusal(t, create(newRound("new", 1, 0, 1<<40)), "1 to 1024")
	wantRefusal(t, create(newRound("a/b", 1, 0, 1)), "letters, digits")
	if round, suite := newRound("new", 2, 0, 1); create(round, suite[:1]) == nil {
		t.Error("a short suite was taken")
	}
	equal(t, len(get(b.Rounds(b.ctx))(t)), 2)
}

func TestUnsealRanksByAllMLPsAndTellsThePipelineOnce(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1", "a-2", "b-1")
	b.submit("small", "c-1")
	scores := map[string][2]float64{"a-1": {1, 100}, "a-2": {5, 5}, "b-1": {2, 2}, "c-1": {3}}
	b.drainWith(func(c shards.Job) contest.Outcome {
		return outcome(c, scores[c.Grading.Submission.ID][c.Span.First/3])
	})
	wantLines(t, b.board("main"), "a-1 1", "b-1 2")
	b.news()

	for range 2 {
		b.unseal("main")
	}
	wantLines(t, b.board("main"), "b-1 2", "a-2 5")
	events := b.publish("1")
	wantLines(t, each(events, headline), "a-1 graded", "a-2 graded", "b-1 graded")
	equal(t, events[0].Grading.Round.Unsealed, true)
	equal(t, b.record("c-1").Grading.Round.Unsealed, false)
	wantError(t, rounds.Unseal(b.ctx, b.Store, noMessages, admin, "absent"), contest.ErrNotFound)
}
