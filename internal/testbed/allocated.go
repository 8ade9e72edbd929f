package testbed

import (
	"runtime"
	"testing"
)

// AllocatesAtMost fails the test if an action allocates more MiB in all. No other test may run meanwhile.
func AllocatesAtMost(t testing.TB, mebibytes uint64, action func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	action()
	runtime.ReadMemStats(&after)
	if got := (after.TotalAlloc - before.TotalAlloc) >> 20; got > mebibytes {
		t.Errorf("it allocated %d MiB; want at most %d", got, mebibytes)
	}
}
