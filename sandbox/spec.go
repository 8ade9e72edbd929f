package sandbox

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
)

// ScratchDir is the one place where a container can keep files, apart from its writable Mounts.
const ScratchDir = "/scratch"

// protectedScore still has the kernel kill a container before most of the host's own processes.
const protectedScore = 100

// A Spec describes a container. Every container has a read-only root, no network and no capabilities.
type Spec struct {
	Image Image
	Args  []string
	Env   []string
	Dir   string
	UID   uint32 // not 0

	Cores   []int
	Memory  int64 // bytes, files in scratch included; there is no swap
	Scratch int64 // bytes
	Tasks   int64 // processes and threads; with 1, the calls that make more are denied too
	// NativeCode lets the program run machine code that is not in the image.
	NativeCode bool
	// Protected has the kernel kill other containers first, if all together run out of memory.
	Protected bool

	Mounts []Mount
	Hidden []string // files of the image that read as empty

	Stdin          io.Reader
	Stdout, Stderr io.Writer // must never block for long: that would hold up the container's removal
}

// A Mount shows a host folder inside the container. Its Target must exist in the image.
type Mount struct {
	Source, Target       string
	Writable, Executable bool
}

func (s Spec) oci(cgroupPath string) *specs.Spec {
	cores := make([]string, len(s.Cores))
	for i, core := range s.Cores {
		cores[i] = strconv.Itoa(core)
	}
	oomScore := 1000
	if s.Protected {
		oomScore = protectedScore
	}
	return &specs.Spec{
		Version:  specs.Version,
		Hostname: "graderd",
		Root:     &specs.Root{Path: s.Image.root(), Readonly: true},
		Mounts:   s.mounts(),
		Process: &specs.Process{
			Args: s.Args, Env: s.Env, Cwd: s.Dir,
			// A user other than root has no capabilities, and with no new privileges can gain none. An empty
			// list of them would say the same, but runc 1.3 then reads /proc/sys, which the container lacks.
			User:            specs.User{UID: s.UID, GID: s.UID},
			NoNewPrivileges: true,
			OOMScoreAdj:     &oomScore,
			Rlimits: []specs.POSIXRlimit{
				{Type: "RLIMIT_NOFILE", Soft: 1024, Hard: 1024},
				// A limit of 1 also stops dumps that the host pipes to a program; 0 does not.
				{Type: "RLIMIT_CORE", Soft: 1, Hard: 1},
			},
		},
		Linux: &specs.Linux{
			CgroupsPath: cgroupPath,
			MaskedPaths: s.Hidden,
			Seccomp:     s.seccomp(),
			Namespaces: []specs.LinuxNamespace{
				{Type: specs.PIDNamespace}, {Type: specs.IPCNamespace}, {Type: specs.UTSNamespace},
				{Type: specs.MountNamespace}, {Type: specs.NetworkNamespace},
			},
			Resources: &specs.LinuxResources{
				Devices: []specs.LinuxDeviceCgroup{{Allow: false, Access: "rwm"}},
				Memory:  &specs.LinuxMemory{Limit: &s.Memory, Swap: &s.Memory},
				CPU:     &specs.LinuxCPU{Cpus: strings.Join(cores, ",")},
				Pids:    &specs.LinuxPids{Limit: &s.Tasks},
			},
		},
	}
}

func (s Spec) mounts() []specs.Mount {
	tmpfs := func(target string, size int64) specs.Mount {
		options := []string{"nosuid", "nodev", "mode=1777", "nr_inodes=10000", fmt.Sprint("size=", size)}
		if !s.NativeCode {
			options = append(options, "noexec")
		}
		return specs.Mount{Destination: target, Type: "tmpfs", Source: "tmpfs", Options: options}
	}
	mounts := []specs.Mount{
		// Read-only stops writes to /proc/self/mem. The subset hides the host's load and memory,
		// through which containers could signal each other.
		{Destination: "/proc", Type: "proc", Source: "proc", Options: []string{"ro", "nosuid", "nodev", "noexec", "subset=pid"}},
		{Destination: "/dev", Type: "tmpfs", Source: "tmpfs", Options: []string{"nosuid", "noexec", "mode=755", "size=64k"}},
	}
	if s.Scratch > 0 {
		mounts = append(mounts, tmpfs(ScratchDir, s.Scratch))
	}
	if s.Scratch > 0 && s.Tasks > 1 {
		mounts = append(mounts, tmpfs("/dev/shm", s.Scratch)) // multiprocessing's locks
	}
	for _, m := range s.Mounts {
		options := []string{"bind", "nosuid", "nodev"}
		if !m.Writable {
			options = append(options, "ro")
		}
		if !m.Executable {
			options = append(options, "noexec")
		}
		mounts = append(mounts, specs.Mount{Destination: m.Target, Type: "bind", Source: m.Source, Options: options})
	}
	return mounts
}
