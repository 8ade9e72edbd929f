package host

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"graderd/internal/embedded"
	"graderd/sandbox"
)

// An owner is a process that starts containers. It has a folder, which it keeps locked while it
// lives; so whoever can take that lock may reap what it left.
type owner struct {
	dir  string
	lock *flock.Flock
}

func ownerAt(dir string) *owner { return &owner{dir, flock.New(filepath.Join(dir, "lock"))} }

// registry is held while an owner's folder exists unlocked for an innocent reason.
func registry(runDir string) *flock.Flock { return flock.New(filepath.Join(runDir, "owners.lock")) }

func newOwner(runDir, cacheDir string) (*owner, error) {
	if err := os.MkdirAll(runDir, 0o755); err != nil {
		return nil, err
	}
	lock := registry(runDir)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	o := ownerAt(filepath.Join(runDir, "graderd-"+rand.Text()[:8]))
	if err := os.Mkdir(o.dir, 0o700); err != nil {
		return nil, err
	}
	if err := o.lock.Lock(); err != nil {
		return nil, err
	}
	// A reboot empties the run folder, so work folders are also known by their name alone.
	stale, _ := filepath.Glob(filepath.Join(cacheDir, "work", "graderd-*"))
	for _, dir := range stale {
		if _, err := os.Stat(filepath.Join(runDir, filepath.Base(dir))); os.IsNotExist(err) {
			_ = os.RemoveAll(dir)
		}
	}
	work := filepath.Join(cacheDir, "work", o.name())
	return o, errors.Join(os.Symlink(work, filepath.Join(o.dir, "work")), os.MkdirAll(filepath.Dir(work), 0o755), os.Mkdir(work, 0o700))
}

func (o *owner) name() string { return filepath.Base(o.dir) }

func (o *owner) workDir() string {
	dir, _ := os.Readlink(filepath.Join(o.dir, "work")) // empty if it died before it had one
	return dir
}

func (o *owner) remove() error {
	embedded.RemoveShims(o.dir)
	return errors.Join(os.RemoveAll(o.workDir()), os.RemoveAll(o.dir), o.lock.Close())
}

func reapDeadOwners(ctx context.Context, runDir string, runtime *sandbox.Runtime) error {
	lock := registry(runDir)
	if err := lock.Lock(); err != nil {
		return err
	}
	var dead []*owner
	dirs, _ := filepath.Glob(filepath.Join(runDir, "graderd-*"))
	for _, dir := range dirs {
		// Opening without O_CREATE does not disturb a folder that its owner is removing.
		o := &owner{dir, flock.New(filepath.Join(dir, "lock"), flock.SetFlag(os.O_RDONLY))}
		if free, _ := o.lock.TryLock(); free {
			dead = append(dead, o)
		}
	}
	err := lock.Close()
	for _, o := range dead {
		if reapErr := runtime.Reap(ctx, o.name()); reapErr != nil {
			err = errors.Join(err, reapErr, o.lock.Close())
		} else {
			err = errors.Join(err, o.remove())
		}
	}
	return err
}
