package store_test

import (
	"io"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/outbox"
	"graderd/internal/shards"
	"graderd/internal/standing"
)

func (b *bed) unreported() int {
	b.t.Helper()
	return get(b.Load(b.ctx))(b.t).Unreported
}

func (b *bed) skipUpdatesPauses() {
	b.t.Helper()
	b.sql(`UPDATE events SET aicrowd_due = now() WHERE aicrowd_due < 'infinity'`)
}

func TestRefusalThatMayPassIsTriedAFewTimesEvenAfterAnOutage(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	tries := func(answer error) (n int) {
		for ; n < 2*outbox.MaxRefusals && get(outbox.SendUpdate(b.ctx, b.Store, func(contest.Event) error { return answer }))(t); n++ {
			b.skipUpdatesPauses()
		}
		return n
	}
	equal(t, tries(io.EOF), 2*outbox.MaxRefusals)
	equal(t, tries(outbox.ErrRefusedForNow), outbox.MaxRefusals)
	get(shards.Retry(b.ctx, b.Store, admin, "a-1"))(t)
	equal(t, tries(outbox.ErrRefusedForNow), outbox.MaxRefusals)
}

func TestOldUpdatesGiveWayToTheLatest(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.drain(1)
	b.sql(`UPDATE events SET created_at = now() - interval '61 minutes'`)
	wantLines(t, b.report(nil), "a-1 graded")
}

func TestUpdatesAreDroppedOnlyIfNoHostSendsThem(t *testing.T) {
	b := newBed(t)
	left := func(id, host string) int {
		b.submit("small", id)
		must(t, b.DropUnwantedUpdates(b.ctx, host))
		return b.unreported()
	}
	equal(t, left("a-1", "mute"), 0)
	must(t, b.SetReporter(b.ctx, "other"))
	equal(t, left("a-2", "mute"), 1)
	equal(t, left("a-3", "other"), 0) // it has been started again without the URL
	equal(t, left("a-4", "mute"), 0)
	must(t, b.SetReporter(b.ctx, "other"))
	b.sql(`UPDATE reporters SET seen_at = now() - interval '6 days'`)
	equal(t, left("a-5", "mute"), 1)
	b.sql(`UPDATE reporters SET seen_at = now() - interval '8 days'`)
	equal(t, left("a-6", "mute"), 0)
	equal(t, len(b.news()), 6)
}

func TestUpdatesAndGradingsCanBeCancelledApart(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1", "b-1")
	b.report(map[string]error{"a-1": contest.Refuse("403"), "b-1": contest.Refuse("403")})
	must(t, standing.CancelUpdates(b.ctx, b.Store, admin, "a-1"))
	must(t, standing.CancelGradings(b.ctx, b.Store, admin, "b-1"))
	equal(t, []contest.State{b.state("a-1"), b.state("b-1")}, []contest.State{contest.Queued, contest.Cancelled})
	wantLines(t, notes(get(shards.Overview(b.ctx, b.Store))(t).Updates), "b-1 : parked: 403")
	wantError(t, standing.CancelUpdates(b.ctx, b.Store, admin, "a-1"), contest.ErrNotFound)
	wantError(t, standing.CancelGradings(b.ctx, b.Store, admin, "b-1"), contest.ErrNotFound)
}

func TestUpdateThatIsDroppedInFlightStaysDropped(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	get(outbox.SendUpdate(b.ctx, b.Store, func(contest.Event) error {
		must(t, standing.CancelUpdates(b.ctx, b.Store, admin, "a-1"))
		return io.EOF
	}))(t)
	equal(t, b.unreported(), 0)
}

func TestOnlyOldEventsThatHaveGoneOutArePruned(t *testing.T) {
	b := newBed(t)
	b.submit("small", "sent-1", "recent-1", "parked-1")
	b.news()
	b.submit("small", "unpublished-1")
	b.report(map[string]error{"parked-1": contest.Refuse("403")})
	b.sql(`INSERT INTO events (submission, type, rejection, aicrowd_id, published) SELECT 'many', 'rejected', '{}', '', true FROM generate_series(0, 10000)`)
	b.sql(`UPDATE events SET created_at = now() - interval '2 hours' WHERE submission <> 'recent-1'`)
	must(t, b.PruneEvents(b.ctx, time.Hour))
	wantLines(t, get(values[string](b.ctx, b.Pool(), `SELECT submission FROM events ORDER BY id`))(t), "recent-1", "parked-1", "unpublished-1")
}
