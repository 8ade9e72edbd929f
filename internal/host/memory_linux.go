package host

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// mountMemory mounts a ramfs. Unlike a tmpfs it is never swapped out, and tells nobody how full it is.
func mountMemory(dir string) error {
	if err := unix.Mount("graderd", dir, "ramfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return fmt.Errorf("mount a ramfs at %s: %w", dir, err)
	}
	return nil
}

// unmount fails only where nothing is mounted.
func unmount(dir string) { _ = unix.Unmount(dir, unix.MNT_DETACH) }
