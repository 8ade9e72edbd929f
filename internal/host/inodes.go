package host

// Two of the kernel's counters of inode numbers serve all containers, so a sealed worker could move one by a secret
// amount for the next public worker to read. They cannot be set, only moved on. So we note where they stand before
// the first sealed worker, and before the next public one we pad their movement to a round amount.
//
// The note is a file in run_dir, used under cores.lock: of all takers in all processes, one pads and the rest wait.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"go.uber.org/zap"

	"graderd/internal/contest"
)

const (
	// inodeBatch is how many numbers a core takes from a counter at a time.
	inodeBatch = 1024
	// suspectMovement is what thousands of honest workers use.
	suspectMovement = 1 << 20
	// mostPadding bounds the wait. Without it, daemons with run folders of their own could double each other's padding for ever.
	mostPadding = 1 << 24
)

// An inodeCounter is known by its low 32 bits, so that differences are right when it wraps.
type inodeCounter struct {
	name  string
	next  func() (uint32, error) // uses up one number of the present core's batch
	first uint32                 // a batch's first number, modulo inodeBatch
	least uint32                 // movement; above that of a turn of honest sealed workers
}

var inodeCounters = [...]inodeCounter{
	{name: "pipes", next: pipeInode, first: 1, least: 1 << 14},            // get_next_ino in fs/inode.c
	{name: "shared mappings", next: memfdInode, first: 0, least: 1 << 13}, // shmem_reserve_inode in mm/shmem.c
}

// inodeMarks is where each counter stood.
type inodeMarks [len(inodeCounters)]uint32

// marksPath names the boot, because the counters start anew with it.
func (h *Host) marksPath() (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	return filepath.Join(h.config.RunDir, fmt.Sprintf("inodes-%s.json", strings.TrimSpace(string(boot)))), nil
}

// markInodes notes where the counters stand, unless an earlier sealed worker's note is still there.
func (h *Host) markInodes(ctx context.Context) (err error) {
	defer contest.Doing(&err, "note the counters of inode numbers")
	path, err := h.marksPath()
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var marks inodeMarks
	for i, counter := range inodeCounters {
		err := onCore(h.Cores[0], func() (err error) {
			marks[i], err = counter.freshBatch(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
	saved, _ := json.Marshal(marks) // integers always encode
	// Half a note would keep every public worker from starting.
	return renameio.WriteFile(path, saved, 0o600, renameio.WithTempDir(h.config.RunDir))
}

// padInodes hides how far the counters have moved since markInodes. If it is stopped, the note stays for the next call.
func (h *Host) padInodes(ctx context.Context) (err error) {
	defer contest.Doing(&err, "pad the counters of inode numbers")
	path, err := h.marksPath()
	if err != nil {
		return err
	}
	saved, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var marks inodeMarks
	if err := json.Unmarshal(saved, &marks); err != nil {
		return fmt.Errorf("%s is damaged; remove it: %w", path, err)
	}
	// Not only h.Cores: graderd and containerd make a worker's files and pipes on any core.
	cores, err := allowedCores()
	if err != nil {
		return err
	}
	for i, counter := range inodeCounters {
		if err := onCore(h.Cores[0], func() error { return counter.pad(ctx, marks[i], h.log) }); err != nil {
			return err
		}
		for _, core := range cores {
			if err := onCore(core, func() error { return counter.leaveBatch(ctx) }); err != nil {
				return err
			}
		}
	}
	return os.Remove(path)
}

// paddingFor rounds a movement up to c.least, to a power of two, or to a multiple of mostPadding, and returns the difference.
func (c inodeCounter) paddingFor(moved uint32) uint32 {
	switch {
	case moved <= c.least:
		return c.least - moved
	case moved <= mostPadding:
		return 1<<bits.Len32(moved-1) - moved
	default:
		return (mostPadding - moved%mostPadding) % mostPadding
	}
}

// pad moves the counter to a round distance from mark. Like the methods below, it must stay on one core.
func (c inodeCounter) pad(ctx context.Context, mark uint32, log *zap.Logger) error {
	start, err := c.freshBatch(ctx)
	if err != nil {
		return err
	}
	moved := start - mark
	if moved > suspectMovement {
		log.Warn("a counter of inode numbers moved far more than honest sealed workers move it; unless other programs did that, an entry is trying to leak sealed MLPs",
			zap.String("counter", c.name), zap.Uint32("moved", moved))
	}
	padding := c.paddingFor(moved)
	for now := start; now-start < padding; {
		now, err = c.freshBatch(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveBatch puts the core at a random place in a new batch. Its old batch would tell where the counter was.
func (c inodeCounter) leaveBatch(ctx context.Context) error {
	if _, err := c.freshBatch(ctx); err != nil {
		return err
	}
	for range rand.N(inodeBatch) {
		if _, err := c.next(); err != nil {
			return err
		}
	}
	return nil
}

// freshBatch uses up the core's batch and returns the first number of its next, which is where the counter stands.
func (c inodeCounter) freshBatch(ctx context.Context) (uint32, error) {
	for ctx.Err() == nil {
		number, err := c.next()
		if err != nil {
			return 0, err
		}
		if number%inodeBatch == c.first {
			return number, nil
		}
	}
	return 0, ctx.Err()
}
