package host

import (
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

func pipeInode() (uint32, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return 0, fmt.Errorf("make a pipe: %w", err)
	}
	defer unix.Close(ends[0])
	defer unix.Close(ends[1])
	return inodeOf(ends[0])
}

func memfdInode() (uint32, error) {
	fd, err := unix.MemfdCreate("graderd", unix.MFD_CLOEXEC)
	if err != nil {
		return 0, fmt.Errorf("make a memfd: %w", err)
	}
	defer unix.Close(fd)
	return inodeOf(fd)
}

func inodeOf(fd int) (uint32, error) {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	return uint32(stat.Ino), err
}

// allowedCores asks for the calling thread's cores. /proc/self has those of the main thread, which onCore may have pinned.
func allowedCores() ([]int, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, err
	}
	var cores []int
	for core := 0; len(cores) < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores, nil
}

// onCore runs work on one core. It keeps the thread alive, whose end would kill the servers that it started.
func onCore(core int, work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, only unix.CPUSet
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		return err
	}
	only.Set(core)
	if err := unix.SchedSetaffinity(0, &only); err != nil {
		return fmt.Errorf("move to core %d: %w", core, err)
	}
	err := work()
	return errors.Join(err, unix.SchedSetaffinity(0, &before))
}
