package review

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/pysource"
	"graderd/internal/report"
	"graderd/internal/similar"
	"graderd/internal/submission"
	"graderd/store"
)

// mostSource is how many bytes of code one page shows.
const mostSource = 1 << 20

// Evidence is a grading in the admins' view, with the findings of all its submission's gradings, its likes among other teams, and its source.
type Evidence struct {
	Report    report.Report         `json:"report"`
	Clearance *contest.Clearance    `json:"clearance"`
	Findings  []Finding             `json:"findings" doc:"the flags of its gradings in every round, and its likeness to an earlier entry"`
	Copies    *Group                `json:"copies"`
	Matches   []contest.MatchedCase `json:"matches" doc:"its matches with earlier entries and then those of later ones with it, each the nearest first; at most 50"`
	Reruns    []Rerun               `json:"reruns" doc:"the latest in each round"`
	Gaps      []string              `json:"gaps" doc:"what the comparison of source has not read"`
	Source

	spent  map[place]float64
	graded []string
}

// A Source is an archive's files, and the places in them that the rules may ban. Those change no score, and put it on no list.
type Source struct {
	Files    []File         `json:"files"`
	Uses     []pysource.Use `json:"uses" doc:"of asyncio, flopscope's internals, hooks, and code built at run time; the changes first"`
	MoreUses int            `json:"more_uses" doc:"how many are left out"`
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
	for _, g := range append(record.Others, record.Grading) {
		if g.Current && g.State == contest.Graded {
			e.graded = append(e.graded, g.Round.Name)
		}
	}
	if e.Reruns, err = latestReruns(ctx, s, sub.ID); err != nil {
		return e, err
	}
	unread, err := UpdateMatches(ctx, s)
	if err != nil {
		return e, err
	}
	if e.Gaps, err = gaps(ctx, s, sub.ID, unread); err != nil {
		return e, err
	}
	found, err := gatherFindings(ctx, s, []string{sub.ID})
	if err != nil {
		return e, err
	}
	e.Findings, e.Copies = append([]Finding{}, found[sub.ID].findings...), found[sub.ID].copies
	e.Matches = append([]contest.MatchedCase{}, found[sub.ID].matches...)
	e.Source, err = readSource(ctx, s, sub.Archive, tempDir)
	return e, err
}

func gaps(ctx context.Context, s *store.Store, id string, unread int) ([]string, error) {
	notes := []string{}
	cut, err := s.SourceIsCut(ctx, id)
	if cut {
		notes = append(notes, fmt.Sprintf("Only the first %s tokens of its source are compared.", humanize.Comma(similar.MostTokens)))
	}
	if unread > 0 {
		notes = append(notes, UnreadNote(unread))
	}
	return notes, err
}

// GradedIn lists the rounds in which it can run again.
func (e Evidence) GradedIn() []string { return e.graded }

// Waiting lists the kinds of which some findings are not cleared.
func (e Evidence) Waiting() []Kind { return waiting(e.Findings) }

// Title says what kind of finding it is, and where.
func (f Finding) Title() string {
	titles := map[Kind]string{Suspects: "Flagged for what the entry did", Copied: "A copy", Similar: "Similar source", Noise: "Flagged for noise on the host"}
	if !f.Current {
		return fmt.Sprintf("%s, in a grading of round %s that does not count", titles[f.Kind], f.Round)
	}
	return fmt.Sprintf("%s, in round %s", titles[f.Kind], f.Round)
}

// readSource gives none for an archive that is no longer kept.
func readSource(ctx context.Context, s *store.Store, sum, tempDir string) (source Source, err error) {
	defer contest.Doing(&err, "read the submission's files")
	if kept, err := s.HasArchive(ctx, sum); !kept {
		return noSource(), err
	}
	var archive bytes.Buffer
	if err := s.CopyArchive(ctx, sum, &archive); err != nil {
		return source, err
	}
	return unpack(&archive, tempDir)
}

func noSource() Source { return Source{Files: []File{}, Uses: []pysource.Use{}} }

// unpack gives none for an invalid archive.
func unpack(archive io.Reader, tempDir string) (Source, error) {
	source := noSource()
	dir, err := os.MkdirTemp(tempDir, "review-")
	if err != nil {
		return source, err
	}
	defer os.RemoveAll(dir)
	entry, err := submission.Extract(archive, dir)
	if contest.IsRefusal(err) {
		return source, nil
	}
	if err != nil {
		return source, err
	}
	uses, more, err := pysource.Uses(os.DirFS(dir))
	if err != nil {
		return source, err
	}
	source.Uses, source.MoreUses = append(source.Uses, uses...), more
	source.Files, err = listFiles(dir, entry)
	return source, err
}

// listFiles puts the entry's own file first, and then the other Python files.
func listFiles(dir string, entry submission.Entry) ([]File, error) {
	var own, python, other []File
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		info, err := file.Info()
		if err != nil {
			return err
		}
		switch f := (File{Name: name, Size: info.Size()}); {
		case name == entry.File:
			own = append(own, f)
		case path.Ext(name) == ".py":
			python = append(python, f)
		default:
			other = append(other, f)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	source := slices.Concat(own, python)
	left := int64(mostSource)
	for i, f := range source {
		if f.Size > left {
			continue
		}
		left -= f.Size
		source[i].Lines, err = readLines(path.Join(dir, f.Name))
		if err != nil {
			return nil, err
		}
	}
	return append(source, other...), nil
}

// readLines counts lines as Python does.
func readLines(file string) ([]string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	data, err = input.Text(data)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(contest.CleanText(string(data)))
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n"), nil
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
