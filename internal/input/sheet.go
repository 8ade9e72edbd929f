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

// A Sheet is a CSV file with a header.
type Sheet struct {
	Rows    []Row
	Ignored []string // columns that were not asked for
}

// A Row has its cells by column, without the space around them.
type Row struct {
	Line  int
	Cells map[string]string
}

// ReadSheet reads CSV as spreadsheets save it, with commas, semicolons or tabs. Columns may come in any order and case,
// with spaces for underscores. Blank rows are left out.
func ReadSheet(data []byte, required, optional []string) (sheet Sheet, err error) {
	text, err := Text(data)
	if err == nil {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
		err = checkUTF8(text)
	}
	if err != nil {
		return sheet, err
	}
	// Excel's own way to name the separator. Its line stays, so that the others keep their numbers.
	if first, _, _ := bytes.Cut(text, []byte("\n")); len(first) == len("sep=;") && bytes.EqualFold(first[:4], []byte("sep=")) {
		text = text[len(first):]
	}
	reader, columns, err := readHeader(text, required)
	if err != nil {
		return sheet, err
	}
	for i, column := range columns {
		switch {
		case column == "":
		case !slices.Contains(required, column) && !slices.Contains(optional, column):
			sheet.Ignored = append(sheet.Ignored, column)
		case slices.Index(columns, column) < i:
			return sheet, fmt.Errorf("the column %s is there twice; remove one", column)
		}
	}
	for {
		cells, err := reader.next()
		if errors.Is(err, io.EOF) {
			return sheet, nil
		}
		if err != nil {
			return sheet, err
		}
		if len(sheet.Rows) == mostRows {
			return sheet, fmt.Errorf("it has more than %d rows, which is the limit; split it into several files", mostRows)
		}
		row := Row{Cells: map[string]string{}}
		row.Line, _ = reader.FieldPos(0)
		if len(cells) > len(columns) {
			return sheet, fmt.Errorf("line %d has %d cells, but there are %d columns; put a cell that holds a %q in quotes", row.Line, len(cells), len(columns), reader.Comma)
		}
		for i, cell := range cells {
			if slices.Contains(required, columns[i]) || slices.Contains(optional, columns[i]) {
				row.Cells[columns[i]] = cell
			}
		}
		sheet.Rows = append(sheet.Rows, row)
	}
}

// readHeader finds the separator with which the first row has the required columns.
func readHeader(text []byte, required []string) (*rowReader, []string, error) {
	missing := required
	for _, separator := range ",;\t" {
		reader := newRowReader(text, separator)
		columns, err := reader.next() // with the wrong separator, it may not parse
		if errors.Is(err, errLongRow) {
			return nil, nil, err
		}
		if len(columns) > mostColumns {
			return nil, nil, fmt.Errorf("it has %d columns, and the limit is %d", len(columns), mostColumns)
		}
		for i, column := range columns {
			columns[i] = strings.Join(strings.Fields(strings.ToLower(column)), "_")
		}
		lacks := slices.DeleteFunc(slices.Clone(required), func(name string) bool { return slices.Contains(columns, name) })
		if len(lacks) == 0 {
			return reader, slices.Clone(columns), nil
		}
		if len(lacks) < len(missing) {
			missing = lacks
		}
	}
	return nil, nil, fmt.Errorf("its first row must name the columns, and lacks %s; save the sheet as CSV with such a row", strings.Join(missing, ", "))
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
