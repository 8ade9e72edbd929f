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
	WorkDir string // this process's own, on the cache's file system
	// MemoryDir is this process's own too. What workers read goes here: it shows them nothing of the host's disk.
	MemoryDir string
	Files     filecache.Checker
	// SampleInterval, if set, is for its workers' samplers. An emulated machine cannot keep up with the usual one.
	SampleInterval time.Duration

	sealed func() (*metering.Environment, error)

	config     config.Config
	log        *zap.Logger
	daemon     bool
	owner      *owner
	containerd *embedded.Containerd
	cgroupUse  *flock.Flock

	calibrating  sync.Mutex
	calibrations map[contest.Software]metering.Calibration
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
// If another process has the host open, the cap on the workers' memory stays as it is.
func Open(ctx context.Context, c config.Config, log *zap.Logger) (*Host, error) {
	return (&Host{config: c}).open(ctx, log, (*Host).loadImage)
}

// OpenForDaemon is Open, but its cap on the workers' memory replaces that of any other process.
func OpenForDaemon(ctx context.Context, c config.Config, log *zap.Logger) (*Host, error) {
	return (&Host{config: c, daemon: true}).open(ctx, log, (*Host).loadImage)
}

// OpenWithoutImage is Open for a look at a host that can start no worker.
func OpenWithoutImage(ctx context.Context, c config.Config, log *zap.Logger) (*Host, error) {
	return (&Host{config: c}).open(ctx, log, func(*Host) error { return nil })
}

func (h *Host) open(ctx context.Context, log *zap.Logger, load func(*Host) error) (*Host, error) {
	if err := RequireRoot(); err != nil {
		return nil, err
	}
	h.log = log
	h.Files = filecache.NewChecker(h.config.CacheDir)
	h.calibrations = map[contest.Software]metering.Calibration{}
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
	if h.owner, err = newOwner(c.RunDir, c.CacheDir); err != nil {
		return err
	}
	h.WorkDir, h.MemoryDir = h.owner.workDir(), h.owner.memoryDir()
	return h.joinCgroup()
}

// joinCgroup sets the parent cgroup's cap if this process is the daemon, or the only one to use it.
func (h *Host) joinCgroup() error {
	c := h.config
	memory, err := workersMemory(c.Grading.MemoryMB << 20)
	if err != nil {
		return err
	}
	turn := registry(c.RunDir)
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	h.cgroupUse = flock.New(filepath.Join(c.RunDir, "cgroup-"+url.PathEscape(c.Grading.Cgroup)+".lock"))
	alone, err := h.cgroupUse.TryLock()
	if err != nil {
		return err
	}
	if err := errors.Join(h.cgroupUse.Unlock(), h.cgroupUse.RLock()); err != nil {
		return err
	}
	if alone || h.daemon {
		return sandbox.LimitParent(c.Grading.Cgroup, memory)
	}
	return nil
}

// leaveCgroup removes the parent cgroup if no other process uses it.
func (h *Host) leaveCgroup() error {
	turn := registry(h.config.RunDir)
	if turn.Lock() != nil {
		return h.cgroupUse.Close() // the run folder is gone, and with it all knowledge of the others
	}
	defer turn.Close()
	_ = h.cgroupUse.Unlock()
	if last, _ := h.cgroupUse.TryLock(); last {
		_ = sandbox.RemoveParent(h.config.Grading.Cgroup) // busy if a dead process's containers remain
	}
	return h.cgroupUse.Close()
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
		Address: address, Owner: h.owner.name(), Dir: h.MemoryDir, Cgroup: c.Grading.Cgroup,
	})
	if err != nil {
		if h.containerd != nil && ctx.Err() == nil {
			return h.containerd.Explain(err)
		}
		return err
	}
	if applies := h.Runtime.Memory() >> 20; c.Grading.MemoryMB != 0 && c.Grading.MemoryMB != applies {
		log.Warn("another graderd process has set the cap on the workers' memory, so grading.memory_mb does not apply",
			zap.Int64("cap_mb", applies), zap.Int64("memory_mb", c.Grading.MemoryMB))
	}
	if err := reapDeadOwners(ctx, c.RunDir, h.Runtime); err != nil {
		return fmt.Errorf("reap the containers of a process that died: %w", err)
	}
	return nil
}

// RestoreWorkDir makes the work folder again if it has been removed, as when the cache is emptied by hand.
func (h *Host) RestoreWorkDir() error { return h.owner.keepWorkDir() }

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
		err = errors.Join(err, h.leaveCgroup())
	}
	return err
}
