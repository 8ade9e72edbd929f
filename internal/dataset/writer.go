package dataset

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"graderd/internal/contest"
)

// A rowWriter turns the output of bake.py into Parquet, one row group per MLP.
type rowWriter struct {
	recipe Recipe
	file   *file.Writer
}

// A batchWriter is a typed column of the Parquet library.
type batchWriter[T any] interface {
	WriteBatch(values []T, definitions, repetitions []int16) (int64, error)
}

func newRowWriter(out io.Writer, r Recipe) (*rowWriter, error) {
	// Random floats gain nothing from a dictionary or from compression.
	properties := parquet.NewWriterProperties(parquet.WithDictionaryDefault(false), parquet.WithStats(false))
	// The wrapper hides Close, so that the caller can still sync the file.
	writer, err := file.NewParquetWriterWithError(struct{ io.Writer }{out}, parquetSchema(), file.WithWriterProps(properties))
	if err != nil {
		return nil, err
	}
	types, err := arrowSchema(r.Width, r.Depth)
	if err != nil {
		return nil, err
	}
	return &rowWriter{r, writer}, writer.AppendKeyValueMetadata("ARROW:schema", types)
}

func (w *rowWriter) close() error { return w.file.Close() }

func (w *rowWriter) writeRow(in io.Reader, index int) error {
	r := w.recipe
	group, err := w.file.AppendRowGroupChecked()
	if err != nil {
		return err
	}
	// The name says nothing of the seed, which estimators must not learn.
	name := fmt.Sprintf("%s-%04d", r.Split, index)
	err = errors.Join(writeScalar(group, int32(index)), writeScalar(group, parquet.ByteArray(name)), writeScalar(group, r.Seeds[index]))
	if err != nil {
		return err
	}
	if err := writeArray(group, in, shape{r.Depth, r.Width, r.Width}); err != nil {
		return err
	}
	var truth bytes.Buffer
	if err := writeArray(group, io.TeeReader(in, &truth), shape{r.Depth, r.Width}); err != nil {
		return err
	}
	truth.Next(4 * (r.Depth - 1) * r.Width)
	if err := writeArray(group, &truth, shape{r.Width}); err != nil {
		return err
	}

	var tail struct{ Variance, Seconds float64 }
	if err := binary.Read(in, binary.LittleEndian, &tail); err != nil {
		return err
	}
	// Baking runs outside flopscope, so no FLOPs are counted and all its time is residual.
	sampling, err := json.Marshal(contest.Breakdown{Wall: tail.Seconds, Residual: tail.Seconds, ByNamespace: map[string]contest.Namespace{}})
	if err != nil {
		return err
	}
	return errors.Join(writeScalar(group, tail.Variance), writeScalar(group, parquet.ByteArray(sampling)), group.Close())
}

func writeScalar[T any](group file.SerialRowGroupWriter, value T) error {
	column, err := group.NextColumn()
	if err != nil {
		return err
	}
	_, err = column.(batchWriter[T]).WriteBatch([]T{value}, []int16{1}, nil)
	return err
}

func writeArray(group file.SerialRowGroupWriter, in io.Reader, s shape) error {
	column, err := group.NextColumn()
	if err != nil {
		return err
	}
	values, repetitions := make([]float32, s.batch()), make([]int16, s.batch())
	definitions := slices.Repeat([]int16{column.Descr().MaxDefinitionLevel()}, s.batch())
	for offset := 0; offset < s.size(); offset += len(values) {
		n := min(len(values), s.size()-offset)
		if _, err := io.ReadFull(in, arrow.Float32Traits.CastToBytes(values[:n])); err != nil {
			return err
		}
		s.repetitions(repetitions[:n], offset)
		if _, err := column.(batchWriter[float32]).WriteBatch(values[:n], definitions[:n], repetitions[:n]); err != nil {
			return err
		}
	}
	return nil
}
