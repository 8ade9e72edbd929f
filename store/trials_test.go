package store_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/rescore"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

func (b *bed) try(round, id string) {
	b.t.Helper()
	sub := b.submission(round, id)
	sub.Trial = true
	must(b.t, b.accept(sub, 0, nil))
}

func TestTrialsPassABacklogButCannotStarveIt(t *testing.T) {
	b := newBed(t)
	b.setCores(4)
	b.submit("small", numbered("real", 40)...)
	b.finish(b.claim(), 1)
	for _, id := range append(numbered("eager", 20), "late-0") {
		b.try("small", id)
	}
	equal(t, dispatch.BacklogOf(contest.Host{Cores: 4}, get(b.Lanes(b.ctx))(t)), dispatch.Backlog{false: dispatch.Trials})
	var order []string
	for range 34 {
		c := b.claim()
		b.finish(c, 1)
		order = append(order, c.Grading.Submission.ID)
	}
	wantLines(t, order[:2], "eager-0", "late-0")
	// The first four use up the credit that was saved.
	if n := strings.Count(strings.Join(order[4:], " "), "real"); n != 20 && n != 21 {
		t.Errorf("%d of 30 shards were real ones: %v", n, order)
	}
	b.drain(1)
	equal(t, b.state("eager-19"), contest.Graded)
}

func TestATrialRunsTwoPublicMLPsAndCountsForNothing(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-real")
	b.drain(2)
	b.news()
	open := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "small"}))(t).ID
	b.try("main", "a-trial")
	b.drain(1)

	wantLines(t, each(b.record("a-trial").Results, func(r contest.Result) string { return r.Name }), "mlp-0", "mlp-1")
	wantLines(t, b.board("main"), "a-real 2")
	wantLines(t, b.news())
	equal(t, get(b.Rescore(b.ctx, open))(t).Total, 1)
	wantError(t, errOf(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main", Selection: contest.Selection{IDs: []string{"a-trial"}}})), contest.ErrNotFound)
	wantRefusal(t, standing.Nominate(b.ctx, b.Store, admin, standing.Nomination{Submission: "a-trial"}), "is a trial")
	equal(t, len(get(b.Find(b.ctx, store.Filter{}, all))(t)), 1)
	equal(t, len(get(b.Find(b.ctx, store.Filter{Trials: true}, all))(t)), 2)

	another := b.submission("main", "a-more")
	must(t, errOf(b.admit(another, 2)))
	another.Trial = true
	must(t, errOf(b.admit(another, 2)))
	wantRefusal(t, errOf(b.admit(another, 1)), "1 trial today")
}

func (b *bed) used() int {
	b.t.Helper()
	return admission.Used(get(b.SentOn(b.ctx, "team-a", b.clock))(b.t), contest.Round{Name: "main"}, false)
}

func TestAWithdrawalIsForGoodAndGivesBackOnlyUnusedQuota(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-second")
	b.drain(2)
	b.submit("main", "a-best")
	b.drain(1)
	b.submit("main", "a-running", "a-waiting")
	running := b.claim()
	b.news()
	for _, id := range []string{"a-best", "a-best", "a-running", "a-waiting"} {
		must(t, standing.Withdraw(b.ctx, b.Store, admin, id))
	}
	wantLines(t, b.news(), "a-best failed", "a-running failed", "a-waiting failed")
	wantError(t, b.renew(running.Lease, 0), store.ErrStale)
	equal(t, b.used(), 3)

	must(t, errors.Join(standing.Disqualify(b.ctx, b.Store, admin, "a-best"), standing.Restore(b.ctx, b.Store, admin, "a-best"), standing.Ban(b.ctx, b.Store, admin, "team-a"), standing.Unban(b.ctx, b.Store, admin, "team-a")))
	wantRefusal(t, errOf(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main", Selection: contest.Selection{IDs: []string{"a-best"}}})), "was withdrawn")
	wantLines(t, b.board("main"), "a-second 2")

	must(t, b.close("main", new(time.Now())))
	wantError(t, standing.Withdraw(b.ctx, b.Store, admin, "a-second"), contest.ErrClosed)
}

func TestInvalidArchivesUseNoQuotaUpToALimit(t *testing.T) {
	b := newBed(t)
	for i, id := range numbered("a", contest.MaxFree+1) {
		must(t, b.accept(b.submission("main", id), 1, &contest.Failure{Reason: contest.InvalidSubmission}))
		equal(t, b.used(), i/contest.MaxFree)
	}
}

func TestWithdrawingAnOversizedEntryDoesNotLiftTheLimitOnThose(t *testing.T) {
	b := newBed(t)
	for _, id := range numbered("a", admission.MaxOversized) {
		b.submit("small", id)
		must(t, shards.RecordFault(b.ctx, b.Store, b.claim().Lease, shards.Fault{Oversized: true}))
		must(t, standing.Withdraw(b.ctx, b.Store, admin, id))
	}
	wantError(t, errOf(b.admit(b.submission("small", "a-more"), 0)), contest.ErrQuota)
}
