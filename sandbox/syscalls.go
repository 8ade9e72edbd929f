package sandbox

import "strings"

// The system calls that a container may make with any arguments. A call belongs here only if a program needs it,
// and if it neither changes nor reads anything that containers share: the host's state, or an inode's locks,
// watches and cached pages. runc skips the names that an architecture lacks.
var (
	fileCalls = strings.Fields(`
		open openat openat2 creat close close_range dup dup2 dup3 lseek
		read readv pread64 preadv write writev pwrite64 pwritev sendfile copy_file_range
		stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
		getdents getdents64 getcwd chdir fchdir umask
		mkdir mkdirat rmdir mknod mknodat link linkat symlink symlinkat unlink unlinkat rename renameat renameat2
		truncate ftruncate fallocate fsync fdatasync
		chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat
		getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr`)
	streamCalls = strings.Fields(`
		pipe pipe2 eventfd eventfd2 poll ppoll select pselect6
		epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
		bind listen accept accept4 connect shutdown getsockname getpeername setsockopt
		sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg`)
	memoryCalls = strings.Fields(`brk munmap mremap msync`)
	signalCalls = strings.Fields(`
		rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
		signalfd signalfd4 kill tkill tgkill pause restart_syscall`)
	// There are no timers but these three: many could slow the probe of the host's speed with their interrupts.
	timeCalls = strings.Fields(`
		time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep times getrusage
		alarm getitimer setitimer`)
	processCalls = strings.Fields(`
		execve exit exit_group wait4 waitid arch_prctl set_tid_address set_robust_list rseq
		getpid getppid gettid getpgid getpgrp getsid setpgid setsid
		getuid geteuid getresuid getgid getegid getresgid getgroups
		getrlimit setrlimit prlimit64 getpriority setpriority uname getrandom getcpu
		sched_yield sched_getaffinity sched_setaffinity sched_getparam sched_getscheduler sched_setscheduler
		sched_get_priority_max sched_get_priority_min`)

	// Each of these can turn bytes that the program wrote into machine code.
	nativeCodeCalls = strings.Fields(`mmap mprotect memfd_create shmget shmat shmdt shmctl execveat`)
)
