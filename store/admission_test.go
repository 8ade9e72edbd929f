package store

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/refuse"
)

// readThen calls last when its text has been read.
type readThen struct {
	io.Reader
	last func()
}

func (r readThen) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		r.last()
	}
	return n, err
}

func (b *bed) archives() []string {
	b.t.Helper()
	return get(values[string](b.ctx, b.pool, `SELECT DISTINCT archive FROM archive_chunks ORDER BY 1`))(b.t)
}

func TestUnsealingWhileAnArchiveIsStoredRefusesItWhateverTheServersIsolation(t *testing.T) {
	b := newBed(t)
	b.sql(`ALTER DATABASE ` + b.pool.Config().ConnConfig.Database + ` SET default_transaction_isolation = 'repeatable read'`)
	b.pool.Reset()
	// By its end the first chunk is stored, so the transaction has begun to read.
	archive := readThen{strings.NewReader(strings.Repeat("x", chunkSize+1)), func() { must(t, b.Unseal(b.ctx, admin, "main")) }}
	wantError(t, b.AcceptWithArchive(b.ctx, b.submission("main", "a-1"), archive, 0, nil), refuse.ErrClosed)
	wantLines(t, b.archives())
}

func TestLateArchiveIsRefusedOnceAnotherRoundHasUnsealedItsMLPs(t *testing.T) {
	b := newBed(t)
	b.addRound("twin", 3, 2, 1)
	must(t, b.CloseRound(b.ctx, admin, "main", new(time.Now().Add(-time.Minute))))
	must(t, b.Unseal(b.ctx, admin, "small")) // which seals nothing
	b.submit("main", "a-1")
	must(t, b.Unseal(b.ctx, admin, "twin"))
	wantError(t, b.Accept(b.ctx, b.submission("main", "a-2"), 0, nil), refuse.ErrClosed)
}

func TestNewSubmissionJoinsNoRescoreIntoAnUnsealedRound(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	id := b.rescore("small", "main", Selection{})
	must(t, b.Unseal(b.ctx, admin, "main"))
	b.submit("small", "a-2")
	equal(t, get(b.Rescore(b.ctx, id))(t).Total, 1)
}

func (b *bed) oversize(c Claim) {
	b.t.Helper()
	must(b.t, b.RecordFault(b.ctx, c.Lease, Fault{Cause: "host_too_small", Max: maxFaults, Oversized: true}))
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

	another := func() error { return errOf(b.Admit(b.ctx, b.submission("main", "a-9"), 0)) }
	wantError(t, another(), refuse.ErrQuota)
	b.submit("small", "b-2")
	b.sql(`UPDATE shards SET oversized_at = oversized_at - interval '24 hours'`)
	must(t, another())
	b.sql(`UPDATE shards SET oversized_at = oversized_at + interval '24 hours'`)

	// On a larger host, nothing is lost.
	get(b.Retry(b.ctx, admin, ""))(t)
	must(t, another())
	equal(t, len(b.drain(1)), 6*3+1)
}

func TestOtherFaultsAndRescoresDoNotCountAsOversized(t *testing.T) {
	b := newBed(t)
	for _, id := range numbered("a", admission.MaxOversized) {
		b.submit("small", id)
		b.oversize(b.claim())
		get(b.Retry(b.ctx, admin, id))(t)
		b.park(b.claim())
	}
	b.rescore("small", "small", Selection{})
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
	must(t, b.HandBack(b.ctx, second.Lease))
	b.oversize(sealed)
	wantLines(t, b.drain(1), "a-1")
}
