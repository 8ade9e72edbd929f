package cpython

import "iter"

// A Layout has the offsets in CPython's structures that differ between versions. They are the same on amd64 and arm64.
type Layout struct {
	RuntimeInterpreter int   // in _PyRuntimeState, of the main interpreter
	InterpreterThreads int   // in PyInterpreterState, of the newest thread
	ThreadFrame        []int // the pointers that lead from a PyThreadState to its innermost frame

	FrameCode, FrameCaller, FrameInstruction     int
	CodeFirstLine, CodeFile, CodeName, CodeLines int

	// Instruction is the number of a frame's instruction, given the word at FrameInstruction and the address of its code.
	Instruction func(word, code uint64) int64
	// Lines reads a table at CodeLines, which may hold anything. It yields runs of instructions: how many, and by how much their line differs from the last run's.
	Lines func(table []byte) iter.Seq2[int, int]
}

var layout310 = Layout{
	RuntimeInterpreter: 40, InterpreterThreads: 8, ThreadFrame: []int{24},
	FrameCode: 32, FrameCaller: 24, FrameInstruction: 96,
	CodeFirstLine: 40, CodeFile: 104, CodeName: 112, CodeLines: 120,
	Instruction: func(word, _ uint64) int64 { return int64(int32(word)) },
	Lines:       lines310,
}

var layout311 = Layout{
	RuntimeInterpreter: 48, InterpreterThreads: 16, ThreadFrame: []int{56, 8},
	FrameCode: 32, FrameCaller: 48, FrameInstruction: 56,
	CodeFirstLine: 72, CodeFile: 112, CodeName: 120, CodeLines: 136,
	Instruction: func(word, code uint64) int64 {
		const instructions = 184 // co_code_adaptive
		return int64(word-code-instructions) / 2
	},
	Lines: lines311,
}

// lines310 follows CPython's Objects/lnotab_notes.txt. Each pair of bytes is a length in bytes and a signed change of the line.
func lines310(table []byte) iter.Seq2[int, int] {
	const noLine = -128
	return func(yield func(int, int) bool) {
		for ; len(table) >= 2; table = table[2:] {
			change := int(int8(table[1]))
			if change == noLine {
				change = 0
			}
			if !yield(int(table[0])/2, change) {
				return
			}
		}
	}
}

// lines311 follows CPython's Objects/locations.md. A byte with its top bit set begins an entry, and holds its form and
// how many instructions it covers. The form says how the line changes.
func lines311(table []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, b := range table {
			if b < 0x80 {
				continue
			}
			var change int
			switch form := int(b >> 3 & 15); form {
			case 11, 12:
				change = form - 10
			case 13, 14:
				change = signedNumber(table[i+1:])
			}
			if !yield(int(b&7)+1, change) {
				return
			}
		}
	}
}

// signedNumber has six bits in each byte, least first, and its sign in the lowest.
func signedNumber(data []byte) (n int) {
	for i, b := range data[:min(len(data), 6)] {
		if n |= int(b&63) << (6 * i); b&64 == 0 {
			break
		}
	}
	if n&1 != 0 {
		return -(n >> 1)
	}
	return n >> 1
}
