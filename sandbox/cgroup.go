package sandbox

// runc makes each container's cgroup. This file makes their common parent, and finds the control files of both.
// Under cgroup v1 each controller has a tree of its own; under v2 there is one tree, with other file names.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"graderd/internal/contest"
)

const cgroupRoot = "/sys/fs/cgroup"

// CgroupV2 reports whether the host has the unified hierarchy.
func CgroupV2() bool { return unified() }

// CheckControllers names the first cgroup controller that containers need and the host lacks.
func CheckControllers() error {
	listed, _ := os.ReadFile(filepath.Join(cgroupRoot, "cgroup.controllers")) // only v2 has it
	needed := []string{"cpu", "cpuset", "memory", "pids"}
	if !unified() {
		needed = append(needed, "cpuacct")
	}
	for _, name := range needed {
		if !slices.Contains(strings.Fields(string(listed)), name) && unix.Access(filepath.Join(cgroupRoot, name, "tasks"), unix.W_OK) != nil {
			return fmt.Errorf("%s has no usable %s controller", cgroupRoot, name)
		}
	}
	return nil
}

// A cgroup is a path below the root of each hierarchy.
type cgroup string

// dir is the folder of a control file. Under v1, the file's prefix names its hierarchy.
func (g cgroup) dir(file string) string {
	if unified() {
		return filepath.Join(cgroupRoot, string(g))
	}
	controller, _, _ := strings.Cut(file, ".")
	return filepath.Join(cgroupRoot, controller, string(g))
}

func (g cgroup) write(file string, value any) error {
	if err := os.MkdirAll(g.dir(file), 0o755); err != nil {
		return err
	}
	return writeControl(g.dir(file), file, fmt.Sprint(value))
}

// LimitParent caps the memory of all containers together. It also gives them eight times
// the CPU weight of an ordinary service, so that the host's other work yields their cores.
func LimitParent(name string, memory int64) (err error) {
	defer contest.Doing(&err, "limit the cgroup %s", name)
	parent := cgroup("/" + name)
	if !unified() {
		return errors.Join(parent.write("memory.limit_in_bytes", memory), parent.write("cpu.shares", 8*1024))
	}
	if err := cgroup(filepath.Dir(string(parent))).write("cgroup.subtree_control", "+cpu +cpuset +memory +pids"); err != nil {
		return err
	}
	return errors.Join(parent.write("memory.max", memory), parent.write("cpu.weight", 8*100))
}

// parentLimit is the cap that LimitParent has last set, in any process.
func parentLimit(name string) (int64, error) {
	file := "memory.limit_in_bytes"
	if unified() {
		file = "memory.max"
	}
	limit, err := readControl(cgroup("/"+name).dir(file), file, "")
	if err != nil {
		return 0, fmt.Errorf("read the limit of the cgroup %s: %w", name, err)
	}
	return int64(min(limit, math.MaxInt64)), nil
}

// ownLeaf is where a service's own processes go under v2, in which a cgroup that divides its resources can have none.
const ownLeaf = "daemon"

// Delegated returns the cgroup that a service manager has handed to this process, ready to hold a parent cgroup.
// Call it before the process starts any other.
func Delegated() (string, error) {
	self, err := procfs.Self()
	if err != nil {
		return "", err
	}
	memberships, err := self.Cgroups()
	if err != nil {
		return "", fmt.Errorf("find this process's cgroup: %w", err)
	}
	i := slices.IndexFunc(memberships, func(m procfs.Cgroup) bool { return unified() || slices.Contains(m.Controllers, "memory") })
	if i < 0 {
		return "", errors.New("this process is in no memory cgroup")
	}
	own := memberships[i].Path
	if unified() {
		if err := cgroup(filepath.Join(own, ownLeaf)).write("cgroup.procs", os.Getpid()); err != nil {
			return "", fmt.Errorf("make room in the cgroup %s: %w", own, err)
		}
	}
	return strings.TrimPrefix(own, "/"), nil
}

// RemoveParent removes a parent cgroup. Call it only when no Runtime uses that cgroup.
func RemoveParent(name string) error {
	var err error
	for _, dir := range cgroupDirs(literal(name)) {
		err = errors.Join(err, removeCgroupDir(dir))
	}
	return err
}

// literal keeps a cgroup's name from being read as a pattern. systemd writes a hyphen in some as \x2d.
var literal = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace

// cgroupDirs finds the folders that match a pattern, in every hierarchy.
func cgroupDirs(pattern string) []string {
	if !unified() {
		pattern = filepath.Join("*", pattern)
	}
	dirs, _ := filepath.Glob(filepath.Join(cgroupRoot, pattern)) // fails only on a malformed pattern
	return dirs
}

// removeCgroups kills what runs in the containers' cgroups that match, and removes them.
func removeCgroups(ctx context.Context, pattern string) error {
	_, err := backoff.Retry(ctx, func() (_ any, err error) {
		for _, dir := range cgroupDirs(pattern) {
			pids, _ := members(dir) // none if it is gone
			for _, pid := range pids {
				if pid > 0 { // one of another PID namespace shows as 0
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
			}
			err = errors.Join(err, removeCgroupDir(dir))
		}
		return nil, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)))
	return err
}

func removeCgroupDir(dir string) error {
	if err := syscall.Rmdir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove the cgroup %s: %w", dir, err)
	}
	return nil
}
