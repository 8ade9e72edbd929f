package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"graderd/internal/contest"
)

const (
	idColumn       = "mlp_id"
	nameColumn     = "mlp_name"
	seedColumn     = "mlp_seed"
	weightsColumn  = "weights"
	truthColumn    = "all_layer_means"
	finalColumn    = "final_means"
	varianceColumn = "avg_variance"
	samplingColumn = "sampling_budget_breakdown"

	replaceIt = "copy, download or bake the dataset again"
)

// readParquet runs read on a data file, and decides whose fault any failure is.
func (d *Dataset) readParquet(f dataFile, content io.ReaderAt, read func(*file.Reader) error) (err error) {
	watched := &watchedReader{ReaderAt: content}
	defer func() {
		// The library indexes by numbers from the file without checking them.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		_, disk := errors.AsType[*fs.PathError](err)
		switch {
		case watched.fault != nil:
			err = watched.fault
		case err == nil, disk, errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		case contest.IsRefusal(err):
			err = contest.Refuse("%s: %w; %s", d.locate(f.Name), err, replaceIt)
		default:
			err = contest.Refuse("%s is truncated or corrupt (%w); %s", d.locate(f.Name), err, replaceIt)
		}
	}()

	properties := parquet.NewReaderProperties(nil)
	// Without this, a row group's whole column is read into memory.
	properties.BufferedStreamEnabled = true
	// pyarrow puts a whole MLP in one page.
	properties.MaxCompressedPageSize = max(256<<20, 2*d.weightBytes())
	properties.MaxUncompressedPageSize = properties.MaxCompressedPageSize
	reader, err := file.NewParquetReader(io.NewSectionReader(watched, 0, f.Size), file.WithReadProps(properties))
	if err != nil {
		return err
	}
	return read(reader)
}

// A watchedReader remembers a disk or network fault, which the library would report like a corrupt file.
type watchedReader struct {
	io.ReaderAt
	fault error
}

func (w *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, offset)
	if err != nil && err != io.EOF { // a wrapped EOF is a dropped connection
		w.fault = err
	}
	return n, err
}

// openColumn opens a column whose values are of the given type and lie within that many levels of lists.
func openColumn(group *file.RowGroupReader, name string, kind parquet.Type, lists int) (file.ColumnChunkReader, error) {
	columns := group.MetaData().Schema
	for i := range columns.NumColumns() {
		column := columns.Column(i)
		if column.ColumnPath()[0] != name {
			continue
		}
		if column.PhysicalType() != kind || int(column.MaxRepetitionLevel()) != lists {
			return nil, contest.Refuse("column %s holds %s in %d dimensions instead of %s in %d",
				name, column.PhysicalType(), column.MaxRepetitionLevel(), kind, lists)
		}
		return group.Column(i)
	}
	return nil, contest.Refuse("column %s is missing", name)
}
