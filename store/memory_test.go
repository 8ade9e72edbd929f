package store_test

import (
	"fmt"
	"testing"

	"graderd/store"
)

func TestClaimsGoByWhatFits(t *testing.T) {
	b := newBed(t)
	b.addRound("wide", 6, 2, 1)
	b.submit("wide", "a-large", "b-small")
	take := func(room store.Room) (store.Claim, error) {
		return b.Claim(b.ctx, b.offer()[0], store.Claimant{Host: "host", Term: term, Room: room})
	}
	expect := func(room store.Room, submission string, first int, memory int64) store.Claim {
		t.Helper()
		c := get(take(room))(t)
		equal(t, fmt.Sprint(c.Grading.Submission.ID, c.Span.First, c.Need.Bytes), fmt.Sprint(submission, first, memory))
		return c
	}
	const mib = 1 << 20
	little := store.Room{Free: 100 * mib, MayWait: true}
	large := expect(little, "a-large", 0, 0)
	small := expect(little, "b-small", 0, 0) // the scout's siblings may need all that the rulebook allows
	wantError(t, errOf(take(little)), store.ErrNoRoom)

	must(t, b.LearnMemory(b.ctx, small.Lease, 50*mib))
	must(t, b.HandBackCrowded(b.ctx, large.Lease, 0))
	expect(store.Room{Free: 100 * mib}, "b-small", 2, 50*mib)
	large = expect(little, "a-large", 0, (256+512)*mib) // though only a sibling that cannot start is on offer

	must(t, b.LearnMemory(b.ctx, large.Lease, 400*mib))
	expect(store.Room{Free: 100 * mib}, "b-small", 4, 50*mib)
	grown := expect(little, "a-large", 2, 400*mib)

	must(t, b.HandBackCrowded(b.ctx, grown.Lease, 1))
	equal(t, get(take(little))(t).Need, store.Need{Bytes: (256 + 512) * mib, KilledAfter: new(1)})
	equal(t, get(value[int](b.ctx, b.Pool(), `SELECT count(memory) FROM shards WHERE grading = $1`, grown.Grading.ID))(t), 0)
}

func TestASealedShardsMemoryMovesNoPublicOne(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	public := b.claim()
	b.claim()
	sealed := b.claim()
	must(t, b.HandBack(b.ctx, public.Lease))
	must(t, b.LearnMemory(b.ctx, sealed.Lease, 1<<30))
	equal(t, get(value[int](b.ctx, b.Pool(), `SELECT count(memory) FROM shards WHERE NOT sealed`))(t), 0)
	equal(t, get(value[int](b.ctx, b.Pool(), `SELECT count(memory) FROM shards WHERE sealed`))(t), 1)
}
