package store_test

import (
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/shards"
)

// readThen calls last when the end of its text is first read.
type readThen struct {
	*strings.Reader
	last func()
}

func (r readThen) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.Reader.ReadAt(p, offset)
	if offset+int64(n) == r.Size() {
		r.last()
	}
	return n, err
}

func (b *bed) acceptThen(sub contest.Submission, archive string, last func()) error {
	return b.intake(0).Accept(b.ctx, sub, io.NewSectionReader(readThen{strings.NewReader(archive), sync.OnceFunc(last)}, 0, int64(len(archive))), nil)
}

func (b *bed) archives() []string {
	b.t.Helper()
	return get(values[string](b.ctx, b.Pool(), `SELECT DISTINCT archive FROM archive_chunks ORDER BY 1`))(b.t)
}

func TestUnsealingWhileAnArchiveIsStoredRefusesItWhateverTheServersIsolation(t *testing.T) {
	b := newBed(t)
	b.sql(`ALTER DATABASE ` + b.Pool().Config().ConnConfig.Database + ` SET default_transaction_isolation = 'repeatable read'`)
	b.Pool().Reset()
	// By its end the first chunk is stored, so the transaction has begun to read.
	wantError(t, b.acceptThen(b.submission("main", "a-1"), strings.Repeat("x", (1<<20)+1), func() { b.unseal("main") }), contest.ErrClosed)
	wantLines(t, b.archives())
}

func TestLateArchiveIsRefusedOnceAnotherRoundHasUnsealedItsMLPs(t *testing.T) {
	b := newBed(t)
	b.addRound("twin", 3, 2, 1)
	must(t, b.close("main", new(time.Now().Add(-time.Minute))))
	b.unseal("small") // which seals nothing
	b.submit("main", "a-1")
	b.unseal("twin")
	wantError(t, b.accept(b.submission("main", "a-2"), 0, nil), contest.ErrClosed)
}

func TestNewSubmissionJoinsNoRescoreIntoAnUnsealedRound(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.unseal("main")
	id := b.rescore("small", "main", contest.Selection{})
	b.submit("small", "a-2")
	equal(t, get(b.Rescore(b.ctx, id))(t).Total, 1)
}

func (b *bed) oversize(c shards.Job) {
	b.t.Helper()
	must(b.t, shards.RecordFault(b.ctx, b.Store, c.Lease, shards.Fault{Cause: "host_too_small", Max: maxFaults, Oversized: true}))
}

func TestOversizedEntriesAreBoundedForEachParticipant(t *testing.T) {
	b := newBed(t)
	b.submit("main", numbered("a", 6)...)
	b.submit("small", "b-1")
	trials := 0
	for len(b.offer()) > 0 {
		if c := b.claim(); c.Grading.Submission.ID == "b-1" {
			b.finish(c, 1)
		} else {
			b.oversize(c)
			trials++
		}
	}
	equal(t, []int{trials, get(b.Load(b.ctx))(t).ParkedGradings}, []int{admission.MaxOversized, 6})
	equal(t, b.state("b-1"), contest.Graded)

	another := func() error { return errOf(b.admit(b.submission("main", "a-9"), 0)) }
	wantError(t, another(), contest.ErrQuota)
	b.submit("small", "b-2")
	b.sql(`UPDATE shards SET oversized_at = oversized_at - interval '24 hours'`)
	must(t, another())
	b.sql(`UPDATE shards SET oversized_at = oversized_at + interval '24 hours'`)

	// On a larger host, nothing is lost.
	get(shards.Retry(b.ctx, b.Store, admin, ""))(t)
	must(t, another())
	equal(t, len(b.drain(1)), 6*3+1)
}

func TestOtherFaultsAndRescoresDoNotCountAsOversized(t *testing.T) {
	b := newBed(t)
	for _, id := range numbered("a", admission.MaxOversized) {
		b.submit("small", id)
		b.oversize(b.claim())
		get(shards.Retry(b.ctx, b.Store, admin, id))(t)
		b.park(b.claim())
	}
	b.rescore("small", "small", contest.Selection{})
	for range admission.MaxOversized {
		b.oversize(b.claim())
	}
	b.submit("small", "a-9")
}

func TestOversizedSealedShardStopsNoPublicOne(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	first, second, sealed := b.claim(), b.claim(), b.claim()
	b.finish(first, 1)
	must(t, shards.HandBack(b.ctx, b.Store, second.Lease))
	b.oversize(sealed)
	wantLines(t, b.drain(1), "a-1")
}
