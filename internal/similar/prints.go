package similar

import (
	"encoding/binary"
	"slices"
)

// A gram is so many tokens in a row. Of each window of grams the least hash is a fingerprint,
// so two entries that have gramTokens+window-1 tokens in common share one.
const (
	gramTokens = 16
	window     = 10
)

// Prints are a set of fingerprints, in order.
type Prints []uint32

// A gram is the hash of the tokens from one on.
type gram struct {
	hash    uint32
	first   int32
	isPrint bool
}

func (c Code) grams() []gram {
	all := make([]gram, 0, len(c.tokens))
	for i, start := range c.starts {
		end := len(c.tokens)
		if i+1 < len(c.starts) {
			end = c.starts[i+1]
		}
		before := len(all)
		for first := start; first+gramTokens <= end; first++ {
			all = append(all, gram{hash: hashGram(c.tokens[first : first+gramTokens]), first: int32(first)})
		}
		winnow(all[before:])
	}
	return all
}

func hashGram(tokens []token) uint32 {
	var hash uint64
	for i, t := range tokens {
		back := t.back
		if int(back) > i { // before the gram
			back = 0
		}
		hash = (hash + uint64(t.value) + uint64(back)) * 0x9e3779b97f4a7c15
	}
	return uint32(hash >> 32)
}

func winnow(grams []gram) {
	size, least := min(window, len(grams)), -1
	for from := 0; size > 0 && from+size <= len(grams); from++ {
		unseen := from + size - 1
		if least < from {
			least, unseen = from, from
		}
		for i := unseen; i < from+size; i++ {
			if grams[i].hash <= grams[least].hash {
				least = i
			}
		}
		grams[least].isPrint = true
	}
}

// Prints gives the code's fingerprints.
func (c Code) Prints() Prints { return printsOf(c.grams()) }

func printsOf(grams []gram) (prints Prints) {
	for _, g := range grams {
		if g.isPrint {
			prints = append(prints, g.print())
		}
	}
	return setOf(prints)
}

// print spreads the least hashes, which crowd near zero. An odd factor keeps them distinct.
func (g gram) print() uint32 { return g.hash * 0x9e3779b1 }

// Public gives every fingerprint that some code can have. An edit nearby changes which of its grams are picked.
func Public(codes ...Code) (prints Prints) {
	for _, c := range codes {
		for _, g := range c.grams() {
			prints = append(prints, g.print())
		}
	}
	return setOf(prints)
}

func setOf(prints Prints) Prints {
	slices.Sort(prints)
	return slices.Clone(slices.Compact(prints))
}

func (p Prints) has(fingerprint uint32) bool {
	_, found := slices.BinarySearch(p, fingerprint)
	return found
}

func (p Prints) countIn(other Prints) (n int) {
	for i, j := 0, 0; i < len(p) && j < len(other); {
		switch {
		case p[i] < other[j]:
			i++
		case p[i] > other[j]:
			j++
		default:
			n, i, j = n+1, i+1, j+1
		}
	}
	return n
}

// Bytes is the stored form.
func (p Prints) Bytes() []byte {
	data := make([]byte, 0, 4*len(p))
	for _, fingerprint := range p {
		data = binary.LittleEndian.AppendUint32(data, fingerprint)
	}
	return data
}

// FromBytes reads the stored form.
func FromBytes(data []byte) Prints {
	prints := make(Prints, len(data)/4)
	for i := range prints {
		prints[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return prints
}
