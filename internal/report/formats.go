package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Figure shows a number that may be missing, to four digits.
func Figure(value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.4g", *value)
}

// Score shows a score that may be missing. All have an exponent, so that a column of them can be compared at a glance.
func Score(value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.3e", *value)
}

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
