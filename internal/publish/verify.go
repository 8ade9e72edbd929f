package publish

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/ranking"
	"graderd/internal/rulebook"
	"graderd/internal/scoring"
)

const (
	// tolerance allows for another order of summing.
	tolerance   = 1e-12
	largestFile = 1 << 30
	mostEntries = 100_000
	mostMLPs    = 10_000
)

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// A Verdict is what Verify found.
type Verdict struct {
	OK       bool     `json:"ok"`
	Round    string   `json:"round"`
	Entries  int      `json:"entries"`
	MLPs     int      `json:"mlps"`
	Digest   string   `json:"digest"` // to compare with the one that the organisers announced
	Replaces string   `json:"replaces,omitempty"`
	Problems []string `json:"problems"`
}

type verifier struct {
	Verdict
	dir     string
	results Results
}

// Verify recomputes every score and rank of a published folder, and checks each file against its hash.
func Verify(dir string) Verdict {
	v := &verifier{Verdict: Verdict{Problems: []string{}}, dir: dir}
	listed := v.checkSums()
	if v.readResults() {
		v.checkFiles(listed)
		v.checkScores()
		v.checkRanks()
	}
	v.OK = len(v.Problems) == 0
	return v.Verdict
}

func (v *verifier) note(format string, args ...any) {
	v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
}

// read is nil for a file that cannot be read, and says so once.
func (v *verifier) read(name string) []byte {
	path := filepath.Join(v.dir, filepath.FromSlash(name))
	info, err := os.Lstat(path)
	var data []byte
	if err == nil && filepath.IsLocal(name) && info.Mode().IsRegular() {
		data, _ = input.ReadFile(path, largestFile)
	}
	if problem := name + " is missing, or is no file that can be read"; data == nil && !slices.Contains(v.Problems, problem) {
		v.note("%s", problem)
	}
	return data
}

func (v *verifier) checkSums() map[string]bool {
	sums, listed := v.read(sumsFile), map[string]bool{sumsFile: true}
	v.Digest = fmt.Sprintf("%x", sha256.Sum256(sums))
	for line := range strings.Lines(string(sums)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		if listed[name] {
			v.note("%s lists %s twice", sumsFile, name)
			continue
		}
		listed[name] = true
		if data := v.read(name); data != nil && fmt.Sprintf("%x", sha256.Sum256(data)) != sum {
			v.note("%s was changed: it does not have its hash in %s", name, sumsFile)
		}
	}
	return listed
}

func (v *verifier) readResults() bool {
	r, data := &v.results, v.read(resultsFile)
	err := input.JSON(data, r)
	v.Round, v.Entries, v.MLPs, v.Replaces = r.Round.Name, len(r.Entries), len(r.MLPs), r.Replaces
	switch {
	case data == nil:
	case err != nil:
		v.note("%s: %v", resultsFile, err)
	case r.Format < 1 || r.Format > format:
		v.note("%s has format %d, and this graderd reads formats 1 to %d", resultsFile, r.Format, format)
	case r.Replaces != "" && !digestPattern.MatchString(r.Replaces):
		v.note("%s replaces %.80q, which is not a digest", resultsFile, r.Replaces)
	case v.MLPs < 1 || v.MLPs > mostMLPs || v.Entries > mostEntries || v.MLPs != r.Round.Public+r.Round.Sealed || r.Round.Rules.Width < 1:
		v.note("%s has %d MLPs and %d entries, which does not fit its round or the limits of %d and %d", resultsFile, v.MLPs, v.Entries, mostMLPs, mostEntries)
	default:
		incomplete := slices.IndexFunc(r.Entries, func(e Entry) bool {
			return !slices.EqualFunc(e.Results, r.MLPs, func(x Result, m MLP) bool { return x.Index == m.Index })
		})
		if incomplete < 0 {
			return true
		}
		v.note("%s: submission %s does not have one result for each MLP", resultsFile, r.Entries[incomplete].Submission)
	}
	return false
}

// checkFiles finds a file that was added or has lost its hash, and one that says something else than the results.
func (v *verifier) checkFiles(listed map[string]bool) {
	expected := map[string]bool{resultsFile: true, rulesFile: true, truthFile: true, pageFile: true, sumsFile: true}
	for _, e := range v.results.Entries {
		expected[e.predictionsFile()] = true
	}
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		if !listed[name] {
			v.note("%s has no hash in %s", name, sumsFile)
		}
	}
	_ = fs.WalkDir(os.DirFS(v.dir), ".", func(name string, file fs.DirEntry, err error) error {
		switch {
		case err != nil: // read says so, if it matters
		case slices.Contains([]string{".git", ".nojekyll", ".DS_Store"}, file.Name()): // what hosting it or opening it leaves
			if file.IsDir() {
				return fs.SkipDir
			}
		case !file.IsDir() && !expected[name]:
			v.note("%s was added: the results do not name it", name)
		}
		return nil
	})
	stated := v.results.Round.Rules
	if rules, err := rulebook.Parse(v.read(rulesFile), []string{stated.Flopscope}); err != nil || rules != stated {
		v.note("%s does not have the rules of %s", rulesFile, resultsFile)
	}
	if html, _ := page(v.results); !bytes.Equal(html, v.read(pageFile)) {
		v.note("%s does not show what %s has", pageFile, resultsFile)
	}
}

func (v *verifier) matrix(name string) [][]float32 {
	data := v.read(name)
	rows, err := readMatrix(data, v.MLPs, v.results.Round.Rules.Width)
	if err != nil && data != nil {
		v.note("%s: %v", name, err)
	}
	return rows
}

func differ(a, b float64) bool { return !(math.Abs(a-b) <= tolerance*math.Abs(b)) }

func (v *verifier) checkScores() {
	truth := v.matrix(truthFile)
	for _, e := range v.results.Entries {
		if mean := stat.Mean(e.scores(), nil); differ(e.Score, mean) {
			v.note("submission %s of %s has the score %v, but its MLPs give %v", e.Submission, e.Participant, e.Score, mean)
		}
		predictions := v.matrix(e.predictionsFile())
		for i := 0; truth != nil && i < len(predictions); i++ {
			if problem := checkResult(v.results.Round.Rules, e.Results[i], predictions[i], truth[i]); problem != "" {
				v.note("submission %s of %s, MLP %d: %s", e.Submission, e.Participant, e.Results[i].Index, problem)
			}
		}
	}
}

func checkResult(rules contest.Rulebook, stated Result, final, truth []float32) string {
	if stated.Reason != contest.OK {
		if slices.ContainsFunc(final, func(value float32) bool { return value != 0 }) {
			return "it has failed, but its prediction is not zeros"
		}
		final = nil
	}
	switch r := scoring.Rescore(rules, final, truth, stated.FLOPs, stated.Wall, stated.Residual); {
	case final != nil && r.Reason != contest.OK:
		return fmt.Sprintf("it has passed, but its figures give %s", r.Reason)
	case differ(stated.FinalMSE, r.FinalMSE):
		return fmt.Sprintf("its MSE is %v, but the prediction and the truth give %v", stated.FinalMSE, r.FinalMSE)
	case differ(stated.Multiplier, r.Multiplier):
		return fmt.Sprintf("its multiplier is %v, but the bill and the rules give %v", stated.Multiplier, r.Multiplier)
	case differ(stated.Score, r.Score):
		return fmt.Sprintf("its score is %v, but its MSE and multiplier give %v", stated.Score, r.Score)
	}
	return ""
}

func (v *verifier) checkRanks() {
	var entries []ranking.Entry
	var scores [][]float64
	for _, e := range v.results.Entries {
		entries = append(entries, ranking.Entry{Submission: e.Submission, Participant: e.Participant, Score: e.Score, SubmittedAt: e.SubmittedAt})
		scores = append(scores, e.scores())
	}
	rangesOf := ranking.Ranges
	if v.results.Format == 1 {
		rangesOf = format1Ranges
	}
	ranks, ranges := ranking.Ranks(ranking.Best(entries)), rangesOf(scores)
	for i, e := range v.results.Entries {
		if rank := ranks[e.Submission]; e.Rank != rank || rank != i+1 {
			v.note("submission %s of %s has rank %d on line %d, but the scores give it rank %d", e.Submission, e.Participant, e.Rank, i+1, rank)
		} else if ranges[i] != (ranking.Range{Low: e.RankLow, High: e.RankHigh, TiedWithNext: e.TiedWithNext}) {
			v.note("submission %s of %s does not have the likely ranks or the tie that the scores give: %d to %d, and %t", e.Submission, e.Participant, ranges[i].Low, ranges[i].High, ranges[i].TiedWithNext)
		}
	}
}
