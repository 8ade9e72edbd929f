package intake

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/input"
)

const (
	maxSheetBytes = 32 << 20
	shownProblems = 20
)

// A Past is a submission that was sent to another grader, as a row of an import's file gives it.
type Past struct {
	contest.Submission
	Line int
	Path string // of its archive
}

// ReadPast reads an import's file. It also returns the columns that it does not know.
func ReadPast(path, round string, now time.Time) (rows []Past, ignored []string, err error) {
	data, err := input.ReadFile(path, maxSheetBytes)
	var sheet input.Sheet
	if err == nil {
		sheet, err = input.ReadSheet(data, []string{"id", "participant", "archive", "submitted_at"}, []string{"official_score"})
	}
	if err == nil && len(sheet.Rows) == 0 {
		err = errors.New("it has 0 submissions; add a row for each")
	}
	if err != nil {
		return nil, nil, contest.Refuse("%s: %w", path, err)
	}
	var wrong problems
	lines := map[string]int{}
	for _, row := range sheet.Rows {
		past, err := readPast(row, filepath.Dir(path), round, now)
		if line, taken := lines[past.ID]; taken && err == nil {
			err = fmt.Errorf("the id %s is on line %d too", past.ID, line)
		}
		wrong.add(row.Line, err)
		rows, lines[past.ID] = append(rows, past), row.Line
	}
	return rows, sheet.Ignored, wrong.refusal()
}

var roundedID = regexp.MustCompile(`^\d[\d.,]*[Ee]\+\d+$`)

func readPast(row input.Row, dir, round string, now time.Time) (p Past, err error) {
	p = Past{Line: row.Line, Path: filepath.FromSlash(strings.ReplaceAll(row.Cells["archive"], `\`, "/"))}
	if p.Submission, err = ReadPastSubmission(func(column string) string { return row.Cells[column] }, round, now); err == nil && p.Path == "" {
		err = errors.New("archive is empty; give the path of its file")
	}
	if !filepath.IsAbs(p.Path) {
		p.Path = filepath.Join(dir, p.Path)
	}
	return p, err
}

// ReadPastSubmission reads all cells of an import's row but its archive.
func ReadPastSubmission(cell func(column string) string, round string, now time.Time) (sub contest.Submission, err error) {
	sub = contest.Submission{ID: cell("id"), Participant: cell("participant"), Round: round, Imported: true}
	if roundedID.MatchString(sub.ID) {
		return sub, fmt.Errorf("id is %.40q, which a spreadsheet has rounded; format that column as text, and enter the ids again", sub.ID)
	}
	if sub.SubmittedAt, err = readTime(cell("submitted_at")); err != nil {
		return sub, err
	}
	if sub, err = admission.Identify(sub); err != nil {
		return sub, err
	}
	if sub.SubmittedAt.After(now) {
		return sub, fmt.Errorf("submitted_at is %q, which is in the future; a time without a zone is taken for UTC", cell("submitted_at"))
	}
	sub.OfficialScore, err = readScore(cell("official_score"))
	return sub, err
}

// readTime takes only dates whose day cannot be mistaken for their month.
func readTime(text string) (time.Time, error) {
	for _, date := range []string{"2006-1-2", "2006/1/2", "2.1.2006"} {
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", " 3:04:05 PM", " 3:04 PM", ""} {
			for _, zone := range []string{"", "Z07:00", " Z07:00", "Z0700", " Z0700", "Z07", " UTC", " GMT"} {
				if t, err := time.Parse(date+clock+zone, strings.ToUpper(text)); err == nil && (clock != "" || zone == "") {
					return t.UTC().Truncate(time.Microsecond), nil // as PostgreSQL keeps it
				}
			}
		}
	}
	if strings.Contains(text, "/") {
		return time.Time{}, fmt.Errorf("submitted_at is %.40q, in which the day or the month may come first; format that column as 2026-03-01 12:00:00", text)
	}
	return time.Time{}, fmt.Errorf("submitted_at is %.40q; write 2026-03-01 12:00:00 for UTC, or 2026-03-01T12:00:00+01:00", text)
}

var groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)

func readScore(text string) (*float64, error) {
	if slices.Contains([]string{"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}, strings.ToLower(text)) {
		return nil, nil
	}
	if groupedDigits.MatchString(text) {
		return nil, fmt.Errorf("official_score is %q, whose comma may be a decimal point or may group digits; write it with a point", text)
	}
	score, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !(score >= 0) || math.IsInf(score, 0) {
		return nil, fmt.Errorf("official_score is %.40q; it must be a number that is not negative, or empty", text)
	}
	return &score, nil
}

// problems lets an admin mend many rows in one go.
type problems struct {
	count int
	shown []string
}

func (p *problems) add(line int, err error) {
	if err == nil {
		return
	}
	if p.count++; p.count <= shownProblems {
		p.shown = append(p.shown, fmt.Sprintf("line %d: %v", line, err))
	}
}

func (p *problems) refusal() error {
	if p.count == 0 {
		return nil
	}
	if p.count > shownProblems {
		p.shown = append(p.shown, fmt.Sprintf("and %d more", p.count-shownProblems))
	}
	return contest.Refuse("nothing was imported, as %s mending:\n  %s", english.Plural(p.count, "row needs", "rows need"), strings.Join(p.shown, "\n  "))
}
