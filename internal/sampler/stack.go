package sampler

// A sample walks outwards from the innermost frame, past the standard library's. If the first other frame is
// the client's or the harness's, the moment is not the entry's; otherwise it is. Code is known by its address
// alone, as recorded before the entry was imported. Whatever loads later is the entry's.

// deepest bounds a walk. The client never calls this deep into the standard library.
const deepest = 64

// An origin is whose code a frame runs.
type origin int

const (
	entry origin = iota
	ours         // the harness, and flopscope's client with its libraries
	standard
	unreadable
)

// python is the estimator's interpreter.
type python struct {
	memory
	runtime, thread, codeType uint64
	origins                   map[uint64]origin // by the address of a code object
}

type frame struct{ code, caller, instruction uint64 }

func (p *python) frame(address uint64) frame {
	b := p.peek(address, frameInstruction)
	return frame{b.word(frameCode), b.word(frameCaller), b.word(frameInstruction)}
}

// look says whose code the main thread runs now. For the entry's, it gives the innermost such frame, if it got there.
func (p *python) look() (origin, frame) {
	p.failed = false
	thread := p.peek(p.thread, threadCFrame)
	threaded, cFrame := thread.word(threadNewer) != 0, thread.word(threadCFrame)
	// A main thread that waits may be waiting for another's operation. The other threads count by their CPU time.
	if threaded && !p.running() && !p.failed {
		return ours, frame{}
	}
	f := frame{caller: p.word(cFrame + cFrameFrame)}
	for range deepest {
		f = p.frame(f.caller)
		switch origin := p.origins[f.code]; {
		case origin == entry && p.word(f.code+objectType) != p.codeType, p.failed:
			return unreadable, frame{}
		case origin != standard:
			return origin, f
		case f.caller == 0:
			return entry, frame{}
		}
	}
	return entry, frame{}
}

// running reports whether the main thread holds the interpreter's lock.
func (p *python) running() bool {
	lock := p.peek(p.runtime+runtimeLockHolder, runtimeLocked-runtimeLockHolder)
	return lock.word(0) == p.thread && lock[runtimeLocked-runtimeLockHolder] != 0
}
