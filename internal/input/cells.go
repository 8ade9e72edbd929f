package input

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"graderd/internal/contest"
)

// Each function here reads one cell of a sheet. The name of its column is for the message.

// Blank reports whether a cell is empty, or holds what programs write for nothing.
func Blank(cell string) bool {
	return slices.Contains([]string{"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}, strings.ToLower(cell))
}

var (
	roundedDigits = regexp.MustCompile(`^\d[\d.,]*[Ee]\+\d+$`)
	formulaError  = regexp.MustCompile(`^(#(NAME\?|N/A|[A-Z/0]+!)|Err:\d+)$`)
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
)

// Intact refuses a text that a spreadsheet has taken for a number or a formula, and so lost.
func Intact(column, cell string) error {
	switch {
	case roundedDigits.MatchString(cell):
		return fmt.Errorf("%s is %.40q, which a spreadsheet has rounded; format that column as text, and enter it again", column, cell)
	case formulaError.MatchString(cell):
		return fmt.Errorf("%s is %.40q, which is a spreadsheet's error; format that column as text, and enter it again", column, cell)
	}
	return nil
}

// Name reads a participant's. It refuses a stand-in for none, under which strangers would become one team.
func Name(column, cell string) (string, error) {
	if cell == "" || cell == "-" {
		return "", fmt.Errorf("%s is %q; give the team's name, or the own name of someone who takes part alone", column, cell)
	}
	if err := Intact(column, cell); err != nil {
		return "", err
	}
	return contest.PersonName(cell)
}

// Yes reads a mark. A blank is no.
func Yes(column, cell string) (bool, error) {
	switch word := strings.ToLower(cell); {
	case slices.Contains([]string{"true", "t", "yes", "y", "1", "1.0", "x"}, word):
		return true, nil
	case slices.Contains([]string{"false", "f", "no", "n", "0", "0.0"}, word), Blank(cell):
		return false, nil
	}
	return false, fmt.Errorf("%s is %.40q; write yes or no, or true or false", column, cell)
}

// Score reads a number that is not negative, with a decimal point or comma. A blank gives none.
func Score(column, cell string) (*float64, error) {
	if Blank(cell) {
		return nil, nil
	}
	if groupedDigits.MatchString(cell) {
		return nil, fmt.Errorf("%s is %q, whose comma may be a decimal point or may group digits; write it with a point", column, cell)
	}
	score, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if err != nil || !(score >= 0) || math.IsInf(score, 0) {
		return nil, fmt.Errorf("%s is %.40q; it must be a number that is not negative, or empty", column, cell)
	}
	return &score, nil
}
