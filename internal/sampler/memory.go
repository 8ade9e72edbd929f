package sampler

import (
	"encoding/binary"
	"io"

	"graderd/internal/contest"
)

// The offsets in CPython's structures that no version has moved. A cpython.Layout has the others.
const (
	threadNewer    = 0  // PyThreadState.prev
	referenceCount = 0  // PyObject.ob_refcnt
	objectType     = 8  // ob_type
	objectLength   = 16 // of a tuple, bytes or str
	tupleItems     = 24
	bytesData      = 32
	textState      = 32 // PyASCIIObject.state
	asciiData      = 48
	unicodeData    = 72
)

const (
	longestTuple = 1 << 20
	longestName  = 200 // characters
)

// memory is another process's, and may hold anything. A read that fails gives zeros, and sets failed.
type memory struct {
	file   io.ReaderAt
	failed bool
	buffer [256]byte
}

// A block is a piece of memory.
type block []byte

func (b block) word(offset int) uint64 { return binary.LittleEndian.Uint64(b[offset:]) }

func (m *memory) fill(b block, address uint64) block {
	if _, err := m.file.ReadAt(b, int64(address)); err != nil {
		clear(b)
		m.failed = true
	}
	return b
}

// peek reads a structure up to the word at an offset. The block is good until the next peek.
func (m *memory) peek(address uint64, last int) block { return m.fill(m.buffer[:last+8], address) }

func (m *memory) word(address uint64) uint64 { return m.peek(address, 0).word(0) }

func (m *memory) items(tuple uint64) []uint64 {
	items := make([]uint64, min(m.word(tuple+objectLength), longestTuple))
	data := m.fill(make(block, 8*len(items)), tuple+tupleItems)
	for i := range items {
		items[i] = data.word(8 * i)
	}
	return items
}

func (m *memory) bytes(address, most uint64) []byte {
	return m.fill(make(block, min(m.word(address+objectLength), most)), address+bytesData)
}

func (m *memory) text(address uint64) string {
	head := m.peek(address, textState)
	length, state := int(min(head.word(objectLength), longestName)), head[textState]
	width, compact, ascii := int(state>>2&7), state&0x20 != 0, state&0x40 != 0
	if !compact || width == 0 || width > 4 {
		return "?"
	}
	start := uint64(unicodeData)
	if ascii {
		start = asciiData
	}
	characters := make([]rune, length)
	for i, b := range m.fill(make(block, length*width), address+start) {
		characters[i/width] |= rune(b) << (i % width * 8)
	}
	return contest.CleanText(string(characters))
}
