package report

import (
	"regexp"
	"strconv"
	"strings"
)

// controls match what a terminal acts on: a command with parameters, a title or link, and the characters that move the cursor.
var controls = regexp.MustCompile(`\x1b\[([0-9;?]*)([@-~])|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)|[\r\n\x08\a]`)

// Screen is what a terminal would be left showing of some output, without its colours. Other control characters stay, for Plain.
func Screen(output string) string {
	lines, row, column := [][]rune{nil}, 0, 0
	write := func(text string) {
		for _, r := range text {
			for len(lines[row]) <= column {
				lines[row] = append(lines[row], ' ')
			}
			lines[row][column] = r
			column++
		}
	}
	for {
		at := controls.FindStringSubmatchIndex(output)
		if at == nil {
			break
		}
		write(output[:at[0]])
		command, n := output[at[0]], 0
		if at[4] >= 0 {
			command = output[at[4]]
			n, _ = strconv.Atoi(output[at[2]:at[3]]) // none is 0
		}
		switch output = output[at[1]:]; command {
		case '\n':
			if row, column = row+1, 0; row == len(lines) {
				lines = append(lines, nil)
			}
		case '\r':
			column = 0
		case 'G':
			column = min(max(1, n)-1, len(lines[row]))
		case '\b', 'D':
			column = max(0, column-max(1, n))
		case 'A':
			row = max(0, row-max(1, n))
			column = min(column, len(lines[row]))
		case 'K':
			if n == 0 {
				lines[row] = lines[row][:min(column, len(lines[row]))]
			} else {
				lines[row], column = nil, 0
			}
		}
	}
	write(output)
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = string(line)
	}
	return strings.Join(texts, "\n")
}
