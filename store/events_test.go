package store_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/outbox"
	"graderd/internal/shards"
	"graderd/internal/standing"
)

var badMessage = contest.Rejection{Reason: "bad_message", Message: "not JSON"}

// report sends all that is due to AIcrowd, and returns what was taken. Submissions in failing get that error.
func (b *bed) report(failing map[string]error) (sent []string) {
	b.t.Helper()
	send := func(e contest.Event) error {
		if failing[e.Submission] == nil {
			sent = append(sent, headline(e))
		}
		return failing[e.Submission]
	}
	for get(outbox.SendUpdate(b.ctx, b.Store, send))(b.t) {
		// No pause may run out on a slow machine.
		b.sql(`UPDATE events SET aicrowd_due = aicrowd_due + interval '1 hour' WHERE aicrowd_tries > 0`)
	}
	return sent
}

func TestEventsShowEachStepAsItWasButNoSealedShard(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	first, second, sealed := b.claim(), b.claim(), b.claim()
	b.finish(first, 1)
	b.finish(sealed, 1)
	b.finish(second, 1)
	events := b.publish("1")
	wantLines(t, each(events, headline), "a-1 accepted", "a-1 progress", "a-1 progress", "a-1 graded")
	equal(t, each(events, func(e contest.Event) int { return e.Grading.Public.Done }), []int{0, 0, 2, 3})
	equal(t, *events[3].Grading, b.record("a-1").Grading)
	wantLines(t, b.news())
}

func TestPublishingResumesAtTheEventThatFailed(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1", "a-2", "a-3")
	n, err := b.PublishEvents(b.ctx, "1", time.Hour, func(e contest.Event) error { return map[string]error{"a-2": io.EOF}[e.Submission] })
	wantError(t, err, io.EOF)
	equal(t, n, 1)
	wantLines(t, b.news(), "a-2 accepted", "a-3 accepted")
}

func TestPublisherHoldsUpOtherPublishersAndNothingElse(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	get(b.PublishEvents(b.ctx, "1", time.Hour, func(contest.Event) error {
		wantLines(t, b.news())
		wantLines(t, b.drain(1), "a-1")
		return nil
	}))(t)
	wantLines(t, b.news(), "a-1 progress", "a-1 graded")
}

func TestLostStreamGetsRecentEventsAgainInOrder(t *testing.T) {
	b := newBed(t)
	b.submit("small", "old-1")
	b.sql(`UPDATE events SET created_at = now() - interval '2 hours'`)
	b.submit("small", numbered("a", 120)...)
	first := b.publish("1")
	equal(t, len(first), 121)
	equal(t, b.publish("2"), first[1:])
	// A host that has not yet noticed the new stream starts nothing.
	equal(t, len(b.publish("1"))+len(b.publish("2")), 0)
}

func TestLatestRejectionIsFound(t *testing.T) {
	b := newBed(t)
	id, _, err := b.LastRejection(b.ctx, "a-1")
	equal(t, []any{id, err}, []any{int64(0), nil})
	must(t, errors.Join(b.Reject(b.ctx, "a-1", "", contest.Rejection{}), b.Reject(b.ctx, "a-1", "", badMessage)))
	last := b.publish("1")[1]
	equal(t, last.Rejection, &badMessage)
	id, rejection, err := b.LastRejection(b.ctx, "a-1")
	equal(t, []any{id, rejection, err}, []any{last.ID, badMessage, nil})
}

func TestAIcrowdHearsOnlyOfItsOwnSubmissionsInTheirOwnRound(t *testing.T) {
	b := newBed(t)
	local := b.submission("small", "b-1")
	local.AIcrowdID = ""
	must(t, b.accept(local, 0, nil))
	b.submit("small", "a-1")
	id := b.rescore("small", "main", contest.Selection{})
	b.drain(1)
	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	wantLines(t, b.report(nil), "a-1 accepted", "a-1 progress", "a-1 graded")
}

func TestRejectionNeverClearsAScoreAtAIcrowd(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.report(nil)
	for _, ids := range [][2]string{{"a-1", "ai-a-1"}, {"stray", "ai-a-1"}, {"local", ""}, {"a-1", "ai-new"}} {
		must(t, b.Reject(b.ctx, ids[0], ids[1], badMessage))
	}
	equal(t, get(values[string](b.ctx, b.Pool(), `SELECT aicrowd_id FROM events WHERE aicrowd_due IS NOT NULL`))(t), []string{"ai-new"})
	wantLines(t, b.report(nil), "a-1 rejected")
}

func TestFailedUpdateHoldsBackOnlyItsOwnSubmission(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1", "b-1", "c-1")
	b.drain(1)
	wantLines(t, b.report(map[string]error{"a-1": io.EOF, "b-1": contest.Refuse("400")}), "c-1 accepted", "c-1 progress", "c-1 graded")
	wantLines(t, notes(get(shards.Overview(b.ctx, b.Store))(t).Updates), "a-1 : trying again: EOF", "b-1 : parked: 400")

	b.sql(`UPDATE events SET aicrowd_due = aicrowd_due - interval '1 year'`)
	wantLines(t, b.report(nil), "a-1 accepted", "a-1 progress", "a-1 graded")
	equal(t, get(shards.Retry(b.ctx, b.Store, admin, "b-1"))(t), 1)
	wantLines(t, b.report(nil), "b-1 progress", "b-1 graded") // the refused one is out of date
}

func TestUpdateInFlightIsNeitherRepeatedNorOvertaken(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1", "b-1")
	b.drain(1)
	get(outbox.SendUpdate(b.ctx, b.Store, func(e contest.Event) error {
		equal(t, headline(e), "a-1 accepted")
		wantLines(t, b.report(nil), "b-1 accepted", "b-1 progress", "b-1 graded")
		equal(t, len(b.news()), 6)
		return nil
	}))(t)
	wantLines(t, b.report(nil), "a-1 progress", "a-1 graded")
}
