package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"graderd/internal/contest"
	"graderd/internal/embedded"
	"graderd/sandbox"
)

// An owner is a process that starts containers. It has a folder, which it keeps locked while it
// lives; so whoever can take that lock may reap what it left.
type owner struct {
	dir  string
	lock *flock.Flock
	// Its work folder has a lock too, for the processes that share its cache but not its run folder.
	workLock *flock.Flock
}

// folderLock locks a folder that exists, and makes none.
func folderLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// registry is held while an owner's folder exists unlocked for an innocent reason,
// and while a process joins or leaves the parent cgroup.
func registry(runDir string) *flock.Flock { return flock.New(filepath.Join(runDir, "owners.lock")) }

func newOwner(runDir, cacheDir string) (_ *owner, err error) {
	defer contest.Doing(&err, "make this process's folders")
	if err := os.MkdirAll(runDir, 0o755); err != nil {
		return nil, err
	}
	lock := registry(runDir)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	dir := filepath.Join(runDir, "graderd-"+rand.Text()[:8])
	o := &owner{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := os.Mkdir(o.dir, 0o700); err != nil {
		return nil, err
	}
	if err := o.lock.Lock(); err != nil {
		return nil, err
	}
	if err := os.Symlink(filepath.Join(cacheDir, "work", o.name()), filepath.Join(o.dir, "work")); err != nil {
		return o, err
	}
	return o, errors.Join(o.keepWorkDir(), os.Mkdir(o.memoryDir(), 0o755), mountMemory(o.memoryDir()))
}

// keepWorkDir makes the work folder if it is missing, and then removes those that nobody owns.
func (o *owner) keepWorkDir() error {
	work := o.workDir()
	if _, err := os.Stat(work); err == nil {
		return nil
	}
	parent := filepath.Dir(work)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return fmt.Errorf("make the work folder: %w", err)
	}
	making := folderLock(parent)
	if err := making.Lock(); err != nil {
		return err
	}
	defer making.Close()
	// A reboot empties the run folder, so work folders are also known by their name alone.
	others, _ := filepath.Glob(filepath.Join(parent, "graderd-*"))
	for _, dir := range others {
		lock := folderLock(dir)
		_, err := os.Stat(filepath.Join(filepath.Dir(o.dir), filepath.Base(dir)))
		if free, _ := lock.TryLock(); free && os.IsNotExist(err) {
			_ = os.RemoveAll(dir)
		}
		_ = lock.Close()
	}
	if o.workLock == nil {
		o.workLock = folderLock(work)
	}
	return errors.Join(o.workLock.Unlock(), os.Mkdir(work, 0o700), o.workLock.Lock())
}

func (o *owner) name() string { return filepath.Base(o.dir) }

func (o *owner) workDir() string {
	dir, _ := os.Readlink(filepath.Join(o.dir, "work")) // empty if it died before it had one
	return dir
}

func (o *owner) memoryDir() string { return filepath.Join(o.dir, "memory") }

func (o *owner) remove() (err error) {
	defer contest.Doing(&err, "remove the folders of %s", o.name())
	embedded.RemoveShims(o.dir)
	unmount(o.memoryDir())
	err = errors.Join(os.RemoveAll(o.workDir()), os.RemoveAll(o.dir), o.lock.Close())
	if o.workLock != nil {
		err = errors.Join(err, o.workLock.Close())
	}
	return err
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
		o := &owner{dir: dir, lock: flock.New(filepath.Join(dir, "lock"), flock.SetFlag(os.O_RDONLY))}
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
