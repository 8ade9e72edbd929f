package intake

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/input"
)

const maxSheetBytes = 32 << 20

// The second name of a column is the one in AIcrowd's export.
var (
	requiredColumns = []input.Column{{"id", "submission_id"}, {"participant", "team_name"}, {"archive", "download_links"}, {"submitted_at", "created_at"}}
	optionalColumns = []input.Column{
		{"official_score", "adjusted_score"}, {"official_status", "grading_status"}, {"late", "post_challenge"}, {"nominated"},
		{"participants"}, {"challenge_round"},
	}
)

// A Past is a submission that was sent to another grader, as a row of an import's file gives it.
type Past struct {
	contest.Submission
	Line int
	Path string // of its archive
}

// ReadPast reads an import's file. It also returns the columns that it does not know.
// Nominated rows come last, so that a choice is taken back before another takes its place.
func ReadPast(path, round string, now time.Time) (rows []Past, ignored []string, err error) {
	data, err := input.ReadFile(path, maxSheetBytes)
	var sheet input.Sheet
	if err == nil {
		sheet, err = input.ReadSheet(data, requiredColumns, optionalColumns)
	}
	if err == nil {
		err = checkOneRound(sheet.Rows)
	}
	if err != nil {
		return nil, nil, contest.Refuse("%s: %w", path, err)
	}
	var (
		wrong     input.Problems
		nominated []Past
	)
	lines, teams := map[string]int{}, teamNames(sheet.Rows)
	for _, row := range sheet.Rows {
		past, err := readPast(row, teams, filepath.Dir(path), round, now)
		if line, taken := lines[past.ID]; taken && err == nil {
			err = fmt.Errorf("the id %s is on line %d too", past.ID, line)
		}
		wrong.Add(row.Line, err)
		lines[past.ID] = row.Line
		if isSet(past.Marks.Nominated) {
			nominated = append(nominated, past)
		} else {
			rows = append(rows, past)
		}
	}
	return append(rows, nominated...), sheet.Ignored, wrong.Refusal("nothing was imported")
}

func isSet(mark *bool) bool { return mark != nil && *mark }

func checkOneRound(rows []input.Row) error {
	if len(rows) == 0 {
		return errors.New("it has 0 submissions; add a row for each")
	}
	first := rows[0]
	for _, row := range rows {
		if a, b := first.Cells["challenge_round"], row.Cells["challenge_round"]; a != b {
			return fmt.Errorf("line %d is of round %.40q, but line %d of %.40q; make a file for each round", first.Line, a, row.Line, b)
		}
	}
	return nil
}

func teamNames(rows []input.Row) map[string]bool {
	teams := map[string]bool{}
	for _, row := range rows {
		teams[row.Cells["participant"]] = true
	}
	return teams
}

func readPast(row input.Row, teams map[string]bool, dir, round string, now time.Time) (p Past, err error) {
	p.Line = row.Line
	// AIcrowd writes a dash for the team of everyone who has none.
	if team, person := row.Cells["participant"], row.Cells["participants"]; (team == "-" || team == "") && person != "" {
		if teams[person] {
			return p, fmt.Errorf("%.100q takes part alone here, but is a team's name in another row; to keep them apart, change one name, or else give it as the team here", person)
		}
		row.Cells["participant"] = person
	}
	if p.Submission, err = ReadPastSubmission(row.Cells, round, now); err != nil {
		return p, err
	}
	archive := row.Cells["archive"]
	switch {
	case archive == "":
		return p, errors.New("archive is empty; give the path of its file")
	case strings.Contains(archive, "://"):
		return p, errors.New("archive is a link; download it, and give the path of its file")
	}
	p.Path = filepath.FromSlash(strings.ReplaceAll(archive, `\`, "/"))
	if !filepath.IsAbs(p.Path) {
		p.Path = filepath.Join(dir, p.Path)
	}
	return p, nil
}

// ReadPastSubmission reads all cells of an import's row but its archive.
func ReadPastSubmission(cells map[string]string, round string, now time.Time) (sub contest.Submission, err error) {
	sub = contest.Submission{ID: cells["id"], Round: round, Imported: true}
	if err := input.Intact("id", sub.ID); err != nil {
		return sub, err
	}
	if sub.Participant, err = input.Name("participant", cells["participant"]); err != nil {
		return sub, err
	}
	if sub.SubmittedAt, err = input.Date("submitted_at", cells["submitted_at"]); err != nil {
		return sub, err
	}
	if sub, err = admission.Identify(sub); err != nil {
		return sub, err
	}
	if sub.SubmittedAt.After(now) {
		return sub, fmt.Errorf("submitted_at is %q, which is in the future; a time without a zone is taken for UTC", cells["submitted_at"])
	}
	if sub.OfficialScore, err = input.Score("official_score", cells["official_score"]); err != nil {
		return sub, err
	}
	sub.Marks, err = readMarks(cells)
	return sub, err
}

func readMarks(cells map[string]string) (m contest.ImportMarks, err error) {
	var wrong []error
	mark := func(column string, read func(column, cell string) (bool, error)) *bool {
		cell, there := cells[column]
		if !there {
			return nil
		}
		so, err := read(column, cell)
		wrong = append(wrong, err)
		return &so
	}
	m = contest.ImportMarks{Late: mark("late", input.Yes), Failed: mark("official_status", failed), Nominated: mark("nominated", input.Yes)}
	if isSet(m.Nominated) && (isSet(m.Late) || isSet(m.Failed)) {
		wrong = append(wrong, errors.New("it is nominated, but was late or failed, and so cannot be ranked; take one of the marks off"))
	}
	return m, errors.Join(wrong...)
}

// failed also knows AIcrowd's words for a submission that still waited.
func failed(column, cell string) (bool, error) {
	status := strings.ToLower(cell)
	if !input.Blank(cell) && !slices.Contains([]string{"graded", "failed", "submitted", "initiated", "ready"}, status) {
		return false, fmt.Errorf("%s is %.40q; write graded or failed", column, cell)
	}
	return status == "failed", nil
}
