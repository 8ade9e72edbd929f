package sampler

import (
	"maps"
	"slices"

	"graderd/internal/cpython"
)

// code is what a profile needs of a code object.
type code struct {
	file, name string
	firstLine  int
	table      []byte // co_linetable
}

// sumByLine turns seconds by instruction into seconds by line.
func (c *code) sumByLine(layout *cpython.Layout, instructions map[int]float64) map[int]float64 {
	sums := map[int]float64{}
	sampled := slices.Sorted(maps.Keys(instructions))
	line, end := c.firstLine, 0
	for count, change := range layout.Lines(c.table) {
		line, end = line+change, end+count
		for ; len(sampled) > 0 && sampled[0] < end; sampled = sampled[1:] {
			sums[line] += instructions[sampled[0]]
		}
	}
	return sums
}
