package sampler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"graderd/internal/contest"
)

// Bounds on what one window's profile may cost. Time beyond them still counts, but has no line.
const (
	mostCodes      = 4096
	mostTableBytes = 16 << 20
	longestTable   = 1 << 20
	mostLines      = 20
)

// A tally is one window's samples. The counts are the guard's. The lines rest on names that the entry
// can choose, and serve only its own profile.
type tally struct {
	contest.Samples
	python *python
	// Each core has a tally. The first follows the main thread wherever it is; the others add what only their core shows.
	first bool

	functions map[function]float64
	blocks    map[place]float64

	codes      map[codeKey]*code
	tableBytes int
	seconds    map[site]float64
	last       *site // nil unless the last sample was the entry's
}

// A codeKey has more than the address, which the next code object may reuse.
type codeKey struct{ address, name, table, firstLine uint64 }

// A function is trusted code. Its code is nil if that could not be read.
type function struct {
	*code
	origin origin
}

// String leaves the file's name out, as an entry can change that.
func (f function) String() string {
	c := cmp.Or(f.code, &code{})
	name := fmt.Sprint(c.name, ":", c.firstLine)
	if f.origin == standard {
		return standardPrefix + name
	}
	return name
}

// A site is an instruction. Its code is nil if that is not known.
type site struct {
	*code
	instruction int
}

func newTally(p *python, interval time.Duration, first bool) *tally {
	return &tally{
		Samples: contest.Samples{Interval: interval.Seconds()}, python: p, first: first,
		functions: map[function]float64{}, blocks: map[place]float64{}, codes: map[codeKey]*code{}, seconds: map[site]float64{},
	}
}

// sample looks once. The instruction is the main thread's, or 0 if that was not running on this core.
// The profile shares the time since the last look with that one, which is exact within a long loop.
func (t *tally) sample(since time.Duration, instruction uint64) {
	t.Taken++
	t.Span += since.Seconds()
	if t.last != nil {
		t.seconds[*t.last] += since.Seconds() / 2
	}
	t.last = nil
	if !t.first && instruction == 0 {
		return
	}
	if at, own := t.classify(instruction); own {
		t.Entry++
		t.last = &at
		t.seconds[at] += since.Seconds() / 2
	}
}

// classify reports whether a moment is the entry's, and counts it if it is another's.
func (t *tally) classify(instruction uint64) (_ site, own bool) {
	origin, f := t.python.look()
	running := instruction != 0
	at, known := t.python.place(instruction)
	if running && !known {
		t.Native++
	}
	switch {
	case origin == entry:
		return t.locate(f), t.first
	case origin == beside: // as in flopscope's own figure, it may wait for another thread's operations
		return t.locate(f), running
	case running && !known:
		return site{}, true
	case origin == unreadable:
		t.Unreadable++
	case running:
		t.functions[function{t.code(f.code), t.python.origins[f.code]}]++
		t.blocks[at]++
	}
	return site{}, false
}

func (t *tally) work() Work {
	w := NewWork()
	for f, count := range t.functions {
		w.Functions[f.String()] += count
	}
	for at, count := range t.blocks {
		w.Blocks[at.String()] = count
	}
	return w
}

// locate passes over the standard library's modules and over generated code, such as a dataclass's, to the line that called them.
func (t *tally) locate(f frame) site {
	for range deepest {
		c := t.code(f.code)
		if c == nil {
			break
		}
		if !strings.HasPrefix(c.file, "/usr/") && !strings.HasPrefix(c.file, "<") {
			instruction := t.python.Instruction(f.instruction, f.code)
			return site{c, int(min(max(0, instruction), 8*longestTable))}
		}
		f = t.python.frame(f.caller)
	}
	return site{}
}

func (t *tally) code(address uint64) *code {
	p := t.python
	head := p.peek(address, p.CodeLines)
	file, name, table, firstLine := head.word(p.CodeFile), head.word(p.CodeName), head.word(p.CodeLines), head.word(p.CodeFirstLine)
	// The guard needs the names of trusted code, however much the entry has. Its addresses are few and never reused, and its lines of no use.
	key, longest, room := codeKey{address: address}, uint64(0), true
	if p.origins[address] == entry {
		key, longest, room = codeKey{address, name, table, firstLine}, longestTable, len(t.codes) < mostCodes && t.tableBytes < mostTableBytes
	}
	c, known := t.codes[key]
	if known || p.failed || !room {
		return c
	}
	c = &code{file: p.text(file), name: p.text(name), firstLine: int(int32(firstLine)), table: p.bytes(table, longest)}
	t.codes[key], t.tableBytes = c, t.tableBytes+len(c.table)
	return c
}

// finish turns the sites into the dearest lines.
func (t *tally) finish() contest.Samples {
	byCode := map[*code]map[int]float64{}
	for s, seconds := range t.seconds {
		t.Unlisted += seconds
		if s.code == nil {
			continue
		}
		if byCode[s.code] == nil {
			byCode[s.code] = map[int]float64{}
		}
		byCode[s.code][s.instruction] = seconds
	}
	var lines []contest.Line
	for c, instructions := range byCode {
		perLine := c.sumByLine(t.python.Layout, instructions)
		for _, number := range slices.Sorted(maps.Keys(perLine)) {
			lines = append(lines, contest.Line{File: c.file, Line: number, Function: c.name, Seconds: perLine[number]})
		}
	}
	// A line that a comprehension shares with its function gets the name of the dearer.
	slices.SortFunc(lines, func(a, b contest.Line) int { return cmp.Compare(b.Seconds, a.Seconds) })
	lines = contest.SumLines(lines)
	t.Lines = lines[:min(len(lines), mostLines)]
	for _, line := range t.Lines {
		t.Unlisted = max(0, t.Unlisted-line.Seconds)
	}
	return t.Samples
}
