package sampler

import "graderd/internal/cpython"

// A sample walks outwards from the innermost frame, past the standard library's. If the first other frame is
// the client's or the harness's, the stack is not the entry's; otherwise it is. Code is known by its address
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
	beside // the entry's, while another thread is in the client, or may be
)

// python is the estimator's interpreter.
type python struct {
	memory
	*cpython.Layout
	thread, codeType uint64
	native           bool              // whether it may have further threads and machine code
	origins          map[uint64]origin // by the address of a code object
	libraries        []library
}

type frame struct{ code, caller, instruction uint64 }

func (p *python) frame(address uint64) frame {
	b := p.peek(address, p.FrameInstruction)
	return frame{b.word(p.FrameCode), b.word(p.FrameCaller), b.word(p.FrameInstruction)}
}

// innermost returns a thread's innermost frame, and the next thread.
func (p *python) innermost(thread uint64) (top, next uint64) {
	state := p.peek(thread, p.ThreadFrame[0])
	top, next = state.word(p.ThreadFrame[0]), state.word(threadNewer)
	for _, offset := range p.ThreadFrame[1:] {
		top = p.word(top + uint64(offset))
	}
	return top, next
}

// look says whose code the main thread runs now, and gives its innermost frame.
func (p *python) look() (origin, frame) {
	p.failed = false
	top, other := p.innermost(p.thread)
	f := p.frame(top)
	found := p.walk(f)
	for seen := 0; found == entry && p.native && other != 0; seen++ {
		top, other = p.innermost(other)
		// A thread with no frame has not started, or never will.
		if p.failed || seen == mostThreads || top != 0 && p.walk(p.frame(top)) != entry {
			p.failed = false
			return beside, f
		}
	}
	return found, f
}

func (p *python) walk(f frame) origin {
	for range deepest {
		switch origin := p.origins[f.code]; {
		case origin == entry && p.word(f.code+objectType) != p.codeType, p.failed:
			return unreadable
		case origin != standard:
			return origin
		case f.caller == 0:
			return entry
		}
		f = p.frame(f.caller)
	}
	return entry
}
