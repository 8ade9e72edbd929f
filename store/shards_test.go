package store_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

func (b *bed) endings(id string) []string {
	b.t.Helper()
	attempts := get(b.Attempts(b.ctx, b.record(id).Grading.ID))(b.t)
	return each(attempts, func(a contest.Attempt) string {
		return fmt.Sprintf("%d.%d %s %s", a.FirstMLP, a.Number, a.Ending, a.Cause)
	})
}

func (b *bed) renew(l store.Lease, done int) error {
	stale, err := b.Renew(b.ctx, map[store.Lease]int{l: done})
	if len(stale) > 0 {
		return store.ErrStale
	}
	return err
}

func TestLeasesAreRenewedTogetherAndWrittenOnlyWhenDue(t *testing.T) {
	b := newBed(t)
	b.submit("small", numbered("a", 4)...)
	lost, fresh, old, moved := b.claim().Lease, b.claim().Lease, b.claim().Lease, b.claim().Lease
	must(t, shards.HandBack(b.ctx, b.Store, lost))
	again := b.claim().Lease
	b.sql(fmt.Sprint(`UPDATE shards SET renewed_at = now() - lease / CASE WHEN id = `, old.Shard, ` THEN 2 ELSE 20 END`))
	equal(t, get(b.Renew(b.ctx, map[store.Lease]int{lost: 1, again: 0, fresh: 0, old: 0, moved: 1}))(t), []store.Lease{lost})
	equal(t, get(value[[]int64](b.ctx, b.Pool(), `SELECT array_agg(id ORDER BY id) FROM shards WHERE renewed_at > now() - lease / 20`))(t), []int64{old.Shard, moved.Shard})
}

func (b *bed) wantStale(c shards.Job) {
	b.t.Helper()
	wantError(b.t, b.renew(c.Lease, 1), store.ErrStale)
	wantError(b.t, standing.RecordOutcome(b.ctx, b.Store, c.Lease, outcome(c, 99)), store.ErrStale)
	wantError(b.t, shards.RecordFault(b.ctx, b.Store, c.Lease, shards.Fault{Max: 1}), store.ErrStale)
	wantError(b.t, shards.HandBack(b.ctx, b.Store, c.Lease), store.ErrStale)
}

// ageLeases also shortens them, as no lease is older than the database's start.
func (b *bed) ageLeases() {
	b.t.Helper()
	b.sql(`UPDATE shards SET renewed_at = renewed_at - lease, lease = '0'`)
}

func TestShardsAddUpToAGrading(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	equal(t, b.state("a-1"), contest.Queued)
	claims := []shards.Job{b.claim(), b.claim(), b.claim()}
	equal(t, each(claims, func(c shards.Job) contest.Span { return c.Span }), contest.Spans(3, 2, 2))
	equal(t, claims[1].MLPs, []contest.MLP{{Name: "mlp-2", Seed: 2, WeightsSHA256: "weights-2", Truth: []float32{2, 0.5}, FinalTruth: []float32{0.5}, AvgVariance: 0.5}})

	must(t, b.renew(claims[0].Lease, 1))
	b.finish(claims[2], 8)
	running := b.record("a-1")
	equal(t, running.Grading.State, contest.Running)
	equal(t, []int{running.Grading.Public.Done, running.Grading.Sealed.Done, len(running.Results)}, []int{1, 2, 0})

	raised := outcome(claims[1], 4)
	raised.Results[0].Reason, raised.Image = contest.Raised, "image"
	must(t, standing.RecordOutcome(b.ctx, b.Store, claims[1].Lease, raised))
	b.finish(claims[0], 1)
	got := b.record("a-1")
	equal(t, got.Grading.State, contest.Graded)
	equal(t, got.Grading.Public, contest.Tally{Done: 3, Score: 6, FinalMSE: 12, Reasons: map[contest.Reason]int{contest.OK: 2, contest.Raised: 1}})
	equal(t, got.Grading.Sealed, contest.Tally{Done: 2, Score: 16, FinalMSE: 32, Reasons: map[contest.Reason]int{contest.OK: 2}})
	equal(t, each(got.Results, func(r contest.Result) float64 { return r.Score }), []float64{1, 1, 4, 8, 8})
	equal(t, got.Results[2], raised.Results[0])
	equal(t, got.Results[0].Sampling, &contest.Breakdown{FLOPs: 7})
	equal(t, get(b.Attempts(b.ctx, got.Grading.ID))(t)[1].Detail, &contest.Outcome{Image: "image"})
}

func TestOneOfManyClaimsAndOneOfManyOutcomesCounts(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	winner := func(losers error, errs []error) int {
		won := -1
		for i, err := range errs {
			if err == nil && won < 0 {
				won = i
			} else {
				wantError(t, err, losers)
			}
		}
		return won
	}
	lane, claims := contest.Lane{Cores: 1}, make([]shards.Job, 5)
	c := claims[winner(shards.ErrNone, together(len(claims), func(i int) (err error) {
		claims[i], err = b.claimIn(lane, plenty)
		return err
	}))]
	score := winner(store.ErrStale, together(5, func(i int) error { return standing.RecordOutcome(b.ctx, b.Store, c.Lease, outcome(c, float64(i))) }))
	wantLines(t, b.board("small"), fmt.Sprint("a-1 ", score))
	wantLines(t, b.news(), "a-1 accepted", "a-1 progress", "a-1 graded")
	wantError(t, errOf(b.claimIn(lane, plenty)), shards.ErrNone)
}

func TestSilentHostLosesOnlyItsUnfinishedShard(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	b.finish(b.claim(), 1)
	b.finish(b.claim(), 1)
	silent := b.claim()
	b.ageLeases()
	equal(t, len(b.offer()), 0)
	b.wantStale(silent)

	b.skipPauses()
	again := b.claim()
	b.wantStale(silent)
	b.finish(again, 2)
	b.wantStale(silent)
	equal(t, b.record("a-1").Grading.Sealed.Score, 4)
	wantLines(t, b.endings("a-1"), "0.1 done ", "2.1 done ", "3.1 fault host host stopped answering", "3.2 done ")
}

func TestLeaseRunsFromItsRenewalOrTheDatabasesStart(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	c := b.claim()
	b.sql(`UPDATE shards SET renewed_at = pg_postmaster_start_time() - interval '1 day'`)
	b.offer()
	must(t, b.renew(c.Lease, 0))
	equal(t, get(value[bool](b.ctx, b.Pool(), `SELECT renewed_at > pg_postmaster_start_time() FROM shards`))(t), true)
}

func TestOutcomeWithWrongResultsChangesNothing(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	c := b.claim()
	short, misplaced := outcome(c, 1), outcome(c, 1)
	short.Results, misplaced.Results[1].Position = short.Results[:1], 2
	for _, wrong := range []contest.Outcome{short, misplaced, outcome(c, math.NaN()), outcome(c, -1)} {
		if err := standing.RecordOutcome(b.ctx, b.Store, c.Lease, wrong); err == nil || errors.Is(err, store.ErrStale) {
			t.Errorf("%+v: got %v", wrong, err)
		}
	}
	b.finish(c, 1)
}

func TestFaultsBackOffThenParkUntilRetried(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	for _, pause := range []float64{1, 2, 4} {
		b.skipPauses()
		c := b.claim()
		must(t, shards.RecordFault(b.ctx, b.Store, c.Lease, shards.Fault{Cause: "no disk", Max: maxFaults}))
		equal(t, get(value[float64](b.ctx, b.Pool(), `SELECT extract(epoch FROM not_before - max(ended_at)) FROM shards, attempts GROUP BY id`))(t), pause)
		b.sql(`UPDATE shards SET not_before = not_before + interval '1 hour'`)
		equal(t, len(b.offer()), 0)
	}
	b.skipPauses()
	equal(t, len(b.offer()), 0)
	equal(t, b.state("a-1"), contest.Parked)

	wantError(t, errOf(shards.Retry(b.ctx, b.Store, admin, "b-1")), contest.ErrNotFound)
	equal(t, get(shards.Retry(b.ctx, b.Store, admin, "a-1"))(t), 1)
	must(t, shards.RecordFault(b.ctx, b.Store, b.claim().Lease, shards.Fault{Max: maxFaults}))
	equal(t, b.state("a-1"), contest.Running)
	b.skipPauses()
	b.drain(1)
	equal(t, b.state("a-1"), contest.Graded)
}

func TestParkedGradingBlocksNoOther(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1", "a-2")
	b.park(b.claim())
	b.submit("main", "b-1")
	b.drain(1)
	equal(t, each([]string{"a-1", "a-2", "b-1"}, b.state), []contest.State{contest.Parked, contest.Graded, contest.Graded})
	equal(t, get(shards.Retry(b.ctx, b.Store, admin, ""))(t), 1)
	wantLines(t, b.drain(1), "a-1")
	equal(t, b.state("a-1"), contest.Graded)
}

func TestHandingBackIsNoFault(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	for range maxFaults + 1 {
		c := b.claim()
		must(t, b.renew(c.Lease, 1))
		must(t, shards.HandBack(b.ctx, b.Store, c.Lease))
		b.wantStale(c)
	}
	equal(t, b.record("a-1").Grading.Public.Done, 0)
	wantLines(t, b.drain(1), "a-1")
	equal(t, b.endings("a-1")[0], "0.1 handed_back ")
}

func TestFailureOfOneShardStopsTheOthers(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	failing, parked, running := b.claim(), b.claim(), b.claim()
	b.park(parked)
	b.failSetup(failing, "public")
	b.wantStale(running)
	b.wantFailure("a-1", "public", false)
	wantError(t, errOf(shards.Retry(b.ctx, b.Store, admin, "")), contest.ErrNotFound)
	wantLines(t, b.board("main"))
}

func TestFailureOfASealedShardYieldsToAPublicOne(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	first, second, sealed := b.claim(), b.claim(), b.claim()
	b.failSetup(sealed, "sealed")
	b.finish(first, 1)
	equal(t, b.state("a-1"), contest.Running)
	b.failSetup(second, "public")
	b.wantFailure("a-1", "public", false)
}

func TestFailureOfASealedShardAloneFailsTheGrading(t *testing.T) {
	for sealedAt := range 3 {
		t.Run(fmt.Sprint("after ", sealedAt), func(t *testing.T) {
			b := newBed(t)
			b.addRound("long", 3, 4, 1)
			b.submit("long", "a-1")
			public, sealed, lastSealed := []shards.Job{b.claim(), b.claim()}, b.claim(), b.claim()
			for _, c := range slices.Insert(public, sealedAt, sealed) {
				if c.Span.Sealed {
					b.failSetup(c, "sealed")
				} else {
					b.finish(c, 1)
				}
			}
			b.wantFailure("a-1", "sealed", true)
			b.wantStale(lastSealed)
			wantLines(t, b.board("long"))
			wantLines(t, slices.DeleteFunc(b.news(), func(line string) bool { return line == "a-1 progress" }), "a-1 accepted", "a-1 failed")
		})
	}
}

func (b *bed) failSetup(c shards.Job, message string) {
	b.t.Helper()
	failure := &contest.Failure{Reason: contest.SetupFailed, Message: message}
	must(b.t, standing.RecordOutcome(b.ctx, b.Store, c.Lease, contest.Outcome{Run: contest.Run{Failure: failure}}))
}

func (b *bed) wantFailure(id, message string, sealed bool) {
	b.t.Helper()
	got := b.record(id).Grading
	equal(b.t, []any{got.State, got.Failure, got.FailedSealed},
		[]any{contest.Failed, &contest.Failure{Reason: contest.SetupFailed, Message: message}, sealed})
}

func TestCancelStopsRunningAndWaitingShards(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	running, offered := b.claim(), b.offer()[0]
	must(t, standing.Cancel(b.ctx, b.Store, admin, "a-1"))
	b.wantStale(running)
	equal(t, get(b.IsReady(b.ctx, offered.Lane, offered.Shard))(t), false)
	wantLines(t, b.drain(1))
	equal(t, b.state("a-1"), contest.Cancelled)
	wantLines(t, b.endings("a-1"), "0.1 cancelled ")
	wantLines(t, b.news(), "a-1 accepted", "a-1 progress", "a-1 failed")
	wantError(t, standing.Cancel(b.ctx, b.Store, admin, "a-1"), contest.ErrNotFound)
}
