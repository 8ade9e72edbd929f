// Package host shares one machine's cores, memory and containerd between graderd's processes.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/gofrs/flock"
	"github.com/prometheus/procfs"
	"go.uber.org/zap"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/embedded"
	"graderd/metering"
	"graderd/sandbox"
)

// A Host is this process's share of the machine.
type Host struct {
	*metering.Environment
	Runtime *sandbox.Runtime
	Image   sandbox.Image
	Cores   []int
	Memory  int64  // bytes, for all workers together
	WorkDir string // this process's own, on the cache's file system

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
		return errors.New("the sandbox needs Linux; from here, use `graderd submit --url`")
	}
	if os.Geteuid() != 0 {
		return errors.New("the sandbox needs root, for containerd and cgroups; run this with sudo")
	}
	return nil
}

// ImageOf is where the runtime image is, or would be.
func ImageOf(c config.Config) sandbox.Image {
	return sandbox.Image(filepath.Join(c.CacheDir, "images", metering.Recipe().ID()))
}

// Open connects to containerd, and reaps what dead processes left. The image need not exist yet.
func Open(ctx context.Context, c config.Config, log *zap.Logger) (*Host, error) {
	if err := RequireRoot(); err != nil {
		return nil, err
	}
	h := &Host{config: c, Image: ImageOf(c), calibrations: map[string]contest.Calibration{}}
	if err := h.open(ctx, log); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *Host) open(ctx context.Context, log *zap.Logger) (err error) {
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
	h.WorkDir = h.owner.workDir()
	h.cgroupUse = flock.New(filepath.Join(c.RunDir, "cgroup-"+c.Grading.Cgroup+".lock"))
	if err := h.cgroupUse.RLock(); err != nil {
		return err
	}
	address := c.Containerd.Address
	if address == "" {
		if h.containerd, err = embedded.StartContainerd(h.owner.dir, log); err != nil {
			return err
		}
		address = h.containerd.Address
	}
	h.Runtime, err = sandbox.Connect(ctx, sandbox.Config{
		Address: address, Owner: h.owner.name(), Dir: h.owner.dir, Cgroup: c.Grading.Cgroup, Memory: h.Memory,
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
	h.Environment, err = metering.NewEnvironment(h.Runtime, h.Image, h.owner.dir, h.WorkDir)
	return err
}

// workersMemory leaves room for the daemon, its services and the system.
func workersMemory(configured int64) (int64, error) {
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
