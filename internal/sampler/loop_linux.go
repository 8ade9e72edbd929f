package sampler

// The sampler's own process, of which each core has one. It sleeps for a random time, and waking takes the core from
// the estimator, whose memory then holds still. The times are exponential, so past samples tell an entry nothing of the next.

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"time"
	"unsafe"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// late is a delay that waking up does not explain. The core was away, and nobody had that time.
const late = time.Millisecond

// Any program that can start a worker can so be its sampler.
func init() {
	if len(os.Args) != 2 || os.Args[0] != Name {
		return
	}
	go func() { // init's goroutine is tied to its thread, which doubles the work of waking
		out := json.NewEncoder(os.Stdout)
		if err := serve(os.Args[1], out); err != nil {
			_ = out.Encode(answer{Error: err.Error()}) // nobody is left to tell if this fails
		}
		os.Exit(0)
	}()
	select {}
}

func serve(argument string, out *json.Encoder) error {
	var target Target
	if err := json.Unmarshal([]byte(argument), &target); err != nil {
		return err
	}
	python, err := attach(target)
	if err != nil {
		return fmt.Errorf("read the estimator's memory, which needs CAP_SYS_PTRACE, CAP_SYS_ADMIN and a kernel.yama.ptrace_scope below 3: %w", err)
	}
	switches, err := watchSwitches(target.Cores[target.Own], target.Pid)
	if err != nil {
		return fmt.Errorf("open a perf event, which needs CAP_SYS_ADMIN and a kernel with CONFIG_PERF_EVENTS: %w", err)
	}
	var said answer
	for {
		if err := claim(target.Cores[target.Own]); err != nil {
			return fmt.Errorf("get real-time priority on core %d, which a kernel with CONFIG_RT_GROUP_SCHED may grant only after "+
				"`sysctl kernel.sched_rt_runtime_us=-1`: %w", target.Cores[target.Own], err)
		}
		if err := out.Encode(said); err != nil {
			return err
		}
		tally := newTally(python, target.Interval, target.Own == 0)
		for {
			pause, start := time.Duration(rand.ExpFloat64()*float64(target.Interval)), time.Now()
			if asked(pause) {
				break
			}
			tally.sample(min(time.Since(start), pause+late), switches.interrupted())
		}
		if err := binary.Read(os.Stdin, binary.LittleEndian, &target.Interval); err != nil {
			return err
		}
		said.Samples, said.Work = tally.finish(), tally.work()
	}
}

// claim covers all threads, since Go may move the loop to another.
func claim(core int) error {
	var only unix.CPUSet
	only.Set(core)
	threads, err := procfs.AllThreads(os.Getpid())
	for _, thread := range threads {
		if err == nil {
			err = unix.SchedSetaffinity(thread.PID, &only)
		}
		if err == nil {
			err = unix.SchedSetAttr(thread.PID, &unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: 1}, 0)
		}
	}
	return err
}

// asked sleeps, unless stdin has a question or ends. The call is raw, since Go's scheduler would cost more than the sample.
func asked(pause time.Duration) bool {
	stdin, left := unix.PollFd{Events: unix.POLLIN}, unix.NsecToTimespec(int64(pause))
	for {
		ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&stdin)), 1, uintptr(unsafe.Pointer(&left)), 0, 0, 0)
		if errno != unix.EINTR {
			return ready != 0
		}
	}
}
