package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const mostTitleRows = 20

// A header is the row that names a sheet's columns.
type header struct {
	reader       *rowReader // of the rows below it
	line         int
	cells, names []string
}

// findHeader finds the first row that has the required columns, and the separator with which it has them.
func findHeader(text []byte, required []Column) (found header, err error) {
	missing := header{}.lacks(required)
	for _, separator := range ",;\t" {
		reader := newRowReader(text, separator)
		for range mostTitleRows + 1 {
			cells, err := reader.next()
			if errors.Is(err, errLongRow) && found.reader == nil {
				return found, err
			}
			if err != nil { // a title need not parse, nor a row with the wrong separator
				continue
			}
			if len(cells) > mostColumns {
				return found, fmt.Errorf("it has %d columns, and the limit is %d", len(cells), mostColumns)
			}
			h := newHeader(reader, cells)
			lacks := h.lacks(required)
			if len(lacks) < len(missing) {
				missing = lacks
			}
			if len(lacks) > 0 {
				continue
			}
			if found.reader == nil || h.line < found.line {
				found = h
			}
			break
		}
	}
	if found.reader == nil {
		return found, fmt.Errorf("a row near its top must name the columns, and it lacks %s; save the sheet as CSV with such a row", strings.Join(missing, ", "))
	}
	return found, nil
}

func newHeader(reader *rowReader, cells []string) header {
	h := header{reader: reader, cells: slices.Clone(cells)}
	h.line, _ = reader.FieldPos(0)
	for _, cell := range cells {
		h.names = append(h.names, strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(cell), "-", " ")), "_"))
	}
	return h
}

// index is -1 for a column that is not there.
func (h header) index(column Column) int {
	for _, name := range column {
		if i := slices.Index(h.names, name); i >= 0 {
			return i
		}
	}
	return -1
}

func (h header) lacks(columns []Column) (missing []string) {
	for _, column := range columns {
		if h.index(column) < 0 {
			missing = append(missing, column[0])
		}
	}
	return missing
}

// locate says where in a row each of the columns is, and which others there are.
func (h header) locate(columns []Column) (places map[string]int, ignored []string, err error) {
	places, ignored = map[string]int{}, slices.Clone(h.names)
	for _, column := range columns {
		i := h.index(column)
		if i < 0 {
			continue
		}
		if slices.Contains(h.names[i+1:], h.names[i]) {
			return nil, nil, fmt.Errorf("the column %s is there twice; remove one", h.names[i])
		}
		places[column[0]], ignored[i] = i, ""
	}
	return places, slices.DeleteFunc(ignored, func(name string) bool { return name == "" }), nil
}
