package input

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	mostRows    = 100_000
	mostColumns = 1000
	longestRow  = 256 << 10
)

var errLongRow = fmt.Errorf("a row is longer than the limit of %s; look for a quote that is not closed", humanize.IBytes(longestRow))

// A Column is the names that one may have. Rows have its cells under the first. Of several in one sheet, the earliest here is read.
type Column []string

// A Sheet is a CSV file with a header.
type Sheet struct {
	Rows    []Row
	Ignored []string // columns that were not asked for
}

// A Row has its cells by column, without the space around them. A column that the sheet lacks has no key.
type Row struct {
	Line  int
	Cells map[string]string
}

// ReadSheet reads CSV as spreadsheets save it, with commas, semicolons or tabs. Columns may come in any order and case,
// with spaces for underscores. It leaves out titles above the header, repeats of the header, and blank rows.
func ReadSheet(data []byte, required, optional []Column) (sheet Sheet, err error) {
	text, err := sheetText(data)
	if err != nil {
		return sheet, err
	}
	h, err := findHeader(text, required)
	if err != nil {
		return sheet, err
	}
	places, ignored, err := h.locate(slices.Concat(required, optional))
	if err != nil {
		return sheet, err
	}
	sheet.Ignored = ignored
	for {
		cells, err := h.reader.next()
		if errors.Is(err, io.EOF) {
			return sheet, nil
		}
		if err != nil {
			return sheet, err
		}
		if slices.Equal(cells, h.cells) {
			continue
		}
		if len(sheet.Rows) == mostRows {
			return sheet, fmt.Errorf("it has more than %d rows, which is the limit; split it into several files", mostRows)
		}
		row := Row{Cells: map[string]string{}}
		row.Line, _ = h.reader.FieldPos(0)
		if len(cells) > len(h.cells) {
			return sheet, fmt.Errorf("line %d has %d cells, but the header has %d; put a cell that holds a %q in quotes", row.Line, len(cells), len(h.cells), h.reader.Comma)
		}
		for key, i := range places {
			row.Cells[key] = ""
			if i < len(cells) {
				row.Cells[key] = unguarded(cells[i])
			}
		}
		sheet.Rows = append(sheet.Rows, row)
	}
}

func sheetText(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return nil, errors.New("it is a workbook or another zip file; save the sheet as CSV")
	}
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	return text, checkUTF8(text)
}

// unguarded takes off the apostrophe with which our own exports keep a text from being a formula.
func unguarded(cell string) string {
	if len(cell) > 1 && cell[0] == '\'' && strings.IndexByte("=+-@", cell[1]) >= 0 {
		return cell[1:]
	}
	return cell
}

// A rowReader gives the parser only so many bytes for each row, since one comma costs it 40 bytes.
type rowReader struct {
	*csv.Reader
	source *io.LimitedReader
}

func newRowReader(text []byte, separator rune) *rowReader {
	// Empty lines count towards the row after them.
	source := &io.LimitedReader{R: bytes.NewReader(bytes.TrimRight(text, "\n"))}
	reader := csv.NewReader(source)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t'
	reader.ReuseRecord = true
	return &rowReader{reader, source}
}

// next passes over blank rows, and cuts off the blank cells at a row's end. The next call overwrites the cells.
func (r *rowReader) next() (cells []string, err error) {
	const readAhead = 4096 // the parser's buffer
	for len(cells) == 0 && err == nil {
		r.source.N = longestRow + readAhead
		cells, err = r.Read()
		if r.source.N == 0 {
			return nil, errLongRow
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
	}
	return cells, err
}
