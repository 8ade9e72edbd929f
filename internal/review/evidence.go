package review

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"graderd/internal/blob"
	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/report"
	"graderd/internal/submission"
	"graderd/store"
)

// mostSource is how many bytes of code one page shows.
const mostSource = 1 << 20

// Evidence is a grading in the admins' view, with the findings of all its submission's gradings, its likes among other teams, and its source.
type Evidence struct {
	Report    report.Report      `json:"report"`
	Clearance *contest.Clearance `json:"clearance"`
	Findings  []Finding          `json:"findings" doc:"the flags of its gradings in every round, and its likeness to an earlier entry"`
	Copies    *Group             `json:"copies"`
	Files     []File             `json:"files"`

	spent map[place]float64
}

// A File has its text if it is Python and fits.
type File struct {
	Name  string   `json:"name"`
	Size  int64    `json:"size"`
	Lines []string `json:"lines,omitempty"`
}

// Gather unpacks the archive under tempDir for a moment. Nothing of it runs.
func Gather(ctx context.Context, s *store.Store, lookup store.Lookup, tempDir string) (e Evidence, err error) {
	lookup.Unapplied = true
	record, err := s.Record(ctx, lookup)
	if err != nil {
		return e, err
	}
	sub := record.Grading.Submission
	e.Report, e.Clearance = report.New(record.Grading, record.Results, report.Admin), sub.Clearance
	e.spent = timeByLine(e.Report)
	files, err := gatherFiles(ctx, s, []string{sub.ID})
	if err != nil {
		return e, err
	}
	e.Findings, e.Copies = append([]Finding{}, files[sub.ID].findings...), files[sub.ID].copies
	e.Files, err = readSource(ctx, s, sub.Archive, tempDir)
	return e, err
}

// Waiting lists the kinds of which some findings are not cleared.
func (e Evidence) Waiting() []Kind { return waiting(e.Findings) }

// Title says what kind of finding it is, and where.
func (f Finding) Title() string {
	titles := map[Kind]string{Suspects: "Flagged for what the entry did", Copied: "A copy", Noise: "Flagged for noise on the host"}
	if !f.Current {
		return fmt.Sprintf("%s, in a grading of round %s that does not count", titles[f.Kind], f.Round)
	}
	return fmt.Sprintf("%s, in round %s", titles[f.Kind], f.Round)
}

func readSource(ctx context.Context, s *store.Store, sum, tempDir string) (files []File, err error) {
	defer contest.Doing(&err, "read the submission's files")
	if kept, err := blob.Archives(s.Queries).Has(ctx, sum); !kept {
		return []File{}, err
	}
	var archive bytes.Buffer
	if err := blob.Archives(s.Queries).Copy(ctx, sum, &archive); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(tempDir, "review-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	entry, err := submission.Extract(&archive, dir)
	if failure, err := submission.Invalid(err); failure != nil || err != nil {
		return []File{}, err
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		info, err := file.Info()
		if err == nil {
			files = append(files, File{Name: name, Size: info.Size()})
		}
		return err
	})
	order := func(f File) int {
		return slices.Index([]bool{f.Name == entry.File, path.Ext(f.Name) == ".py", true}, true)
	}
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(order(a), order(b)) })
	for i, left := 0, int64(mostSource); i < len(files) && order(files[i]) < 2 && err == nil; i++ {
		if files[i].Size <= left {
			left -= files[i].Size
			files[i].Lines, err = readLines(path.Join(dir, files[i].Name))
		}
	}
	return files, err
}

// readLines counts lines as Python does.
func readLines(file string) ([]string, error) {
	data, err := os.ReadFile(file)
	if err == nil {
		data, err = input.Text(data)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(contest.CleanText(string(data)))
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n"), err
}

// Seconds is the residual time that the samples put on a line of a file, over all public MLPs.
func (e Evidence) Seconds(file string, line int) float64 { return e.spent[place{file, line}] }

type place struct {
	file string
	line int
}

func timeByLine(r report.Report) map[place]float64 {
	spent := map[place]float64{}
	for i := 0; r.Results != nil && i < len(r.Results.MLPs); i++ {
		for _, line := range r.Results.MLPs[i].Profile {
			spent[place{line.File, line.Line}] += line.Seconds
		}
	}
	return spent
}
