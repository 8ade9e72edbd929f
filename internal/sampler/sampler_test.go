package sampler

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"graderd/internal/cpython"
)

// Addresses in a made-up process.
const (
	aThread, aCFrame, aCodeType = 0x2000, 0x3000, 0x4000
	firstCode, firstFrame       = 0x5000, 0x6000
)

// The made-up process is Python 3.11.
var (
	made, _                   = cpython.Named("3.11")
	threadCFrame, cFrameFrame = uint64(made.Layout.ThreadFrame[0]), uint64(made.Layout.ThreadFrame[1])
	frameCode, frameCaller    = uint64(made.Layout.FrameCode), uint64(made.Layout.FrameCaller)
)

type image []byte

func (m image) put(address, value uint64) { binary.LittleEndian.PutUint64(m[address:], value) }

// stackOf lays out each thread's frames, the innermost first: e is the entry's, o ours, s the standard library's, and x no code at all.
func stackOf(threads ...string) (image, *python) {
	m := make(image, 0x10000)
	code := func(letter rune) uint64 { return firstCode + 0x100*uint64(strings.IndexRune("eosx", letter)) }
	m.put(code('e')+objectType, aCodeType)
	at := uint64(firstFrame)
	for i, frames := range threads {
		thread, cFrame := aThread+0x80*uint64(i), aCFrame+0x80*uint64(i)
		m.put(thread+threadCFrame, cFrame)
		if i+1 < len(threads) {
			m.put(thread+threadNewer, thread+0x80)
		}
		link := cFrame + cFrameFrame
		for _, letter := range frames {
			m.put(link, at)
			m.put(at+frameCode, code(letter))
			link, at = at+frameCaller, at+0x80
		}
	}
	return m, &python{
		memory: memory{file: bytes.NewReader(m)}, Layout: made.Layout, thread: aThread, codeType: aCodeType,
		origins: map[uint64]origin{code('o'): ours, code('s'): standard},
	}
}

func TestTheFirstFrameOutsideTheStandardLibraryDecides(t *testing.T) {
	for frames, want := range map[string]origin{
		"eo": entry, "oe": ours, "sse": entry, "ssoe": ours, "eoeo": entry, "ss": entry,
		"xo": unreadable, "sx": unreadable, "ox": ours, "": unreadable, strings.Repeat("s", deepest) + "o": entry,
	} {
		_, p := stackOf(frames)
		if got, _ := p.look(); got != want {
			t.Errorf("%q: got %v, want %v", frames, got, want)
		}
	}
}

func TestAnotherThreadInTheClientIsNoticed(t *testing.T) {
	for threads, want := range map[string]origin{"eo,se": entry, "eo,,ss": entry, "eo,ss,soe": beside, "oe,e": ours, "eo,x": beside} {
		_, p := stackOf(strings.Split(threads, ",")...)
		p.native = true
		if got, _ := p.look(); got != want {
			t.Errorf("%q: got %v, want %v", threads, got, want)
		}
	}
}

func TestAnEndlessListOfThreadsLeavesTheMainOneReadable(t *testing.T) {
	for allowed, want := range map[bool]origin{true: beside, false: entry} {
		m, p := stackOf("eo")
		m.put(aThread+threadNewer, aThread)
		p.native = allowed
		if got, _ := p.look(); got != want {
			t.Errorf("allowed %v: got %v, want %v", allowed, got, want)
		}
	}
}

func TestASampleCountsByItsFramesAndItsInstruction(t *testing.T) {
	const waiting, inLibrary, patched, foreign = 0, 0x9010, 0x9800, 0xa000
	for name, c := range map[string]struct {
		threads       string
		instruction   uint64
		furtherCore   bool
		entry, client int
	}{
		"its own Python":                   {"eo", inLibrary, false, 1, 0},
		"its own sleep":                    {"eo", waiting, false, 1, 0},
		"the client at work":               {"oe", inLibrary, false, 0, 1},
		"the client waiting":               {"oe", waiting, false, 0, 0},
		"its own machine code":             {"oe", foreign, false, 1, 0},
		"a library that it wrote over":     {"oe", patched, false, 1, 0},
		"machine code and no stack":        {"x", foreign, false, 1, 0},
		"at work beside a parked thread":   {"eo,o", inLibrary, false, 1, 0},
		"waiting for another's operations": {"eo,o", waiting, false, 0, 0},
		"what the first core has counted":  {"eo", inLibrary, true, 0, 0},
		"what only a further core sees":    {"oe", foreign, true, 1, 0},
	} {
		m, p := stackOf(strings.Split(c.threads, ",")...)
		p.native, p.libraries = true, []library{{name: "libc", start: 0x9000, end: 0xa000, file: bytes.NewReader(make([]byte, 0x1000))}}
		m[patched+3] = 0x90
		tally := newTally(p, time.Millisecond, !c.furtherCore)
		tally.sample(time.Millisecond, c.instruction)
		if client := tally.work().Blocks["libc+0"]; tally.Entry != int64(c.entry) || client != float64(c.client) {
			t.Errorf("%s: %d count for the entry and %v for the client", name, tally.Entry, client)
		}
	}
}

func TestWorkIsDisguisedWhereTrafficCannotExplainItOrItIsArithmetic(t *testing.T) {
	model := Model{NewWork(), NewWork()}
	model.Client.Learn(Work{Spread{"send": 50, "pack": 49, "clock": 1}, Spread{"eval": 100}})
	model.Client.Learn(Work{Spread{"tolist": 100}, Spread{"eval": 50, "unpack": 50}})
	model.Arithmetic.Learn(Work{Spread{"gauss": 1}, Spread{"eval": 30, "multiply": 70}})
	for name, c := range map[string]struct {
		seen    Work
		excused float64
		want    int64
	}{
		"nothing":                       {NewWork(), 0, 0},
		"a mix":                         {Work{Spread{"send": 300, "clock": 20, "tolist": 680}, Spread{"eval": 400, "unpack": 600}}, 0, 0},
		"a rare place":                  {Work{Spread{"send": 995, "other": 5}, Spread{"eval": 1000}}, 0, 0},
		"a function that hides":         {Work{Spread{"send": 500, "clock": 500}, Spread{"eval": 1000}}, 0, 445},
		"other machine code":            {Work{Spread{"tolist": 1000}, Spread{"unpack": 400, "sort": 600}}, 100, 495},
		"a way to move values":          {Work{Spread{"index": 1000}, Spread{"eval": 400, "isinstance": 520, "multiply": 80}}, 2000, 0},
		"Python among moved values":     {Work{Spread{"tolist": 400, "gauss": 600}, Spread{"eval": 1000}}, 2000, 590},
		"the standard library's Python": {Work{Spread{"tolist": 400, standardPrefix + "shuffle": 600}, Spread{"eval": 1000}}, 2000, 590},
		"arithmetic among moved values": {Work{Spread{"tolist": 1000}, Spread{"unpack": 400, "multiply": 600}}, 2000, 590},
	} {
		if got := model.Unlike(c.seen, c.excused); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestALineTableGivesEachInstructionItsLine(t *testing.T) {
	for python, table := range map[string][]byte{
		"3.10": {4, 0, 2, 2, 0, 60, 6, 40, 2, 0x80, 2, 0xfd},
		"3.11": {
			0x80 | 0<<3 | 1, 0x22, // two instructions on the same line
			0x80 | 12<<3, 4, 9, // two lines on
			0x80 | 14<<3 | 2, 0x40 | 8, 3, 0, 1, 1, // three instructions, 100 lines on
			0x80 | 15<<3,    // no place of its own
			0x80 | 13<<3, 7, // three lines back
		},
	} {
		release, _ := cpython.Named(python)
		c := code{firstLine: 10, table: table}
		got := c.sumByLine(release.Layout, map[int]float64{0: 1, 1: 2, 2: 4, 3: 8, 5: 16, 7: 32, 8: 64})
		if want := map[int]float64{10: 3, 12: 4, 112: 24, 109: 32}; !maps.Equal(got, want) {
			t.Errorf("Python %s: got %v, want %v", python, got, want)
		}
	}
}

type countingReader struct {
	io.ReaderAt
	reads, bytes int
}

func (c *countingReader) ReadAt(b []byte, at int64) (int, error) {
	c.reads, c.bytes = c.reads+1, c.bytes+len(b)
	return c.ReaderAt.ReadAt(b, at)
}

func TestAnyMemoryGivesABoundedTally(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	m, p := stackOf("")
	reader := &countingReader{ReaderAt: p.file}
	p.file = reader
	tally := newTally(p, time.Millisecond, true)
	const samples = 20_000
	for i := range samples {
		if i%200 == 0 { // pointers that lead anywhere and in circles, among types, huge sizes and noise
			for at := uint64(0); at < uint64(len(m)); at += 8 {
				m.put(at, []uint64{aCodeType, firstCode + 0x200, random.Uint64(), 8 * random.Uint64N(0x2000), 8 * random.Uint64N(0x2000)}[random.IntN(5)])
			}
			m.put(aThread+threadNewer, 0)
			m.put(aThread+threadCFrame, aCFrame)
		}
		m.put(aCFrame+cFrameFrame, 8*random.Uint64N(0x2000))
		tally.sample(time.Millisecond, 0)
	}
	s := tally.finish()
	if s.Taken != samples || s.Entry == 0 || s.Unreadable == 0 || len(s.Lines) > mostLines || reader.reads > 10*samples || reader.bytes > 2*mostTableBytes {
		t.Errorf("got %+v after %d reads of %d bytes", s, reader.reads, reader.bytes)
	}
	for _, line := range s.Lines {
		if text := line.File + line.Function; !utf8.ValidString(text) || strings.Contains(text, "\x00") || len(text) > 8*longestName {
			t.Errorf("got %+v", line)
		}
	}
}
