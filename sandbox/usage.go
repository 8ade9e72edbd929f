package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/prometheus/procfs"

	"graderd/internal/contest"
)

// Usage is what a container has used since it started. It can be read until Remove.
type Usage struct {
	CPU        time.Duration
	MainCPU    time.Duration // the part of CPU that is its first thread's; 0 once it has ended
	Queued     time.Duration // how long it was ready to run but had no core; 0 once it has ended
	PeakMemory int64
	OOMKills   int64
	// ReachedLimit tells a kill at the container's own limit from a kill for the host's memory.
	ReachedLimit bool
}

// Usage reads the kernel's counters.
func (c *Container) Usage() (Usage, error) {
	var failed error
	read := func(file, key string) int64 {
		value, err := readControl(c.cgroup.dir(file), file, key)
		failed = errors.Join(failed, err)
		return int64(value)
	}
	var u Usage
	if unified() {
		u.CPU = time.Duration(read("cpu.stat", "usage_usec")) * time.Microsecond
		u.OOMKills = read("memory.events", "oom_kill")
		u.ReachedLimit = read("memory.events.local", "oom") > 0
		u.PeakMemory = read("memory.peak", "")
	} else {
		u.CPU = time.Duration(read("cpuacct.usage", ""))
		u.OOMKills = read("memory.oom_control", "oom_kill")
		u.PeakMemory = read("memory.max_usage_in_bytes", "")
		// v1 counts no OOM events of the container's own. The charge that fails is at most one huge page.
		u.ReachedLimit = u.PeakMemory >= c.limit-4<<20
	}
	threads, _ := procfs.AllThreads(c.process.Pid) // none once it has ended
	for _, thread := range threads {
		if thread.PID != c.process.Pid && c.ownThreads {
			continue
		}
		if stat, err := thread.Schedstat(); err == nil {
			u.Queued += time.Duration(stat.WaitingNanoseconds)
			if thread.PID == c.process.Pid {
				u.MainCPU = time.Duration(stat.RunningNanoseconds)
			}
		}
	}
	if errors.Is(failed, fs.ErrNotExist) {
		return u, fmt.Errorf("the container's cgroup is gone, or the kernel is older than 5.19: %w", failed)
	}
	return u, failed
}

// Suspended reports whether a signal or a debugger holds the program still. It cannot do that to itself,
// as the first process of a PID namespace gets no stop signal from inside.
func (c *Container) Suspended() bool {
	process, err := procfs.NewProc(c.process.Pid)
	if err != nil {
		return false
	}
	stat, _ := process.Stat() // empty once it has ended
	return stat.State == "T" || stat.State == "t"
}

// CoreTimes is how some cores have spent their time since boot, summed, in steps of 10 ms.
type CoreTimes struct {
	Idle  time.Duration
	Steal time.Duration // taken by the hypervisor
}

// ReadCoreTimes reads the kernel's counters for the cores.
func ReadCoreTimes(cores []int) (_ CoreTimes, err error) {
	defer contest.Doing(&err, "read the cores' times")
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return CoreTimes{}, err
	}
	stat, err := proc.Stat()
	var times CoreTimes
	for _, core := range cores {
		cpu := stat.CPU[int64(core)]
		times.Idle += time.Duration((cpu.Idle + cpu.Iowait) * float64(time.Second))
		times.Steal += time.Duration(cpu.Steal * float64(time.Second))
	}
	return times, err
}
