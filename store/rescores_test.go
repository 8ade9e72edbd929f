package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

func (b *bed) rescore(from, to string, selection contest.Selection) int64 {
	b.t.Helper()
	return get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: from, To: to, Selection: selection}))(b.t).ID
}

// applied re-scores all of "small" to one score.
func (b *bed) applied(to string, score float64) int64 {
	b.t.Helper()
	id := b.rescore("small", to, contest.Selection{})
	b.drain(score)
	must(b.t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	return id
}

func (b *bed) effect(id int64) standing.Effect {
	b.t.Helper()
	return get(standing.EffectOf(b.ctx, b.Queries, id))(b.t)
}

func (b *bed) picked(id int64) []string {
	b.t.Helper()
	return each(b.effect(id).Pairs, func(p standing.Pair) string { return p.Submission })
}

func TestSelectionPicksSubmissions(t *testing.T) {
	b := newBed(t)
	for i, id := range []string{"a-1", "a-2", "b-1", "b-2"} {
		b.submit("small", id)
		b.drain([]float64{2, 1, 3, 4}[i])
	}
	b.submit("small", "c-cancelled")
	must(t, standing.Cancel(b.ctx, b.Store, admin, "c-cancelled"))
	b.submit("main", "a-elsewhere")
	second, fourth := noon.Add(2*time.Second), noon.Add(4*time.Second)
	for _, c := range []struct {
		contest.Selection
		want []string
	}{
		{contest.Selection{}, []string{"a-1", "a-2", "b-1", "b-2"}},
		{contest.Selection{IDs: []string{"c-cancelled", "a-1", "a-1"}}, []string{"a-1", "c-cancelled"}},
		{contest.Selection{Participant: "team-a"}, []string{"a-1", "a-2"}},
		{contest.Selection{Since: &second, Until: &fourth}, []string{"a-2", "b-1"}},
		{contest.Selection{Best: true}, []string{"a-2", "b-1"}},
		{contest.Selection{Best: true, Participant: "team-b"}, []string{"b-1"}},
	} {
		id := b.rescore("small", "main", c.Selection)
		wantLines(t, b.picked(id), c.want...)
		equal(t, get(b.Rescore(b.ctx, id))(t).Selection, c.Selection)
	}
	start := func(to string, s contest.Selection) error {
		return errOf(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "small", To: to, Selection: s}))
	}
	wantRefusal(t, start("main", contest.Selection{IDs: []string{"a-1", "a-elsewhere"}}), `no submission "a-elsewhere"`)
	wantRefusal(t, start("main", contest.Selection{Participant: "team-z"}), "matches")
	wantRefusal(t, start("absent", contest.Selection{}), `no round "absent"`)
	equal(t, each(get(b.Rescores(b.ctx, store.Page{Limit: 2}))(t), func(r contest.Rescore) int { return r.Total }), []int{1, 2})
	wantError(t, errOf(b.Rescore(b.ctx, 99)), contest.ErrNotFound)
}

func TestNothingOfARescoreShowsBeforeApply(t *testing.T) {
	for _, to := range []string{"small", "main"} {
		t.Run(to, func(t *testing.T) {
			b := newBed(t)
			b.submit("small", "a-1", "b-1")
			b.drain(5)
			visible := func() []any {
				return []any{b.news(), b.report(nil), b.board("small"), b.board("main"), b.record("a-1"), get(b.Find(b.ctx, store.Filter{}, all))(t)}
			}
			visible()
			before := visible()
			id := b.rescore("small", to, contest.Selection{})
			equal(t, visible(), before)
			b.drain(1)
			equal(t, visible(), before)

			hidden := store.Lookup{Submission: "a-1", Grading: b.effect(id).Pairs[0].New.Grading}
			wantError(t, errOf(b.Record(b.ctx, hidden)), contest.ErrNotFound)
			hidden.Unapplied = true
			equal(t, get(b.Record(b.ctx, hidden))(t).Results[0].Score, 1)
			must(t, standing.CancelRescore(b.ctx, b.Store, admin, id))
			equal(t, visible(), before)
		})
	}
}

func TestApplyAndRevertChangeOnlyTheTargetRound(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.submit("main", "b-1")
	b.drain(5)
	b.news()
	id := b.rescore("small", "main", contest.Selection{})
	b.drain(1)
	for range 2 {
		must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	}
	wantLines(t, b.news(), "a-1 graded")
	wantLines(t, b.board("main"), "a-1 1", "b-1 5")
	wantLines(t, b.board("small"), "a-1 5")
	equal(t, b.record("a-1").Results[0].Score, 5)
	equal(t, get(b.Record(b.ctx, store.Lookup{Submission: "a-1", Round: "main"}))(t).Results[0].Score, 1)

	must(t, standing.Revert(b.ctx, b.Store, admin, id))
	wantLines(t, b.board("main"), "b-1 5")
	wantLines(t, b.board("small"), "a-1 5")
	wantError(t, errOf(b.Record(b.ctx, store.Lookup{Submission: "a-1", Round: "main"})), contest.ErrNotFound)
}

func TestRescoresAreRevertedLatestFirstAndAllAreKept(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.drain(1)
	first, second := b.applied("small", 2), b.applied("small", 3)
	wantLines(t, b.board("small"), "a-1 3")
	wantRefusal(t, standing.Revert(b.ctx, b.Store, admin, first), fmt.Sprint("re-score ", second))
	b.news()
	b.report(nil)
	for i, id := range []int64{second, first} {
		must(t, standing.Revert(b.ctx, b.Store, admin, id))
		wantLines(t, b.board("small"), fmt.Sprint("a-1 ", 2-i))
		equal(t, each(b.publish("1"), func(e contest.Event) float64 { return e.Grading.Public.Score }), []float64{float64(2 - i)})
		wantLines(t, b.report(nil), "a-1 graded")
	}
	equal(t, len(b.record("a-1").Others), 2)
	wantError(t, standing.Apply(b.ctx, b.Store, admin, first, ""), contest.ErrConflict)
	wantError(t, standing.CancelRescore(b.ctx, b.Store, admin, first), contest.ErrConflict)
}

func TestApplyWaitsForEveryGradingAndSkipsCancelledOnes(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1", "b-1")
	b.drain(5)
	id := b.rescore("small", "small", contest.Selection{})
	b.park(b.claim())
	b.drain(1)
	r := get(b.Rescore(b.ctx, id))(t)
	equal(t, []any{r.Total, r.Ended, r.Parked, r.Ready()}, []any{2, 1, 1, false})
	wantRefusal(t, standing.Apply(b.ctx, b.Store, admin, id, ""), "1 of those are parked")
	wantError(t, standing.Revert(b.ctx, b.Store, admin, id), contest.ErrConflict)

	must(t, standing.Cancel(b.ctx, b.Store, admin, "a-1"))
	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	wantLines(t, b.board("small"), "b-1 1", "a-1 5")
}

func TestCancelledRescoreStopsAndSparesLiveGradings(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	b.drain(5)
	id := b.rescore("main", "main", contest.Selection{})
	running := b.claim()
	b.submit("small", "b-1")
	must(t, standing.CancelRescore(b.ctx, b.Store, admin, id))
	b.wantStale(running)
	wantLines(t, b.drain(1), "b-1")
	wantError(t, standing.Apply(b.ctx, b.Store, admin, id, ""), contest.ErrConflict)
}

func TestReplacedGradingThatEndsLateChangesNothing(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	live := b.claim()
	id := b.applied("small", 5)
	b.news()
	b.finish(live, 1)
	wantLines(t, b.news())
	wantLines(t, b.board("small"), "a-1 5")
	must(t, standing.Revert(b.ctx, b.Store, admin, id))
	wantLines(t, b.board("small"), "a-1 1")
}

func TestLateArrivalJoinsOpenRescoresThatWouldHavePickedIt(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.drain(1)
	until := b.clock.Add(time.Millisecond)
	closed := []int64{b.applied("main", 1), b.rescore("small", "small", contest.Selection{})}
	for _, s := range []contest.Selection{{IDs: []string{"a-1"}}, {Best: true}, {Until: &until}} {
		closed = append(closed, b.rescore("small", "main", s))
	}
	everyone, team := b.rescore("small", "main", contest.Selection{}), b.rescore("small", "main", contest.Selection{Participant: "team-a"})
	b.drain(1)
	b.submit("small", "a-2", "b-1")
	b.submit("main", "a-elsewhere")
	wantLines(t, b.picked(everyone), "a-1", "a-2", "b-1")
	wantLines(t, b.picked(team), "a-1", "a-2")
	for _, id := range closed {
		wantLines(t, b.picked(id), "a-1")
	}
	wantError(t, standing.Apply(b.ctx, b.Store, admin, everyone, ""), contest.ErrConflict)
}

func TestReadersSeeAllOldScoresOrAllNew(t *testing.T) {
	b := newBed(t)
	const teams = 10
	for i := range teams {
		b.submit("small", fmt.Sprint(i))
	}
	b.drain(5)
	var ids []int64
	for range 4 {
		ids = append(ids, b.rescore("small", "small", contest.Selection{}))
	}
	b.drain(1)
	done := make(chan struct{})
	must(t, errors.Join(together(3, func(i int) (err error) {
		if i == 0 {
			defer close(done)
			for _, id := range ids {
				err = errors.Join(err, standing.Apply(b.ctx, b.Store, admin, id, ""), standing.Revert(b.ctx, b.Store, admin, id))
			}
			return err
		}
		for {
			standings, err := b.Standings(b.ctx, "small", all)
			scores := each(standings.Best, func(s contest.Standing) float64 { return s.Scores[0] })
			if err != nil || len(scores) != teams || slices.Min(scores) != slices.Max(scores) {
				return errors.Join(err, fmt.Errorf("the leaderboard shows %v", scores))
			}
			select {
			case <-done:
				return nil
			default:
			}
		}
	})...))
}

func TestApplyThatDiesAtItsLastStepChangesNothing(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.drain(5)
	id := b.rescore("small", "small", contest.Selection{})
	b.drain(1)
	b.news()
	b.sql(`CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END'`)
	b.sql(`CREATE TRIGGER die AFTER INSERT ON audit EXECUTE FUNCTION die()`)
	if standing.Apply(b.ctx, b.Store, admin, id, "") == nil {
		t.Fatal("the connection survived")
	}
	wantLines(t, append(b.board("small"), b.news()...), "a-1 5")
	b.sql(`DROP TRIGGER die ON audit`)
	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	wantLines(t, b.board("small"), "a-1 1")
}

func TestComparisonMatchesMLPsByTheirWeights(t *testing.T) {
	b := newBed(t)
	round, suite := newRound("reversed", 3, 1, 1)
	slices.Reverse(suite)
	get(rounds.Create(b.ctx, b.Store, admin, round, suite))(t)
	billed := func(c shards.Job, score float64) contest.Outcome {
		o := outcome(c, score)
		for i, mlp := range c.MLPs {
			o.Results[i].Measurement.FLOPs = mlp.Seed
		}
		return o
	}
	b.submit("main", "a-1")
	must(t, b.accept(b.submission("main", "b-1"), 0, invalid))
	b.drainWith(func(c shards.Job) contest.Outcome { return billed(c, 5) })
	id := b.rescore("main", "reversed", contest.Selection{})
	b.drainWith(func(c shards.Job) contest.Outcome {
		o := billed(c, 1)
		if c.Span.First == 0 {
			o.Results[0].Reason = contest.TimeExhausted
		}
		if c.Span.Sealed {
			o.Results[0].Measurement.FLOPs, o.Results[0].Score = 70, 9
		}
		return o
	})
	effect := b.effect(id)
	graded := func(grading int64, public, full float64) standing.Side {
		return standing.Side{Grading: grading, State: contest.Graded, Score: &public, FullScore: &full, PublicScore: public}
	}
	equal(t, effect.Pairs, []standing.Pair{
		{Submission: "a-1", Participant: "team-a", Old: graded(1, 5, 5), New: graded(3, 1, 3)},
		{Submission: "b-1", Participant: "team-b", Old: standing.Side{Grading: 2, State: contest.Failed, Failure: contest.InvalidSubmission}, New: graded(4, 1, 3)},
	})
	equal(t, [][]standing.Line{effect.Source, effect.Before}, [][]standing.Line{{{Submission: "a-1", Participant: "team-a", Score: 5, Rank: 1}}, {}})
	round.AwaitsStandard = true
	equal(t, effect.To, round)
	equal(t, get(rescore.Show(b.ctx, b.Store, id))(t).Submissions[0].Changes, []rescore.Change{
		{Position: 0, Name: "mlp-3", OldReason: contest.OK, NewReason: contest.TimeExhausted, OldFLOPs: 3, NewFLOPs: 3},
		{Position: 3, Name: "mlp-0", OldReason: contest.OK, NewReason: contest.OK, OldFLOPs: 0, NewFLOPs: 70},
	})
}
