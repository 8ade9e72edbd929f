package intake

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/submission"
	"graderd/store"
)

// Import checks every row against its archive and the database, and only then takes the new ones in.
// It returns how many those were. After an interruption, the same call does the rest.
func (in Intake) Import(ctx context.Context, act store.Act, round string, rows []Past, progress func()) (added int, err error) {
	if _, err := in.Store.Round(ctx, round); err != nil {
		return 0, err
	}
	var (
		wrong problems
		all   []contest.Submission
		fresh []Past
	)
	for _, row := range rows {
		var isNew bool
		if row.Archive, err = hashArchive(row.Path); err == nil {
			if isNew, err = in.Admit(ctx, row.Submission); err != nil && !contest.IsRefusal(err) {
				return 0, err
			}
		}
		wrong.add(row.Line, err)
		if all = append(all, row.Submission); isNew {
			fresh = append(fresh, row)
		} else {
			progress()
		}
	}
	if err := wrong.refusal(); err != nil {
		return 0, err
	}
	if err := NoteImport(ctx, in.Store, act, round, all); err != nil {
		return 0, err
	}
	for _, row := range fresh {
		if err := in.TakeFrom(ctx, row.Submission, packed(row.Path)); err != nil {
			return added, fmt.Errorf("line %d: %w", row.Line, err)
		}
		added++
		progress()
	}
	return added, nil
}

// NoteImport audits an import, whose submissions are accepted one by one. Those that exist already take any official score that it gives.
func NoteImport(ctx context.Context, s *store.Store, act store.Act, round string, submissions []contest.Submission) error {
	scores := map[string]float64{}
	for _, sub := range submissions {
		if sub.OfficialScore != nil {
			scores[sub.ID] = *sub.OfficialScore
		}
	}
	return s.Change(ctx, fmt.Sprintf("note an import into round %q", round), func(tx store.Tx) error {
		if err := tx.SetOfficialScores(ctx, scores); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "import", english.Plural(len(submissions), "submission", "")+" into "+round)
	})
}

// CheckArchives refuses the rows whose archives cannot be read.
func CheckArchives(rows []Past) error {
	var wrong problems
	for _, row := range rows {
		_, err := hashArchive(row.Path)
		wrong.add(row.Line, err)
	}
	return wrong.refusal()
}

func hashArchive(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("there is no archive %s; its path starts from the folder of the CSV file", path)
	}
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is neither a file nor a folder", path)
	}
	hash := sha256.New()
	err = submission.Pack(path, hash)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func packed(path string) Source {
	return func(use func(io.Reader) error) error {
		reader, writer := io.Pipe()
		defer reader.Close()
		go func() { writer.CloseWithError(submission.Pack(path, writer)) }()
		return use(reader)
	}
}
