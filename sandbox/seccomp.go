package sandbox

// The filter is a list of what is allowed. A call that takes a command, such as fcntl or ioctl, is allowed
// command by command. Nothing is listed through which one container could leave a mark for another.

import (
	"slices"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

// Linux's numbers, the same on amd64 and arm64. Package unix has others, or none, on the systems that only run the client.
const (
	futexPrivate  = 128
	newNamespaces = 0x7e020000 // the CLONE_NEW flags
	linuxEAGAIN   = 11
	linuxENOSYS   = 38
)

var (
	// F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC, and a pipe's size and a memfd's seals.
	fcntlCommands = []uint64{0, 1, 2, 3, 4, 1030, 1031, 1032, 1033, 1034}
	// F_SETLK, F_SETLKW, F_OFD_SETLK and F_OFD_SETLKW.
	lockCommands = []uint64{6, 7, 37, 38}
	// TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX and FIOCLEX.
	ioctlRequests = []uint64{0x5401, 0x5413, 0x541b, 0x5421, 0x5450, 0x5451}
	// From MADV_NORMAL to MADV_POPULATE_WRITE, those that concern the caller's own mappings alone.
	memoryAdvice = []uint64{0, 1, 2, 3, 4, 8, 10, 11, 14, 15, 16, 17, 18, 22, 23}
	// SO_REUSEADDR, SO_TYPE, SO_ERROR, SO_SNDBUF, SO_RCVBUF, SO_PEERCRED, SO_PROTOCOL and SO_DOMAIN. Others read the host's counters.
	socketOptions = []uint64{2, 3, 4, 7, 8, 17, 38, 39}
	// PR_SET_PDEATHSIG, PR_SET_NAME and PR_GET_NAME.
	processOptions = []uint64{1, 15, 16}
)

// seccomp refuses every call that it does not list, and all calls of other architectures.
func (s Spec) seccomp() *specs.LinuxSeccomp {
	return &specs.LinuxSeccomp{DefaultAction: specs.ActErrno, Syscalls: slices.Concat(
		[]specs.LinuxSyscall{
			allow(slices.Concat(fileCalls, streamCalls, memoryCalls, signalCalls, timeCalls, processCalls)...),
			when(allow("socket", "socketpair"), equal(0, unix.AF_UNIX)),
			// A lock is granted and not taken. Some inodes, such as a namespace's, are the same in all containers,
			// and a filter cannot tell their locks from those of a scratch file.
			answer(0, "flock"),
			// Advice on caching is taken and not followed, since containers share the image's pages.
			answer(0, "fadvise64"),
		},
		forEach(answer(0, "fcntl"), 1, lockCommands),
		forEach(allow("fcntl"), 1, fcntlCommands),
		forEach(allow("ioctl"), 1, ioctlRequests),
		forEach(allow("madvise"), 2, memoryAdvice),
		forEach(allow("getsockopt"), 2, socketOptions),
		forEach(allow("prctl"), 0, processOptions),
		s.taskRules(), s.codeRules(),
	)}
}

func (s Spec) taskRules() []specs.LinuxSyscall {
	if s.Tasks == 1 {
		return []specs.LinuxSyscall{
			// The pids limit's own error, so that a program sees one error whichever guard stops it.
			answer(linuxEAGAIN, "clone", "clone3", "fork", "vfork"),
			when(allow("futex"), masked(1, futexPrivate, futexPrivate)),
		}
	}
	return []specs.LinuxSyscall{
		allow("fork", "vfork", "futex"),
		when(allow("clone"), masked(0, newNamespaces, 0)),
		answer(linuxENOSYS, "clone3"), // a filter cannot read its flags, and the C library then uses clone
	}
}

func (s Spec) codeRules() []specs.LinuxSyscall {
	if s.NativeCode {
		return []specs.LinuxSyscall{allow(nativeCodeCalls...)}
	}
	const protection, flags = 2, 3
	return []specs.LinuxSyscall{
		when(allow("mmap", "mprotect"), masked(protection, unix.PROT_EXEC, 0)),
		// The image's libraries must load. Every other file is on a noexec mount.
		when(allow("mmap"), masked(protection, unix.PROT_WRITE, 0), masked(flags, unix.MAP_ANON, 0)),
	}
}

func allow(names ...string) specs.LinuxSyscall {
	return specs.LinuxSyscall{Names: names, Action: specs.ActAllow}
}

// answer makes calls return at once with an error number, or with success for 0.
func answer(errno uint, names ...string) specs.LinuxSyscall {
	return specs.LinuxSyscall{Names: names, Action: specs.ActErrno, ErrnoRet: &errno}
}

func when(rule specs.LinuxSyscall, conditions ...specs.LinuxSeccompArg) specs.LinuxSyscall {
	rule.Args = conditions
	return rule
}

// forEach applies a rule where an argument has one of the values.
func forEach(rule specs.LinuxSyscall, argument uint, values []uint64) (rules []specs.LinuxSyscall) {
	for _, value := range values {
		rules = append(rules, when(rule, equal(argument, value)))
	}
	return rules
}

func equal(argument uint, value uint64) specs.LinuxSeccompArg {
	return specs.LinuxSeccompArg{Index: argument, Value: value, Op: specs.OpEqualTo}
}

func masked(argument uint, mask, value uint64) specs.LinuxSeccompArg {
	return specs.LinuxSeccompArg{Index: argument, Value: mask, ValueTwo: value, Op: specs.OpMaskedEqual}
}
