package host

// A core belongs to whoever holds its lock file in run_dir. The kernel frees the locks of a process that dies,
// so the daemon and a one-off command can share a machine without knowing of each other.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/metering"
)

// A lock held by another process gives no signal when it is freed.
const lockPoll = 10 * time.Millisecond

func usableCores(configured []int) (_ []int, err error) {
	defer contest.Doing(&err, "find the usable cores")
	allowed, err := allowedCores()
	if err != nil {
		return nil, err
	}
	for _, core := range configured {
		if !slices.Contains(allowed, core) {
			return nil, contest.Refuse("grading.cores names core %d, but this process may use only %v", core, allowed)
		}
	}
	if len(configured) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(configured))), nil
	}
	return allowed, nil
}

// A Slot is cores that no other worker on the machine uses, of this process or another.
type Slot struct {
	*metering.Environment // in which to start its workers

	Cores      []int
	locks      []*flock.Flock
	submission string // its own copy, if it has one
}

// Release frees the cores.
func (s *Slot) Release() {
	_ = os.RemoveAll(s.submission) // at worst it goes with MemoryDir
	for _, lock := range s.locks {
		_ = lock.Close() // closing always unlocks
	}
	s.locks = nil
}

// TakeSlot waits for n free cores, on which to run code of our own.
func (h *Host) TakeSlot(ctx context.Context, n int) (*Slot, error) {
	return takeSlot(ctx, h.config.RunDir, h.Cores, n, h.Environment, admitAtOnce)
}

// TakeSlotForEntry waits for n free cores, on which to run an entry on public or on sealed MLPs.
// Neighbours can signal each other by timing, so it also waits until the machine runs none of the other kind.
func (h *Host) TakeSlotForEntry(ctx context.Context, n int, sealed bool) (slot *Slot, err error) {
	environment, ours, theirs := h.Environment, h.kindLock("public"), h.kindLock("sealed")
	hideInodes := h.padInodes
	if sealed {
		ours, theirs = theirs, ours
		hideInodes = h.markInodes
		if environment, err = h.sealed(); err != nil {
			return nil, err
		}
	}
	return takeSlot(ctx, h.config.RunDir, h.Cores, n, environment, func(slot *Slot) error {
		if h.config.Grading.MLPs != config.Mixed {
			if _, err := theirs.TryLockContext(ctx, lockPoll); err != nil {
				return err
			}
			defer theirs.Close()
		}
		if h.config.Grading.MLPs == config.Alternate {
			if err := hideInodes(ctx); err != nil {
				return err
			}
		}
		slot.locks = append(slot.locks, ours)
		return ours.RLock()
	})
}

// kindLock is shared by the slots that run one kind of MLP.
func (h *Host) kindLock(kind string) *flock.Flock {
	return flock.New(filepath.Join(h.config.RunDir, kind+".lock"))
}

func admitAtOnce(*Slot) error { return nil }

// takeSlot calls admit once it is this taker's turn, and then collects n of the cores. Their locks are in dir.
func takeSlot(ctx context.Context, dir string, cores []int, n int, environment *metering.Environment, admit func(*Slot) error) (_ *Slot, err error) {
	defer contest.Doing(&err, "wait for a slot")
	if n < 1 || n > len(cores) {
		return nil, contest.Refuse("%d cores are needed, but this host has %d for grading", n, len(cores))
	}
	// One taker collects at a time, so that two cannot each hold half, and a wide slot is not starved.
	turn := flock.New(filepath.Join(dir, "cores.lock"))
	if _, err := turn.TryLockContext(ctx, lockPoll); err != nil {
		return nil, err
	}
	defer turn.Close()
	slot := &Slot{Environment: environment}
	if err := admit(slot); err != nil {
		slot.Release()
		return nil, err
	}
	for {
		for _, core := range cores {
			lock := flock.New(filepath.Join(dir, fmt.Sprintf("core-%d.lock", core)))
			free, err := lock.TryLock()
			if err != nil {
				slot.Release()
				return nil, err
			}
			if free {
				slot.Cores, slot.locks = append(slot.Cores, core), append(slot.locks, lock)
			}
			if len(slot.Cores) == n {
				return slot, nil
			}
		}
		select {
		case <-ctx.Done():
			slot.Release()
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}
