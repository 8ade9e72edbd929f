package store_test

import (
	"fmt"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/shards"
)

func TestClaimsGoByWhatFits(t *testing.T) {
	b := newBed(t)
	b.addRound("wide", 6, 2, 1)
	b.submit("wide", "a-large", "b-small")
	take := func(room dispatch.Memory) (shards.Job, error) { return b.claimIn(contest.Lane{Cores: 1}, room) }
	expect := func(room dispatch.Memory, submission string, first int, memory int64) shards.Job {
		t.Helper()
		c := get(take(room))(t)
		equal(t, fmt.Sprint(c.Grading.Submission.ID, c.Span.First, c.Need.Bytes), fmt.Sprint(submission, first, memory))
		return c
	}
	const mib = 1 << 20
	little := dispatch.Memory{Free: 100 * mib, MayWait: true}
	large := expect(little, "a-large", 0, 0)
	small := expect(little, "b-small", 0, 0) // the first one's other shards may need all that the rulebook allows
	wantError(t, errOf(take(little)), shards.ErrNone)

	must(t, shards.LearnMemory(b.ctx, b.Store, small.Lease, 50*mib))
	must(t, shards.HandBackCrowded(b.ctx, b.Store, large.Lease, 0))
	expect(dispatch.Memory{Free: 100 * mib}, "b-small", 2, 50*mib)
	large = expect(little, "a-large", 0, (256+512)*mib)

	must(t, shards.LearnMemory(b.ctx, b.Store, large.Lease, 400*mib))
	expect(dispatch.Memory{Free: 100 * mib}, "b-small", 4, 50*mib)
	grown := expect(little, "a-large", 2, 400*mib)

	must(t, shards.HandBackCrowded(b.ctx, b.Store, grown.Lease, 1))
	equal(t, get(take(little))(t).Need, dispatch.Need{Bytes: (256 + 512) * mib, KilledAfter: new(1)})
	equal(t, get(value[int](b.ctx, b.Pool(), `SELECT count(memory) FROM shards WHERE grading = $1`, grown.Grading.ID))(t), 0)
}

func TestASealedShardsMemoryMovesNoPublicOne(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	public := b.claim()
	b.claim()
	sealed := b.claim()
	must(t, shards.HandBack(b.ctx, b.Store, public.Lease))
	must(t, shards.LearnMemory(b.ctx, b.Store, sealed.Lease, 1<<30))
	equal(t, get(value[int](b.ctx, b.Pool(), `SELECT count(memory) FROM shards WHERE NOT sealed`))(t), 0)
	equal(t, get(value[int](b.ctx, b.Pool(), `SELECT count(memory) FROM shards WHERE sealed`))(t), 1)
}
