// Package host shares one machine's cores, memory and containerd between graderd's processes.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/procfs"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/embedded"
	"graderd/internal/filecache"
	"graderd/metering"
	"graderd/sandbox"
)

// A Host is this process's share of the machine.
type Host struct {
	*metering.Environment // of all workers but the sealed ones

	Runtime *sandbox.Runtime
	Image   sandbox.Image // this process's checked copy, in memory
	Cores   []int
	Memory  int64  // bytes, for all workers together
	WorkDir string // this process's own, on the cache's file system
	// MemoryDir is this process's own too. What workers read goes here: it shows them nothing of the host's disk.
	MemoryDir string
	Files     filecache.Checker
	// SampleInterval, if set, is for its workers' samplers. An emulated machine cannot keep up with the usual one.
	SampleInterval time.Duration

	sealed func() (*metering.Environment, error)

	config     config.Config
	owner      *owner
	containerd *embedded.Containerd
	cgroupUse  *flock.Flock

	calibrating  sync.Mutex
	calibrations map[string]contest.Calibration
}

// RequireRoot says what is missing on a machine that cannot have a sandbox.
func RequireRoot() error {
	if runtime.GOOS != "linux" {
		return errors.New("the sandbox needs Linux; from here, try an entry of your own with --no-sandbox, or use `graderd submit --url`")
	}
	if os.Geteuid() != 0 {
		return errors.New("the sandbox needs root, for containerd and cgroups; run this with sudo. To grade an entry of your own or bake without root, add --no-sandbox")
	}
	return nil
}

// Open connects to containerd, reaps what dead processes left, and loads the runtime image.
func Open(ctx context.Context, c config.Config, log *zap.Logger) (*Host, error) {
	return openWith(ctx, c, log, (*Host).loadImage)
}

// OpenWithoutImage is Open for a look at a host that can start no worker.
func OpenWithoutImage(ctx context.Context, c config.Config, log *zap.Logger) (*Host, error) {
	return openWith(ctx, c, log, func(*Host) error { return nil })
}

func openWith(ctx context.Context, c config.Config, log *zap.Logger, load func(*Host) error) (*Host, error) {
	if err := RequireRoot(); err != nil {
		return nil, err
	}
	h := &Host{config: c, Files: filecache.NewChecker(c.CacheDir), calibrations: map[string]contest.Calibration{}}
	err := h.claim()
	if err == nil {
		var both errgroup.Group
		both.Go(func() error { return h.connect(ctx, log) })
		both.Go(func() error { return load(h) })
		err = both.Wait()
	}
	if err == nil && h.Image != "" {
		h.Environment, err = h.environment(h.Image)
		h.sealed = h.sealedEnvironment()
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// claim takes this process's folders and its part in the parent cgroup.
func (h *Host) claim() (err error) {
	c := h.config
	if h.Cores, err = usableCores(c.Grading.Cores); err != nil {
		return err
	}
	if h.Memory, err = workersMemory(c.Grading.MemoryMB << 20); err != nil {
		return err
	}
	if h.owner, err = newOwner(c.RunDir, c.CacheDir); err != nil {
		return err
	}
	h.WorkDir, h.MemoryDir = h.owner.workDir(), h.owner.memoryDir()
	h.cgroupUse = flock.New(filepath.Join(c.RunDir, "cgroup-"+url.PathEscape(c.Grading.Cgroup)+".lock"))
	return h.cgroupUse.RLock()
}

func (h *Host) connect(ctx context.Context, log *zap.Logger) (err error) {
	c := h.config
	address := c.Containerd.Address
	if address == "" {
		if h.containerd, err = embedded.StartContainerd(h.owner.dir, log); err != nil {
			return err
		}
		address = h.containerd.Address
	}
	h.Runtime, err = sandbox.Connect(ctx, sandbox.Config{
		Address: address, Owner: h.owner.name(), Dir: h.MemoryDir, Cgroup: c.Grading.Cgroup, Memory: h.Memory,
	})
	if err != nil {
		if h.containerd != nil && ctx.Err() == nil {
			return h.containerd.Explain(err)
		}
		return err
	}
	if err := reapDeadOwners(ctx, c.RunDir, h.Runtime); err != nil {
		return fmt.Errorf("reap the containers of a process that died: %w", err)
	}
	return nil
}

// MendWorkDir makes the work folder again if it has been removed, as when the cache is emptied by hand.
func (h *Host) MendWorkDir() error { return h.owner.keepWorkDir() }

// workersMemory leaves room for the daemon, its services and the system.
func workersMemory(configured int64) (_ int64, err error) {
	defer contest.Doing(&err, "find the memory for workers")
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	info, err := proc.Meminfo()
	if err != nil {
		return 0, err
	}
	total := int64(*info.MemTotalBytes)
	return cmp.Or(configured, max(total/2, total-max(1<<30, total/10))), nil
}

// Close leaves nothing of this process behind. The last one to go takes the parent cgroup along.
func (h *Host) Close() (err error) {
	if h.Runtime != nil {
		err = h.Runtime.Close()
	}
	if h.containerd != nil {
		h.containerd.Stop()
	}
	if h.owner != nil && err == nil { // or else the next process reaps it
		err = h.owner.remove()
	}
	if h.cgroupUse != nil {
		_ = h.cgroupUse.Unlock()
		if last, _ := h.cgroupUse.TryLock(); last {
			_ = sandbox.RemoveParent(h.config.Grading.Cgroup) // busy if a dead process's containers remain
		}
		err = errors.Join(err, h.cgroupUse.Close())
	}
	return err
}
