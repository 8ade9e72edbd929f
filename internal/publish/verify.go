package publish

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/rulebook"
	"graderd/internal/scoring"
)

const (
	// tolerance allows for another order of summing.
	tolerance     = 1e-12
	largestFile   = 1 << 30
	mostEntries   = 20_000
	mostMLPs      = 10_000
	mostDecisions = 100
	mostTied      = 500
	mostSums      = mostEntries + 100
	largestSums   = 8 << 20
	// Further problems are only counted.
	mostProblems = 1000
)

var (
	digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
	// filePattern keeps reading inside the folder, and gives each file one name.
	filePattern = regexp.MustCompile(`^(predictions/)?[^/]+$`)
)

// A Verification is what Verify found.
type Verification struct {
	OK       bool     `json:"ok"`
	Round    string   `json:"round"`
	Entries  int      `json:"entries"`
	MLPs     int      `json:"mlps"`
	Digest   string   `json:"digest"` // to compare with the one that the organisers announced
	Replaces string   `json:"replaces,omitempty"`
	Count    int      `json:"n_problems"`
	Problems []string `json:"problems"` // the first ones
}

type verifier struct {
	Verification
	files   fs.FS
	results Results
	unread  map[string]bool // the files that are missing or too large
}

// Verify recomputes every score and rank of a published folder, or of its zip file, and checks each file against its hash.
func Verify(path string) Verification {
	v := &verifier{Verification: Verification{Problems: []string{}}, unread: map[string]bool{}}
	if err := withFiles(path, v.check); err != nil {
		v.note("%s: %v", path, err)
	}
	if v.Count > mostProblems {
		v.Problems = append(v.Problems, fmt.Sprintf("and %d more", v.Count-mostProblems))
	}
	v.OK = v.Count == 0
	return v.Verification
}

func (v *verifier) check(files fs.FS) {
	v.files = files
	listed := v.checkSums()
	if v.readResults() {
		v.checkFiles(listed)
		v.checkScores()
		v.checkRanks()
	}
}

func (v *verifier) note(format string, args ...any) {
	v.Count++
	if v.Count <= mostProblems {
		v.Problems = append(v.Problems, fmt.Sprintf("%.1000s", fmt.Sprintf(format, args...)))
	}
}

// find gives the size of a file of at most limit bytes. If there is none, it says so once.
func (v *verifier) find(name string, limit int) (size int64, ok bool) {
	if v.unread[name] {
		return 0, false
	}
	info, err := fs.Lstat(v.files, name)
	if err != nil || !info.Mode().IsRegular() || !filePattern.MatchString(name) {
		v.noteMissing(name)
		return 0, false
	}
	if info.Size() > int64(limit) {
		v.unread[name] = true
		v.note("%s has %d bytes, and may have %d", name, info.Size(), limit)
		return 0, false
	}
	return info.Size(), true
}

// copy passes on a file of the size that find gave, and reports whether it could.
func (v *verifier) copy(to io.Writer, name string, size int64) bool {
	file, err := v.files.Open(name)
	if err != nil {
		v.noteMissing(name)
		return false
	}
	defer file.Close()
	n, err := io.Copy(to, io.LimitReader(file, size+1))
	if err != nil || n != size {
		v.noteMissing(name)
		return false
	}
	return true
}

func (v *verifier) noteMissing(name string) {
	v.unread[name] = true
	v.note("%s is missing, or is no file that can be read", name)
}

// read is nil for a file that cannot be read.
func (v *verifier) read(name string, limit int) []byte {
	size, ok := v.find(name, limit)
	if !ok {
		return nil
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if !v.copy(data, name, size) {
		return nil
	}
	return data.Bytes()
}

func (v *verifier) checkSums() map[string]bool {
	sums, listed := v.read(sumsFile, largestSums), map[string]bool{sumsFile: true}
	v.Digest = fmt.Sprintf("%x", sha256.Sum256(sums))
	if lines := bytes.Count(sums, []byte("\n")); lines > mostSums {
		v.note("%s has %d lines, and the limit is %d", sumsFile, lines, mostSums)
		return listed
	}
	for line := range strings.Lines(string(sums)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		if listed[name] {
			v.note("%s lists %s twice", sumsFile, name)
			continue
		}
		listed[name] = true
		v.checkSum(name, sum)
	}
	return listed
}

func (v *verifier) checkSum(name, stated string) {
	if !filePattern.MatchString(name) {
		v.note("%s lists %q, which is no file of a published folder", sumsFile, name)
		return
	}
	size, ok := v.find(name, largestFile)
	hash := sha256.New()
	if ok && v.copy(hash, name, size) && fmt.Sprintf("%x", hash.Sum(nil)) != stated {
		v.note("%s was changed: it does not have its hash in %s", name, sumsFile)
	}
}

func (v *verifier) readResults() bool {
	data := v.read(resultsFile, largestFile)
	if data == nil {
		return false
	}
	// A real MLP, entry or result takes more than 100 bytes, and other lists are short.
	items := 10_000 + len(data)/100
	r := &v.results
	err := input.Limits{Items: items, Keys: 10 * items}.JSON(data, r)
	v.Round, v.Entries, v.MLPs, v.Replaces = r.Round.Name, len(r.Entries), len(r.MLPs), r.Replaces
	switch {
	case err != nil:
		v.note("%s: %v", resultsFile, err)
	case r.Format < 1 || r.Format > format:
		v.note("%s has format %d, and this graderd reads formats 1 to %d", resultsFile, r.Format, format)
	case r.Replaces != "" && !digestPattern.MatchString(r.Replaces):
		v.note("%s replaces %.80q, which is not a digest", resultsFile, r.Replaces)
	case len(r.Round.Extensions) > mostDecisions || len(r.Round.Ties) > mostDecisions || v.tied() > mostTied:
		v.note("%s has more than %d extensions or ties, or more than %d entries in them", resultsFile, mostDecisions, mostTied)
	case v.MLPs < 1 || v.MLPs > mostMLPs || v.Entries > mostEntries || v.ranked() != r.Ranked():
		v.note("%s has %d MLPs and %d entries, which does not fit its round or the limits of %d and %d", resultsFile, v.MLPs, v.Entries, mostMLPs, mostEntries)
	case len(slices.CompactFunc(slices.SortedFunc(slices.Values(r.MLPs), byIndex), func(a, b MLP) bool { return a.Index == b.Index })) < v.MLPs:
		v.note("%s has two MLPs with one index", resultsFile)
	case r.Round.Rules.Width < 1 || r.Round.Rules.Width > largestFile/4/v.MLPs:
		v.note("%s has the width %d, which no array of %d MLPs can have", resultsFile, r.Round.Rules.Width, v.MLPs)
	default:
		return v.checkEntries()
	}
	return false
}

func byIndex(a, b MLP) int { return a.Index - b.Index }

// ranked counts the MLPs that are of no tie-break.
func (v *verifier) ranked() int { return len(v.mlpsOf("")) }

func (v *verifier) mlpsOf(submission string) []MLP {
	return slices.DeleteFunc(slices.Clone(v.results.MLPs), func(m MLP) bool { return !v.results.runs(submission, m) })
}

func (v *verifier) tied() int {
	n := len(slices.Concat(v.results.Round.Ties...))
	for _, e := range v.results.Round.Extensions {
		n += len(e.Submissions)
	}
	return n
}

func (v *verifier) checkEntries() bool {
	seen := map[string]bool{}
	for _, e := range v.results.Entries {
		if !slices.EqualFunc(e.Results, v.mlpsOf(e.Submission), func(x Result, m MLP) bool { return x.Index == m.Index }) {
			v.note("%s: submission %s does not have one result for each MLP", resultsFile, e.Submission)
			return false
		}
		if seen[e.Submission] {
			v.note("%s: submission %s is ranked twice", resultsFile, e.Submission)
			return false
		}
		seen[e.Submission] = true
	}
	return true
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
	_ = fs.WalkDir(v.files, ".", func(name string, file fs.DirEntry, err error) error {
		switch {
		case err != nil:
			v.note("%s cannot be listed, so files may have been added to it", name)
		case !file.IsDir() && !expected[name] && !leftByHosting(v.files, name, file):
			v.note("%s was added: the results do not name it", name)
		}
		return nil
	})
	stated := v.results.Round.Rules
	if rules, err := rulebook.Parse(v.read(rulesFile, input.MaxTOMLBytes), []string{stated.Flopscope}); err != nil || rules != stated {
		v.note("%s does not have the rules of %s", rulesFile, resultsFile)
	}
	if html, _ := page(v.results); !bytes.Equal(html, v.read(pageFile, len(html))) {
		v.note("%s does not show what %s has", pageFile, resultsFile)
	}
}

func (v *verifier) matrix(name string, mlps int) [][]float32 {
	width := v.results.Round.Rules.Width
	data := v.read(name, len(npyHeader(mlps, width))+4*mlps*width)
	rows, err := readMatrix(data, mlps, width)
	if err != nil && data != nil {
		v.note("%s: %v", name, err)
	}
	return rows
}

func differ(a, b float64) bool { return !(math.Abs(a-b) <= tolerance*math.Abs(b)) }

func (v *verifier) checkScores() {
	truth, extensions := map[int][]float32{}, v.results.Round.Extensions
	for i, row := range v.matrix(truthFile, v.MLPs) {
		truth[v.results.MLPs[i].Index] = row
	}
	for _, e := range v.results.Entries {
		if mean := e.scores().Score(extensions); differ(e.Score, mean) {
			v.note("submission %.200s of %.200s has the score %v, but its MLPs give %v", e.Submission, e.Participant, e.Score, mean)
		}
		if means := e.scores().TieScores(extensions, e.Submission); !maps.Equal(e.TieScores, means) {
			v.note("submission %.200s of %.200s has the tie-break scores %v, but its MLPs give %v", e.Submission, e.Participant, e.TieScores, means)
		}
		predictions := v.matrix(e.predictionsFile(), len(e.Results))
		for i := 0; len(truth) > 0 && i < len(predictions); i++ {
			if problem := checkResult(v.results.Round.Rules, e.Results[i], predictions[i], truth[e.Results[i].Index]); problem != "" {
				v.note("submission %.200s of %.200s, MLP %d: %s", e.Submission, e.Participant, e.Results[i].Index, problem)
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
	switch r := scoring.ScoreFinalLayer(rules, final, truth, stated.FLOPs, stated.Wall, stated.Residual); {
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
