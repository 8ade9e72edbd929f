package intake

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/standing"
	"graderd/internal/submission"
	"graderd/store"
)

// An Imported is what became of one row.
type Imported struct {
	New    bool     `json:"new" doc:"the round did not have this id"`
	Mended []string `json:"mended,omitempty" doc:"the columns in which the stored submission differed, and now agrees"`
}

// CheckImport checks every row against its archive and the database, and changes nothing. It gives each row its archive's hash.
func (in Intake) CheckImport(ctx context.Context, name string, rows []Past) error {
	round, err := in.Store.Round(ctx, name)
	if err != nil {
		return err
	}
	var wrong input.Problems
	chosen := map[string][]string{}
	for i := range rows {
		row := &rows[i]
		if row.Archive, err = hashArchive(row.Path); err != nil {
			wrong.Add(row.Line, err)
			continue
		}
		a, err := in.admit(ctx, in.Store.Queries, row.Submission)
		if err != nil && !contest.IsRefusal(err) {
			return err
		}
		if err == nil && isSet(row.Marks.Nominated) {
			chosen[a.participant] = append(chosen[a.participant], row.ID)
			err = standing.CheckImportedChoices(round, a.participant, chosen[a.participant])
		}
		wrong.Add(row.Line, err)
	}
	return wrong.Refusal("nothing was imported")
}

// Import takes one row in, or makes the submission that is there agree with it. Doing it again does no more.
// If the row gives its archive's hash, the archive is read only if it is new.
func (in Intake) Import(ctx context.Context, act store.Act, row contest.Submission, archive Source) (done Imported, err error) {
	before, err := in.Store.OwnGrading(ctx, row.ID)
	done.New = errors.Is(err, contest.ErrNotFound)
	if err != nil && !done.New {
		return done, err
	}
	if err := in.TakeFrom(ctx, row, archive); err != nil || done.New {
		return done, err
	}
	err = in.Store.Change(ctx, fmt.Sprintf("mend submission %q", row.ID), func(tx store.Tx) error {
		if err := standing.Mend(ctx, tx, row); err != nil {
			return err
		}
		after, err := tx.OwnGrading(ctx, row.ID)
		if err != nil {
			return err
		}
		row.Participant = after.Submission.Participant
		_, done.Mended = standing.Mended(before.Submission, row)
		if after.Submission.Archive != before.Submission.Archive {
			done.Mended = append(done.Mended, "archive")
		}
		if len(done.Mended) == 0 {
			return nil
		}
		return tx.Audit(ctx, act.Changing("%s", strings.Join(done.Mended, ", ")), "mend", row.ID)
	})
	return done, err
}

// NoteImport audits an import, whose rows are taken one by one.
func NoteImport(ctx context.Context, s *store.Store, act store.Act, round string, rows int) error {
	return s.Change(ctx, fmt.Sprintf("note an import into round %q", round), func(tx store.Tx) error {
		return tx.Audit(ctx, act, "import", english.Plural(rows, "submission", "")+" into "+round)
	})
}

// CheckArchives refuses the rows whose archives cannot be read.
func CheckArchives(rows []Past) error {
	var wrong input.Problems
	for _, row := range rows {
		_, err := hashArchive(row.Path)
		wrong.Add(row.Line, err)
	}
	return wrong.Refusal("nothing was imported")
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

// Packed reads the row's archive, or makes one of its folder.
func (p Past) Packed() Source {
	return func(use func(io.Reader) error) error {
		reader, writer := io.Pipe()
		defer reader.Close()
		go func() { writer.CloseWithError(submission.Pack(p.Path, writer)) }()
		return use(reader)
	}
}
