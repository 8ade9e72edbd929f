package sampler

import (
	"encoding/binary"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ringPages must be a power of two. The kernel interrupts the core once for each time round the ring.
const ringPages = 8

// switches is a perf event that notes each thread that leaves one core, with its instruction. See perf_event_open(2).
type switches struct {
	control *unix.PerfEventMmapPage
	ring    []byte
	thread  uint32 // the estimator's main one
}

func watchSwitches(core, thread int) (*switches, error) {
	page := os.Getpagesize()
	fd, err := unix.PerfEventOpen(&unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CONTEXT_SWITCHES, Size: unix.PERF_ATTR_SIZE_VER5,
		Sample: 1, Sample_type: unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_CALLCHAIN, Sample_max_stack: 1,
		Bits:   unix.PerfBitExcludeCallchainKernel | unix.PerfBitWriteBackward | unix.PerfBitWatermark,
		Wakeup: uint32(ringPages * page),
	}, -1, core, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	// A ring that is mapped read-only is overwritten, so nobody has to empty it.
	pages, err := unix.Mmap(fd, 0, (1+ringPages)*page, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return &switches{control: (*unix.PerfEventMmapPage)(unsafe.Pointer(&pages[0])), ring: pages[page:], thread: uint32(thread)}, nil
}

// interrupted returns the instruction at which the sampler took the core from the main thread, or 0 if it took it from another.
// Time in the kernel counts for the instruction that led there.
func (s *switches) interrupted() uint64 {
	// The words of a sample. The ring is written backwards, so the newest is at its head.
	const header, ids, depth, instruction = 0, 1, 2, 4
	head := atomic.LoadUint64(&s.control.Data_head)
	word := func(n uint64) uint64 { return binary.LittleEndian.Uint64(s.ring[(head+8*n)%uint64(len(s.ring)):]) }
	if uint32(word(header)) != unix.PERF_RECORD_SAMPLE || uint32(word(ids)>>32) != s.thread || word(depth) < 2 {
		return 0
	}
	return word(instruction)
}
