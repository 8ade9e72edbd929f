// Package doctor finds out whether a host can grade, and names the fix if it cannot.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"graderd/internal/config"
	"graderd/internal/host"
	"graderd/sandbox"
)

// leastMemory is what the examples need. An entry that needs more than a host has is parked, not failed.
const leastMemory = 1 << 30

// A Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func (f Finding) orFix(fix string) Finding {
	if !f.OK {
		f.Fix = fix
	}
	return f
}

func finding(check, detail string, err error, fix string) Finding {
	if err != nil {
		return Finding{Check: check, Detail: err.Error(), Fix: fix}
	}
	return Finding{Check: check, OK: true, Detail: detail}
}

// Examine checks the host and then each guard. It leaves out the checks that a failed one makes pointless.
func Examine(ctx context.Context, c config.Config, log *zap.Logger) []Finding {
	findings := []Finding{finding("root", "running as root on Linux", host.RequireRoot(), "Run graderd as root on a Linux host.")}
	if !findings[0].OK {
		return findings
	}
	findings = append(findings, kernel(), cgroups())

	image, open := host.ImageOf(c), host.Open
	digest, _ := image.Digest() // Check covers it
	imageErr := image.Check()
	if imageErr != nil {
		open = host.OpenWithoutImage
	}
	h, err := open(ctx, c, log)
	var version string
	if err == nil {
		defer h.Close()
		version, err = h.Runtime.Version(ctx)
	}
	findings = append(findings, finding("containerd", "version "+version, err,
		"Install the containerd and runc packages (`make setup`), or correct the setting that is named."))
	findings = append(findings, runc(ctx, c),
		finding("image", fmt.Sprintf("sha256 %.12s", digest), imageErr, "Run `graderd image build`."),
		finding("disk", fmt.Sprintf("at least %d MiB free", c.Grading.MinFreeDiskMB), Disk(c),
			"Free some space, lower grading.cache_mb, or move cache_dir and state_dir."))
	if err != nil {
		return findings
	}
	memory := h.Runtime.Memory()
	findings = append(findings, Finding{
		Check: "memory", OK: memory >= leastMemory,
		Detail: fmt.Sprintf("%s for the workers on %d cores", humanize.IBytes(uint64(memory)), len(h.Cores)),
	}.orFix("Workers need at least "+humanize.IBytes(leastMemory)+": add memory, or raise grading.memory_mb and restart the daemon, if one runs."))
	if imageErr != nil {
		return findings
	}

	guards, err := proveGuards(ctx, h, officially(canaryVersion))
	if err != nil {
		guards = append(guards, finding("workers", "", err, "Mend what failed above. If nothing did: "+fixRuntime))
	}
	return append(findings, guards...)
}

func kernel() Finding {
	var name unix.Utsname
	err := unix.Uname(&name)
	release := unix.ByteSliceToString(name.Release[:])
	// proc's subset option came in 5.8, and cgroup v2's memory.peak in 5.19.
	least := []int{5, 8}
	if sandbox.CgroupV2() {
		least = []int{5, 19}
	}
	version := make([]int, 2)
	_, _ = fmt.Sscanf(release, "%d.%d", &version[0], &version[1]) // unreadable is too old
	if err == nil && slices.Compare(version, least) < 0 {
		err = fmt.Errorf("the kernel is %s", release)
	}
	return finding("kernel", "Linux "+release, err, fmt.Sprintf("Boot Linux %d.%d or later.", least[0], least[1]))
}

// runc reports on the one that a private containerd finds. An outside containerd has a PATH of its own.
func runc(ctx context.Context, c config.Config) Finding {
	if c.Containerd.Address != "" {
		return Finding{Check: "runc", OK: true, Detail: "whichever the outside containerd runs"}
	}
	output, err := exec.CommandContext(ctx, "runc", "--version").Output()
	version, _, _ := strings.Cut(string(output), "\n")
	if err == nil && !strings.Contains(string(output), "libseccomp") {
		err = fmt.Errorf("%s does not name libseccomp", version)
	}
	return finding("runc", strings.TrimPrefix(version, "runc "), err, "Install the runc package, in version 1.1 or later (`make setup`).")
}

func cgroups() Finding {
	detail := "v1"
	if sandbox.CgroupV2() {
		detail = "v2"
	}
	return finding("cgroups", detail, sandbox.CheckControllers(), fixCgroups)
}

// Disk fails if the cache or the state has less free space than grading.min_free_disk_mb.
func Disk(c config.Config) error {
	for _, dir := range []string{c.CacheDir, c.StateDir} {
		var stat unix.Statfs_t
		err := unix.Statfs(dir, &stat)
		if dir == c.StateDir && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		for parent := dir; errors.Is(err, fs.ErrNotExist); { // the cache is made on first use
			parent = filepath.Dir(parent)
			err = unix.Statfs(parent, &stat)
		}
		if err != nil {
			return fmt.Errorf("read the free space of %s: %w", dir, err)
		}
		if free := int64(stat.Bavail * uint64(stat.Bsize) >> 20); free < c.Grading.MinFreeDiskMB {
			return fmt.Errorf("%s has %d MiB free, and grading.min_free_disk_mb is %d", dir, free, c.Grading.MinFreeDiskMB)
		}
	}
	return nil
}
