package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/dustin/go-humanize/english"
)

// Figure shows a number that may be missing, to four digits.
func Figure(value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.4g", *value)
}

// Score shows a score that may be missing. It has six digits, since leaders can differ in the fifth, and always
// an exponent, so that a column of scores can be compared at a glance.
func Score(value *float64) string { return scientific(value, 6) }

// Rough is like Score, for figures that decide no rank, such as an interval's ends.
func Rough(value *float64) string { return scientific(value, 3) }

func scientific(value *float64, digits int) string {
	if value == nil {
		return "-"
	}
	return strconv.FormatFloat(*value, 'e', digits-1, 64)
}

// MLPs is a count with its noun: "1 MLP" or "2 MLPs".
func MLPs(n int) string { return english.Plural(n, "MLP", "MLPs") }

// byteOrderMark tells Excel that a file is UTF-8. Without it, Excel garbles names.
const byteOrderMark = "\ufeff"

// CSV writes rows for a spreadsheet. Numbers keep every digit, nil is empty, and all else goes through Cell.
func CSV(w io.Writer, rows ...[]any) error {
	records := make([][]string, len(rows))
	for i, row := range rows {
		records[i] = make([]string, len(row))
		for j, cell := range row {
			switch cell := cell.(type) {
			case nil:
			case *float64:
				if cell != nil {
					records[i][j] = fmt.Sprint(*cell)
				}
			case int, int64, float64:
				records[i][j] = fmt.Sprint(cell)
			default:
				records[i][j] = Cell(fmt.Sprint(cell))
			}
		}
	}
	if _, err := io.WriteString(w, byteOrderMark); err != nil {
		return err
	}
	return csv.NewWriter(w).WriteAll(records)
}

// JSON escapes even the control characters that JSON allows, since the output may go to a terminal.
func JSON(w io.Writer, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	var out strings.Builder
	for _, r := range string(data) + "\n" {
		if unicode.IsGraphic(r) || r == '\n' {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err = io.WriteString(w, out.String())
	return err
}
