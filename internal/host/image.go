package host

// Workers never run from the image in the cache. Each process unpacks a checked copy into memory that the kernel
// never evicts, so no damage on disk reaches a worker, and no worker can leave a message in what is cached.
// Sealed workers get a second copy, and so share no inode with public ones.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"graderd/internal/config"
	"graderd/metering"
	"graderd/sandbox"
)

// ImageOf is where the cache has the runtime image, or would have it.
func ImageOf(c config.Config) sandbox.Image {
	return sandbox.Image(filepath.Join(c.CacheDir, "images", metering.Recipe().ID()))
}

// EnsureImage has obtain build or fetch the runtime image, if the cache has none or a damaged one.
// It is told which of the two.
func EnsureImage(ctx context.Context, c config.Config, obtain func(image sandbox.Image, why error) error) error {
	image := ImageOf(c)
	if image.Check() == nil {
		return nil
	}
	parent := filepath.Dir(string(image))
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return fmt.Errorf("make the folder of images: %w", err)
	}
	lock := folderLock(parent)
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer lock.Close()
	why := image.Check() // whoever held the lock may have done the work
	if !errors.Is(why, fs.ErrNotExist) && !errors.Is(why, sandbox.ErrDamagedImage) {
		return why
	}
	if err := os.RemoveAll(string(image)); err != nil {
		return fmt.Errorf("remove the damaged image: %w", err)
	}
	return obtain(image, why)
}

func (h *Host) loadImage() (err error) {
	h.Image, err = ImageOf(h.config).Load(filepath.Join(h.MemoryDir, "public"))
	return err
}

// environment keeps the workers' own files beside their image.
func (h *Host) environment(image sandbox.Image) (*metering.Environment, error) {
	return metering.NewEnvironment(h.Runtime, image, string(image), h.WorkDir)
}

// sealedEnvironment returns a function that makes the sealed workers' copy when it is first needed.
func (h *Host) sealedEnvironment() func() (*metering.Environment, error) {
	var mu sync.Mutex
	var made *metering.Environment
	return func() (*metering.Environment, error) {
		mu.Lock()
		defer mu.Unlock()
		if made != nil {
			return made, nil
		}
		dir := filepath.Join(h.MemoryDir, "sealed")
		image, err := h.Image.Load(dir)
		if err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
		environment, err := h.environment(image)
		if err = errors.Join(err, os.Remove(image.Archive())); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
		made = environment
		return made, nil
	}
}
