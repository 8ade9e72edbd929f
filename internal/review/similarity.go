package review

import (
	"context"
	"io"
	"io/fs"
	"time"

	"graderd/examples"
	"graderd/internal/contest"
	"graderd/internal/similar"
	"graderd/internal/submission"
	"graderd/store"
)

// catchUp is how long an admin waits for sources that no serving host has read yet.
const catchUp = 20 * time.Second

// Fingerprint reads the sources that are new, until its time is over. It returns how many are still unread.
func Fingerprint(ctx context.Context, s *store.Store, atMost time.Duration) (unread int, err error) {
	sources, err := s.UnreadSources(ctx)
	unread = len(sources)
	for end := time.Now().Add(atMost); len(sources) > 0 && time.Now().Before(end); sources = sources[1:] {
		code, err := readCode(ctx, s, sources[0].Archive)
		if contest.IsLost(err) {
			continue // a lost archive holds up no other
		}
		if err != nil {
			return unread, err
		}
		if err := s.SetFingerprints(ctx, sources[0], code.Prints().Bytes(), code.Cut); err != nil {
			return unread, err
		}
		unread--
	}
	return unread, err
}

// readCode gives none for an invalid archive.
func readCode(ctx context.Context, s *store.Store, archive string) (similar.Code, error) {
	var files []similar.File
	err := s.ReadArchive(ctx, archive, func(content io.Reader) error {
		sources, err := submission.Sources(content)
		for _, source := range sources {
			files = append(files, similar.File(source))
		}
		if contest.IsRefusal(err) {
			_, err = io.Copy(io.Discard, content) // its end tells whether it was damaged here
		}
		return err
	})
	return similar.Read(files...), err
}

// UpdateMatches compares all sources, unless they are those of the last time. It returns how many it had to leave out as unread.
// Every submission can change what counts as common, so this is done when an admin looks, and not as each arrives.
func UpdateMatches(ctx context.Context, s *store.Store) (unread int, err error) {
	unread, err = Fingerprint(ctx, s, catchUp)
	if err != nil {
		return unread, err
	}
	select {
	case comparing <- struct{}{}:
		defer func() { <-comparing }()
	case <-ctx.Done():
		return unread, ctx.Err()
	}
	// Whatever changes meanwhile leaves another digest, and so is compared the next time.
	digests, err := s.ComparisonDigests(ctx)
	if err != nil || digests.Stored == digests.Present {
		return unread, err
	}
	comparison, err := compare(ctx, s.Queries, digests.Present)
	if err != nil {
		return unread, err
	}
	return unread, s.Change(ctx, "store the comparison of source", func(tx store.Tx) error { return tx.SetComparison(ctx, comparison) })
}

// comparing admits one caller at a time, since each holds all fingerprints in memory.
var comparing = make(chan struct{}, 1)

// compare runs in no transaction, which PostgreSQL would end for being idle so long.
func compare(ctx context.Context, q store.Queries, digest string) (c store.Comparison, err error) {
	var ids []string
	var entries []similar.Entry
	err = q.Fingerprints(ctx, func(id string, team int64, prints []byte) {
		ids, entries = append(ids, id), append(entries, similar.Entry{Team: team, Prints: similar.FromBytes(prints)})
	})
	if err != nil {
		return c, err
	}
	matches, common, err := similar.Compare(ctx, entries, starters())
	c = store.Comparison{Digest: digest, Common: common.Bytes()}
	for _, m := range matches {
		c.Matches = append(c.Matches, contest.Match{Submission: ids[m.Entry], Other: ids[m.Other], Overlap: m.Overlap})
	}
	return c, err
}

func starters() similar.Prints {
	var codes []similar.Code
	names, _ := fs.Glob(examples.Starters, "*/*.py") // the pattern is valid
	for _, name := range names {
		text, _ := examples.Starters.ReadFile(name) // it is embedded
		codes = append(codes, similar.Read(similar.File{Name: name, Text: string(text)}))
	}
	return similar.Public(codes...)
}

// matchFinding names the finding that a submission's source is like another's.
func matchFinding(m contest.MatchedCase) string { return string(Similar) + ":" + m.Other }

// matchedCases leaves a clearance only on the matches that it covers.
func matchedCases(ctx context.Context, s *store.Store, ids ...string) ([]contest.MatchedCase, error) {
	matches, err := s.MatchedCases(ctx, ids...)
	for i, m := range matches {
		if !m.Clearance.Clears(matchFinding(m)) {
			matches[i].Clearance = nil
		}
	}
	return matches, err
}
