package sampler

// code is what a profile needs of a code object.
type code struct {
	file, name string
	firstLine  int
	table      []byte // co_linetable
}

// sumByLine reads the table as CPython's Objects/locations.md describes it. A byte with its top bit set begins
// an entry, and holds its form and how many instructions it covers. The form says how the line changes.
func (c *code) sumByLine(instructions map[int]float64) map[int]float64 {
	sums := map[int]float64{}
	line, next := c.firstLine, 0
	for i, b := range c.table {
		if b < 0x80 {
			continue
		}
		switch form := int(b >> 3 & 15); form {
		case 11, 12:
			line += form - 10
		case 13, 14:
			line += signedNumber(c.table[i+1:])
		}
		for range b&7 + 1 {
			if seconds, sampled := instructions[next]; sampled {
				sums[line] += seconds
			}
			next++
		}
	}
	return sums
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
