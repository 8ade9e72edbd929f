package dataset

// A row of weights is a nested list of many millions of floats, so no row is ever built in memory.
// A column is read in batches, and its repetition levels are checked against the shape on the way.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"graderd/internal/contest"
)

// batchValues keeps a batch and its levels within the CPU's cache.
const batchValues = 64 << 10

// A batchReader is a typed column of the Parquet library.
type batchReader[T any] interface {
	ReadBatch(size int64, values []T, definitions, repetitions []int16) (int64, int, error)
	Err() error
}

// readScalars calls use with the value in each row of a rowGroup that is wanted.
func readScalars[T any](g rowGroup, reader *file.RowGroupReader, name string, kind parquet.Type, use func(*contest.MLP, T) error) error {
	column, err := openColumn(reader, name, kind, 0)
	if err != nil {
		return err
	}
	defer column.Close()
	value, definition := make([]T, 1), make([]int16, 1)
	for row, mlp := range g.rows {
		_, n, err := column.(batchReader[T]).ReadBatch(1, value, definition, nil)
		switch {
		case err != nil:
			return err
		case column.Err() != nil:
			return column.Err()
		case mlp == nil:
			continue
		case n == 0:
			return contest.Refuse("%s of MLP %d is null", name, g.first+row)
		}
		if err := use(mlp, value[0]); err != nil {
			return contest.Refuse("%s of MLP %d %w", name, g.first+row, err)
		}
	}
	return nil
}

// A shape is the dimensions of the array in each row of a column.
type shape []int

func (s shape) size() int {
	size := 1
	for _, n := range s {
		size *= n
	}
	return size
}

// batch is how many values to handle at a time: a whole number of innermost lists.
func (s shape) batch() int {
	line := s[len(s)-1]
	return min(s.size(), batchValues/line*line)
}

// repetitions fills in Parquet's repetition levels for a batch that starts at offset within a row.
// A value's level is the number of lists around it that it is not the first value of.
func (s shape) repetitions(levels []int16, offset int) {
	line := s[len(s)-1]
	for i := range line {
		levels[i] = int16(len(s))
	}
	for filled := line; filled < len(levels); filled *= 2 {
		copy(levels[filled:], levels[:filled])
	}
	for i := 0; i < len(levels); i += line {
		level := len(s) - 1
		for level > 0 && (offset+i)%s[level-1:].size() == 0 {
			level--
		}
		levels[i] = int16(level)
	}
}

func (s shape) String() string {
	return strings.ReplaceAll(fmt.Sprint([]int(s)), " ", ", ")
}

// An arrayReader reads a float32 column in batches, so that memory doesn't grow with the row or the row group.
type arrayReader struct {
	column batchReader[float32]
	name   string
	shape  shape

	values                             []float32
	definitions, repetitions, expected []int16
}

// A stream yields one row's values in batches, each valid until the next.
type stream func(yield func([]float32) error) error

func (s stream) appendTo(values *[]float32) error {
	return s(func(batch []float32) error {
		*values = append(*values, batch...)
		return nil
	})
}

// readArrays calls use for each row of a rowGroup that is wanted. use must read the stream exactly once.
func readArrays(ctx context.Context, g rowGroup, reader *file.RowGroupReader, name string, s shape, use func(*contest.MLP, stream) error) error {
	column, err := openColumn(reader, name, parquet.Types.Float, len(s))
	if err != nil {
		return err
	}
	defer column.Close()
	n := s.batch()
	r := &arrayReader{column.(batchReader[float32]), name, s, make([]float32, n), make([]int16, n), make([]int16, n), make([]int16, n)}
	for row, mlp := range g.rows {
		values := func(yield func([]float32) error) error { return r.row(ctx, g.first+row, yield) }
		if mlp == nil {
			err = values(nil)
		} else {
			err = use(mlp, values)
		}
		if err != nil {
			return err
		}
	}
	// Only the value after a row shows that the row has ended.
	levels, _, err := r.read(1)
	if err == nil && levels > 0 && r.repetitions[0] != 0 {
		return r.wrongShape(g.first + len(g.rows) - 1)
	}
	return err
}

// row reads the array of the MLP with that index, or skips it if yield is nil.
func (r *arrayReader) row(ctx context.Context, index int, yield func([]float32) error) error {
	size := r.shape.size()
	for offset := 0; offset < size; offset += len(r.values) {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(len(r.values), size-offset)
		levels, values, err := r.read(n)
		if err != nil {
			return err
		}
		r.shape.repetitions(r.expected[:n], offset)
		switch {
		case offset == 0 && levels > 0 && r.repetitions[0] != 0:
			return r.wrongShape(index - 1)
		case levels < n || !slices.Equal(r.repetitions[:n], r.expected[:n]):
			if values < levels {
				return contest.Refuse("%s of MLP %d has a null or an empty list", r.name, index)
			}
			return r.wrongShape(index)
		case yield == nil:
			continue
		case values < n:
			return contest.Refuse("%s of MLP %d has a null", r.name, index)
		}
		if i := firstNonFinite(r.values[:n]); i >= 0 {
			return contest.Refuse("%s of MLP %d has the non-finite value %v at position %d", r.name, index, r.values[i], offset+i)
		}
		if err := yield(r.values[:n]); err != nil {
			return err
		}
	}
	return nil
}

func (r *arrayReader) read(n int) (levels, values int, err error) {
	total, values, err := r.column.ReadBatch(int64(n), r.values, r.definitions, r.repetitions)
	if err == nil {
		err = r.column.Err() // a page that can't be read looks like the end of the column
	}
	return int(total), values, err
}

func (r *arrayReader) wrongShape(index int) error {
	return contest.Refuse("%s of MLP %d does not have the shape %v that the metadata's width and depth call for", r.name, index, r.shape)
}

func firstNonFinite(values []float32) int {
	const exponent = 0x7f800000
	for i, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return i
		}
	}
	return -1
}
