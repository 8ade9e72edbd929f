package sampler

// A sample walks outwards from the innermost frame, past the standard library's. If the first other frame is
// the client's or the harness's, the moment is not the entry's; otherwise it is. Code is known by its address
// alone, as recorded before the entry was imported. Whatever loads later is the entry's.

const (
	deepest     = 64  // frames of a walk; the client never calls this deep into the standard library
	mostThreads = 128 // as many as the sandbox allows
)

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
	thread, codeType uint64
	threads          bool              // whether it may have others than the main one
	origins          map[uint64]origin // by the address of a code object
}

type frame struct{ code, caller, instruction uint64 }

func (p *python) frame(address uint64) frame {
	b := p.peek(address, frameInstruction)
	return frame{b.word(frameCode), b.word(frameCaller), b.word(frameInstruction)}
}

// look says whose code the main thread runs now. For the entry's, it gives the innermost such frame, if it got there.
// Like flopscope's own figure, it does not count a moment in which any thread is in the client.
func (p *python) look() (origin, frame) {
	p.failed = false
	thread := p.peek(p.thread, threadCFrame)
	other := thread.word(threadNewer)
	found, f := p.walk(p.word(thread.word(threadCFrame) + cFrameFrame))
	for seen := 0; found == entry && p.threads && other != 0; seen++ {
		thread = p.peek(other, threadCFrame)
		other = thread.word(threadNewer)
		top := p.word(thread.word(threadCFrame) + cFrameFrame)
		if p.failed || seen == mostThreads {
			return unreadable, frame{}
		}
		if top == 0 { // it has not started, or never will
			continue
		}
		if origin, _ := p.walk(top); origin != entry {
			return origin, frame{}
		}
	}
	return found, f
}

func (p *python) walk(top uint64) (origin, frame) {
	f := frame{caller: top}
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
