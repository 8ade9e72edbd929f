package publish

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

const draftPrefix = ".publish-"

var draftName = regexp.MustCompile(`^\.publish-\d+$`)

// A Draft is a folder that is being filled. It is locked for as long as its process lives, which tells it from an abandoned one.
type Draft struct {
	Dir  string
	lock *os.File
}

// NewDraft makes a draft in a folder, and removes those that killed processes have left there.
func NewDraft(parent string) (*Draft, error) {
	entries, _ := os.ReadDir(parent) // a folder may be writable and yet not readable
	for _, entry := range entries {
		if draftName.MatchString(entry.Name()) && (entry.IsDir() || entry.Type().IsRegular()) {
			removeIfAbandoned(filepath.Join(parent, entry.Name()))
		}
	}
	for {
		dir, err := os.MkdirTemp(parent, draftPrefix)
		if err != nil {
			return nil, err
		}
		// Until it is locked, another process may take it for abandoned.
		lock, err := lockDraft(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return &Draft{Dir: dir, lock: lock}, nil
	}
}

func lockDraft(dir string) (*os.File, error) {
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) // where there are no locks, no draft is ever taken for abandoned
	if err := os.Chmod(dir, 0o755); err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

// removeIfAbandoned gives up quietly, since the draft may be another user's.
func removeIfAbandoned(path string) {
	lock, err := os.Open(path)
	if err != nil {
		return
	}
	defer lock.Close()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		_ = os.RemoveAll(path)
	}
}

// Close removes the draft, unless it has been renamed.
func (d *Draft) Close() error {
	return errors.Join(os.RemoveAll(d.Dir), d.lock.Close())
}
