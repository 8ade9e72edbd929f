package store_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/standing"
	"graderd/store"
)

var invalid = &contest.Failure{Reason: contest.InvalidSubmission, Message: "no manifest"}

func submissionOf(g contest.Grading) string { return g.Submission.ID }

func TestDuplicatesMakeOneSubmission(t *testing.T) {
	b := newBed(t)
	sub := b.submission("small", "a-1")
	equal(t, get(b.admit(sub, 1))(t), true)
	must(t, errors.Join(together(5, func(int) error { return b.accept(sub, 1, nil) })...))
	equal(t, get(b.admit(sub, 1))(t), false)
	wantLines(t, b.news(), "a-1 accepted")
	wantLines(t, b.drain(1), "a-1")

	must(t, b.accept(sub, 1, nil))
	wantLines(t, b.drain(1))
	got := b.record("a-1").Grading.Submission
	equal(t, len(got.LinkKey), 26)
	sub.LinkKey = got.LinkKey
	equal(t, got, sub)
}

func TestSameIDWithOtherContentIsRefused(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	for _, change := range []func(*contest.Submission){
		func(s *contest.Submission) { s.Archive = "other" },
		func(s *contest.Submission) { s.Participant = "team-b" },
		func(s *contest.Submission) { s.Round = "small" },
	} {
		sub := b.submission("main", "a-1")
		change(&sub)
		wantError(t, errOf(b.admit(sub, 0)), contest.ErrConflict)
		wantError(t, b.accept(sub, 0, nil), contest.ErrConflict)
	}
	wantError(t, b.accept(b.submission("absent", "a-2"), 0, nil), contest.ErrNotFound)
	wantLines(t, b.news(), "a-1 accepted")
}

func TestInvalidSubmissionFailsAtOnce(t *testing.T) {
	b := newBed(t)
	must(t, b.accept(b.submission("main", "a-1"), 0, invalid))
	wantLines(t, b.news(), "a-1 accepted", "a-1 failed")
	equal(t, b.record("a-1").Grading.Failure, invalid)
	wantLines(t, b.drain(1))
}

func TestQuotaHoldsUnderConcurrentSubmissions(t *testing.T) {
	b := newBed(t)
	subs := each(numbered("a", 8), func(id string) contest.Submission { return b.submission("main", id) })
	for _, err := range together(len(subs), func(i int) error { return b.accept(subs[i], 3, nil) }) {
		if err != nil {
			wantError(t, err, contest.ErrQuota)
		}
	}
	equal(t, len(b.news()), 3)
}

func TestQuotaIsOneParticipantsForOneUTCDay(t *testing.T) {
	b := newBed(t)
	accept := func(id string, at time.Time) error {
		sub := b.submission("small", id)
		sub.SubmittedAt = at.In(time.FixedZone("", 9*3600))
		return b.accept(sub, 1, nil)
	}
	midnight := noon.Add(12 * time.Hour)
	must(t, accept("a-1", midnight.Add(-24*time.Hour)))
	wantError(t, accept("a-2", midnight.Add(-time.Millisecond)), contest.ErrQuota)
	must(t, accept("b-1", noon))
	must(t, accept("a-2", midnight))
}

func TestOurFaultsAndRescoresUseNoQuota(t *testing.T) {
	b := newBed(t)
	accept := func(id string) error { return b.accept(b.submission("small", id), 2, nil) }
	must(t, accept("a-1"))
	b.park(b.claim())
	must(t, accept("a-2"))
	must(t, standing.Cancel(b.ctx, b.Store, admin, "a-2"))
	must(t, accept("a-3"))
	b.rescore("small", "main", contest.Selection{})
	must(t, accept("a-4"))
	wantError(t, accept("a-5"), contest.ErrQuota)
}

func TestSubmissionsAreListedLatestFirst(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1", "b-1", "a-2", "a-3")
	wantLines(t, each(get(b.Find(b.ctx, store.Filter{}, all))(t), submissionOf), "a-3", "a-2", "b-1", "a-1")
	wantLines(t, each(get(b.Find(b.ctx, store.Filter{Participant: "team-a"}, store.Page{Offset: 1, Limit: 2}))(t), submissionOf), "a-2", "a-1")
}

func TestRecordFindsOnlyTheSubmissionsOwnGradings(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1", "b-1")
	mine, theirs := b.record("a-1").Grading.ID, b.record("b-1").Grading.ID
	for _, l := range []store.Lookup{{Submission: "a-1", Round: "main"}, {Submission: "a-1", Grading: mine}} {
		equal(t, get(b.Record(b.ctx, l))(t).Grading.ID, mine)
	}
	for _, l := range []store.Lookup{{Submission: "absent"}, {Submission: "a-1", Round: "small"}, {Submission: "a-1", Grading: theirs}} {
		wantError(t, errOf(b.Record(b.ctx, l)), contest.ErrNotFound)
	}
}

func TestPlaceInTheQueueIsTheOrderOfGrading(t *testing.T) {
	b := newBed(t)
	ids := []string{"a-1", "a-2", "a-3", "b-1", "b-2", "c-1"}
	b.submit("small", ids...)
	places := make([]string, len(ids))
	for _, id := range ids {
		places[*b.record(id).Ahead] = id
	}
	wantLines(t, places, "c-1", "a-1", "b-1", "b-2", "a-2", "a-3")
	wantLines(t, b.drain(1), places...)
	equal(t, fmt.Sprint(b.record("a-1").Ahead), "<nil>")
}
