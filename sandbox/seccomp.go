package sandbox

import (
	"slices"

	"github.com/containerd/containerd/v2/contrib/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

var (
	// These reach other processes, or show the host's state.
	neverAllowed = []string{"ptrace", "process_vm_readv", "process_vm_writev", "sysinfo", "socketcall", "socket"}
	makeTasks    = []string{"clone", "clone3", "fork", "vfork"}
	// Each of these can turn bytes that the program wrote into machine code.
	makeCode = []string{
		"mmap", "mmap2", "mprotect", "pkey_mprotect", "memfd_create", "memfd_secret",
		"shmget", "shmat", "personality", "execveat", "remap_file_pages",
	}
)

// seccomp narrows containerd's default allow list.
func (s Spec) seccomp(spec *specs.Spec) *specs.LinuxSeccomp {
	denied := slices.Clone(neverAllowed)
	rules := []specs.LinuxSyscall{allow("socket", specs.LinuxSeccompArg{Index: 0, Value: unix.AF_UNIX, Op: specs.OpEqualTo})}
	if s.Tasks == 1 {
		denied = append(denied, makeTasks...)
		// The pids limit's own error, so that a program sees one error whichever guard stops it.
		rules = append(rules, specs.LinuxSyscall{Names: makeTasks, Action: specs.ActErrno, ErrnoRet: new(uint(unix.EAGAIN))})
	}
	if !s.NativeCode {
		denied = append(denied, makeCode...)
		const protection, flags = 2, 3
		rules = append(rules,
			allow("mmap", without(protection, unix.PROT_EXEC)),
			allow("mprotect", without(protection, unix.PROT_EXEC)),
			// The image's libraries must load. Every other file is on a noexec mount.
			allow("mmap", without(protection, unix.PROT_WRITE), without(flags, unix.MAP_ANON)))
	}

	profile := seccomp.DefaultProfile(spec)
	profile.Architectures = nil // the native one only
	for _, rule := range profile.Syscalls {
		rule.Names = slices.DeleteFunc(slices.Clone(rule.Names), func(name string) bool { return slices.Contains(denied, name) })
		if len(rule.Names) > 0 {
			rules = append(rules, rule)
		}
	}
	profile.Syscalls = rules
	return profile
}

func allow(name string, conditions ...specs.LinuxSeccompArg) specs.LinuxSyscall {
	return specs.LinuxSyscall{Names: []string{name}, Action: specs.ActAllow, Args: conditions}
}

func without(argument uint, bit uint64) specs.LinuxSeccompArg {
	return specs.LinuxSeccompArg{Index: argument, Value: bit, ValueTwo: 0, Op: specs.OpMaskedEqual}
}
