package store_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/internal/standing"
)

func TestCancelInARescoreSparesTheLiveGrading(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	id := b.rescore("small", "main", contest.Selection{})
	must(t, standing.CancelInRescore(b.ctx, b.Store, admin, "a-1", id))
	wantLines(t, b.drain(1), "a-1")
	equal(t, b.state("a-1"), contest.Graded)
}

func TestRescoreDoesNotBringBackAWithdrawnSubmission(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.park(b.claim())
	id := b.rescore("small", "small", contest.Selection{})
	b.drain(1)
	must(t, standing.Cancel(b.ctx, b.Store, admin, "a-1"))
	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	wantLines(t, b.board("small"))
}

func TestCancelGivesUpOnUpdatesThatAIcrowdRefuses(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.drain(1)
	b.report(map[string]error{"a-1": contest.Refuse("400")})
	must(t, standing.Cancel(b.ctx, b.Store, admin, "a-1"))
	equal(t, get(b.Load(b.ctx))(t).Unreported, 0)
	equal(t, b.state("a-1"), contest.Graded)
}

func TestShardThatFailsTwiceOnAHostWaitsForAnother(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	for range 2 {
		must(t, shards.RecordFault(b.ctx, b.Store, b.claim().Lease, shards.Fault{Cause: "no weights", Max: 5}))
		b.skipPauses()
	}
	must(t, b.SetHost(b.ctx, contest.Host{Name: "other", Cores: 1}, term))
	ticket := b.offer()[0]
	wantError(t, errOf(b.claimIn(ticket.Lane, plenty)), shards.ErrNone)
	must(t, b.SetHost(b.ctx, contest.Host{Name: "other", Cores: 1}, 0))
	must(t, errOf(b.claimIn(ticket.Lane, plenty)))
}

func TestRescoreYieldsToLiveShardsOfOtherCores(t *testing.T) {
	b := newBed(t)
	b.setCores(2)
	b.addRound("wide", 1, 0, 2)
	b.submit("small", numbered("old", 10)...)
	b.drain(1)
	b.sql(`UPDATE lanes SET live_in_a_row = 0`)
	b.submit("small", numbered("live", 20)...)
	b.rescore("small", "wide", contest.Selection{})

	// A host takes from each lane as soon as it has an offer.
	rescored, live := 0, 0
	for live < 16 {
		for _, ticket := range slices.Clone(b.offer()) {
			c, err := b.claimIn(ticket.Lane, plenty)
			if errors.Is(err, shards.ErrNone) {
				continue
			}
			must(t, err)
			if b.finish(c, 1); strings.HasPrefix(c.Grading.Submission.ID, "old") {
				rescored++
			} else {
				live++
			}
		}
	}
	if rescored < 3 || rescored > 4 {
		t.Errorf("%d shards of the re-score ran beside %d live ones", rescored, live)
	}
}

func TestEventIDsGoOnGrowingAfterARestore(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	before := b.publish("1")[0].ID
	b.sql(`DELETE FROM events`)
	b.sql(`SELECT setval('event_ids', 1)`)
	b.submit("small", "a-2")
	if after := b.publish("1")[0].ID; after <= before {
		t.Errorf("event %d came after %d", after, before)
	}
}
