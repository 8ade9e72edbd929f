package store

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/refuse"
	"graderd/internal/schedule"
)

func (b *bed) try(round, id string) {
	b.t.Helper()
	sub := b.submission(round, id)
	sub.Trial = true
	must(b.t, b.Accept(b.ctx, sub, 0, nil))
}

// takeOldest uses the tickets in the order in which they first went out, as the work queue does.
func (b *bed) takeOldest(queue *[]Ticket) Claim {
	b.t.Helper()
	for _, ticket := range b.offer() {
		if !slices.Contains(*queue, ticket) {
			*queue = append(*queue, ticket)
		}
	}
	for {
		ticket := (*queue)[0]
		c, err := b.Claim(b.ctx, ticket, roomy)
		if *queue = (*queue)[1:]; errors.Is(err, ErrStale) {
			continue
		}
		if must(b.t, err); c.Shard != ticket.Shard {
			*queue = append([]Ticket{ticket}, *queue...)
		}
		return c
	}
}

func TestTrialsPassABacklogButCannotStarveIt(t *testing.T) {
	b := newBed(t)
	b.setCores(4)
	b.submit("small", numbered("real", 40)...)
	var queue []Ticket
	b.finish(b.takeOldest(&queue), 1)
	for _, id := range append(numbered("eager", 20), "late-0") {
		b.try("small", id)
	}
	b.offer()
	equal(t, get(b.Offered(b.ctx, 4))(t), schedule.Backlog{false: schedule.Trials})
	var order []string
	for range 34 {
		c := b.takeOldest(&queue)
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
	open := get(b.OrderRescore(b.ctx, admin, RescoreOrder{From: "main", To: "small"}))(t)
	b.try("main", "a-trial")
	b.drain(1)

	wantLines(t, each(b.record("a-trial").Results, func(r contest.Result) string { return r.Name }), "mlp-0", "mlp-1")
	wantLines(t, b.board("main"), "a-real 2")
	wantLines(t, b.news())
	equal(t, get(b.Rescore(b.ctx, open))(t).Total, 1)
	wantError(t, errOf(b.OrderRescore(b.ctx, admin, RescoreOrder{From: "main", To: "main", Selection: Selection{IDs: []string{"a-trial"}}})), refuse.ErrNotFound)
	wantRefusal(t, b.Nominate(b.ctx, admin, "a-trial", false), "is a trial")
	equal(t, len(get(b.Find(b.ctx, Filter{}, all))(t)), 1)
	equal(t, len(get(b.Find(b.ctx, Filter{Trials: true}, all))(t)), 2)

	another := b.submission("main", "a-more")
	must(t, errOf(b.Admit(b.ctx, another, 2)))
	another.Trial = true
	must(t, errOf(b.Admit(b.ctx, another, 2)))
	wantRefusal(t, errOf(b.Admit(b.ctx, another, 1)), "1 trials today")
}

func (b *bed) used() int {
	b.t.Helper()
	n, _, err := b.Used(b.ctx, "team-a", "main", b.clock)
	must(b.t, err)
	return n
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
		must(t, b.Withdraw(b.ctx, admin, id))
	}
	wantLines(t, b.news(), "a-best failed", "a-running failed", "a-waiting failed")
	wantError(t, b.Renew(b.ctx, running.Lease, 0), ErrStale)
	equal(t, b.used(), 3)

	must(t, errors.Join(b.Disqualify(b.ctx, admin, "a-best"), b.Restore(b.ctx, admin, "a-best"), b.Ban(b.ctx, admin, "team-a"), b.Unban(b.ctx, admin, "team-a")))
	wantRefusal(t, errOf(b.OrderRescore(b.ctx, admin, RescoreOrder{From: "main", To: "main", Selection: Selection{IDs: []string{"a-best"}}})), "was withdrawn")
	wantLines(t, b.board("main"), "a-second 2")

	must(t, b.CloseRound(b.ctx, admin, "main", new(time.Now())))
	wantError(t, b.Withdraw(b.ctx, admin, "a-second"), refuse.ErrClosed)
}

func TestInvalidArchivesUseNoQuotaUpToALimit(t *testing.T) {
	b := newBed(t)
	for i, id := range numbered("a", admission.MaxFree+1) {
		must(t, b.Accept(b.ctx, b.submission("main", id), 1, &contest.Failure{Reason: contest.InvalidSubmission}))
		equal(t, b.used(), i/admission.MaxFree)
	}
}

func TestWithdrawingAnOversizedEntryDoesNotLiftTheLimitOnThose(t *testing.T) {
	b := newBed(t)
	for _, id := range numbered("a", admission.MaxOversized) {
		b.submit("small", id)
		must(t, b.RecordFault(b.ctx, b.claim().Lease, Fault{Oversized: true}))
		must(t, b.Withdraw(b.ctx, admin, id))
	}
	wantError(t, errOf(b.Admit(b.ctx, b.submission("small", "a-more"), 0)), refuse.ErrQuota)
}
