package intake

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"graderd/internal/submission"
)

// A spooled file has no name, so that no crash can leave it behind.
type spooled struct {
	*os.File
	sha256 string
	size   int64
}

func (s spooled) content() *io.SectionReader { return io.NewSectionReader(s, 0, s.size) }

func (in Intake) spool(write func(io.Writer) error) (s spooled, err error) {
	if s.File, err = os.CreateTemp(in.TempDir, "intake-"); err != nil {
		return s, err
	}
	hash := sha256.New()
	if err = os.Remove(s.Name()); err == nil {
		err = write(io.MultiWriter(s.File, hash))
	}
	if err == nil {
		s.size, err = s.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		s.Close()
	}
	s.sha256 = hex.EncodeToString(hash.Sum(nil))
	return s, err
}

// copying stops one byte past the limit, which is enough to refuse.
func copying(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(r, submission.MaxArchiveBytes+1))
		return err
	}
}
