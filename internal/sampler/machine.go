package sampler

import (
	"bytes"
	"fmt"
	"io"
)

// BlockSize is how finely machine code is told apart, in bytes. A small function in C has about so many.
const BlockSize = 512

// A library is machine code that was loaded before the entry was imported.
type library struct {
	name               string
	start, end, offset uint64
	file               io.ReaderAt
}

// A place is a block of a library's file, which is the same in every worker.
type place struct {
	name  string
	block uint64
}

func (p place) String() string { return fmt.Sprintf("%s+%x", p.name, p.block*BlockSize) }

// place finds an instruction in the libraries. Any other is the entry's, and so is one that it has put in a library's stead.
func (p *python) place(address uint64) (_ place, found bool) {
	for _, l := range p.libraries {
		if address < l.start || address >= l.end {
			continue
		}
		offset := address - l.start + l.offset
		if p.native {
			var original, present [32]byte
			size := min(uint64(len(present)), l.end-address)
			n, _ := l.file.ReadAt(original[:size], int64(offset)) // a mapping may reach past its file's end
			if !bytes.Equal(original[:n], p.fill(present[:n], address)) {
				break
			}
		}
		return place{l.name, offset / BlockSize}, true
	}
	return place{}, false
}
