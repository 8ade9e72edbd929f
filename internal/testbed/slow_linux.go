package testbed

import (
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Slow makes cores slower until stop, or the end of the test. A timer interrupts them so often, and the kernel books
// that to whatever runs. So all work takes longer and no time appears stolen, as on an older CPU. With 0 it does nothing.
func Slow(t testing.TB, every time.Duration, cores ...int) (stop func()) {
	t.Helper()
	var timers []int
	stop = func() {
		for _, timer := range timers {
			_ = unix.Close(timer)
		}
		timers = nil
	}
	t.Cleanup(stop)
	if every == 0 {
		return stop
	}
	clock := unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Sample: uint64(every), Bits: unix.PerfBitExcludeIdle}
	clock.Size = uint32(unsafe.Sizeof(clock))
	for _, core := range cores {
		timer, err := unix.PerfEventOpen(&clock, -1, core, -1, unix.PERF_FLAG_FD_CLOEXEC)
		Must(t, err)
		timers = append(timers, timer)
	}
	return stop
}
