package publish

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/scoring"
	"graderd/internal/testbed"
)

// format1 copies the folder that the last release of that format wrote.
func format1(t *testing.T) string {
	dir := t.TempDir()
	testbed.Must(t, os.CopyFS(dir, os.DirFS(testbed.Path("e2e", "testdata", "releases", "0007", "published"))))
	return dir
}

func put(t *testing.T, dir, name, content string) {
	path := filepath.Join(dir, name)
	testbed.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testbed.Must(t, os.WriteFile(path, []byte(content), 0o644))
}

// written makes a folder with sound hashes, in which b loses each of 20 MLPs to a, and the first by far.
func written(t *testing.T, change func(*Results)) string {
	const mlps = 20
	rules := testbed.Rules()
	r := Results{Format: format, Round: report.Round{Name: "main", Rules: rules, Public: mlps}}
	var truth [][]float32
	for i := range mlps {
		r.MLPs = append(r.MLPs, MLP{Index: i})
		truth = append(truth, make([]float32, rules.Width))
	}
	files := map[string][]byte{}
	for i, team := range []struct {
		name         string
		usual, first float32
	}{{"a", 1, 1}, {"b", 2, 1000}} {
		e := Entry{Rank: i + 1, RankLow: i + 1, RankHigh: i + 1, PrizeRank: i + 1, Participant: team.name, Submission: team.name}
		rows := slices.Repeat([][]float32{slices.Repeat([]float32{team.usual}, rules.Width)}, mlps)
		rows[0] = slices.Repeat([]float32{team.first}, rules.Width)
		for mlp, row := range rows {
			scored := scoring.ScoreFinalLayer(rules, row, truth[mlp], 0, 0, 0)
			e.Results = append(e.Results, Result{Index: mlp, Reason: contest.OK, Multiplier: scored.Multiplier, FinalMSE: scored.FinalMSE, Score: scored.Score})
			e.Score += scored.Score / mlps
		}
		files[e.predictionsFile()] = writeMatrix(rows)
		r.Entries = append(r.Entries, e)
	}
	change(&r)
	testbed.Must(t, writeSummary(r, truth, func(name string, data []byte) error {
		files[name] = data
		return nil
	}))
	dir := t.TempDir()
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		put(t, dir, name, string(files[name]))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(files[name]), name)
	}
	put(t, dir, sumsFile, string(sums))
	return dir
}

// wantProblem takes no phrase for a sound folder.
func wantProblem(t *testing.T, v Verification, phrase string) {
	t.Helper()
	problems := strings.Join(v.Problems, "\n")
	if v.OK != (phrase == "") || !strings.Contains(problems, phrase) {
		t.Errorf("got %.400q, want %q", problems, phrase)
	}
}

func TestAFolderOfFormat1Verifies(t *testing.T) {
	v := Verify(format1(t))
	wantProblem(t, v, "")
	if v.Round != "final" || v.Entries != 3 || v.MLPs != 4 || v.Replaces != "" {
		t.Errorf("got %+v", v)
	}
}

func TestFormat1KeepsItsMethods(t *testing.T) {
	scores := make([][]float64, 6)
	for team := range scores {
		for mlp := range 12 {
			scores[team] = append(scores[team], float64(2*team+mlp*(team+3)%11))
		}
	}
	scores[2] = scores[1]
	const released = "[{1 3 true} {1 3 true} {1 3 false} {4 5 true} {4 6 true} {5 6 false}]"
	if got := fmt.Sprint(format1Ranges(scores)); got != released {
		t.Errorf("got %s, want %s", got, released)
	}
}

func TestEachFormatIsCheckedByItsOwnMethod(t *testing.T) {
	for _, c := range []struct {
		format int
		tied   bool
		want   string
	}{
		{1, true, ""},
		{1, false, "1 to 1, and true"},
		{2, false, ""},
		{2, true, "1 to 1, and false"},
		{3, false, "reads formats 1 to 2"},
	} {
		dir := written(t, func(r *Results) { r.Format, r.Entries[0].TiedWithNext = c.format, c.tied })
		wantProblem(t, Verify(dir), c.want)
	}
}

func TestRanksMustFollowFromTheScoresAndTheStatedDecisions(t *testing.T) {
	share := func(r *Results) { r.Entries[1].Rank, r.Entries[1].RankLow, r.Entries[1].PrizeRank = 1, 1, 1 }
	for _, c := range []struct {
		change func(*Results)
		want   string
	}{
		{func(r *Results) { share(r); r.Round.Ties = [][]string{{"a", "b"}} }, ""},
		{share, "the scores give it rank 2"},
		{func(r *Results) { r.Round.Ties = [][]string{{"a", "b"}} }, "the scores give it rank 1"},
		{func(r *Results) { r.Entries[0].Ineligible, r.Entries[0].PrizeRank, r.Entries[1].PrizeRank = true, 0, 1 }, ""},
		{func(r *Results) { r.Entries[0].Ineligible = true }, "for the prizes"},
		{func(r *Results) { r.Entries[1].TieScores = contest.TieScores{20: 0} }, "tie-break"},
	} {
		wantProblem(t, Verify(written(t, c.change)), c.want)
	}
}

func TestAFolderNamesThePublicationThatItReplaces(t *testing.T) {
	for _, digest := range []string{"", strings.Repeat("5e", 32)} {
		dir := written(t, func(r *Results) { r.Replaces = digest })
		if v := Verify(dir); !v.OK || v.Replaces != digest {
			t.Errorf("got %+v, want it to replace %q", v, digest)
		}
		for name, phrase := range map[string]string{pageFile: "<code>" + digest + "</code>", resultsFile: `"replaces": "` + digest} {
			data, err := os.ReadFile(filepath.Join(dir, name))
			testbed.Must(t, err)
			if strings.Contains(string(data), phrase) != (digest != "") {
				t.Errorf("it replaces %q, and %s is %s", digest, name, data)
			}
		}
	}
	wantProblem(t, Verify(written(t, func(r *Results) { r.Replaces = "the old one" })), "not a digest")
}

func TestWhatHostingLeavesIsNoProblem(t *testing.T) {
	hash := strings.Repeat("5e", 20)
	dir := format1(t)
	for _, name := range []string{
		".nojekyll", ".DS_Store", "predictions/.DS_Store", ".git/.DS_Store", ".git/HEAD", ".git/config", ".git/index", ".git/packed-refs",
		".git/hooks/pre-push.sample", ".git/info/exclude", ".git/objects/5e/" + hash[2:], ".git/objects/pack/pack-" + hash + ".idx",
		".git/refs/tags/v1.0", ".git/logs/HEAD", ".git/logs/refs/remotes/origin/gh-pages",
	} {
		put(t, dir, name, "")
	}
	wantProblem(t, Verify(dir), "")

	worktree := format1(t)
	put(t, worktree, ".git", "gitdir: ../.git/worktrees/pages\n")
	wantProblem(t, Verify(worktree), "")
}

func TestNoContentHidesInWhatHostingLeaves(t *testing.T) {
	const html = "<!doctype html><h1>Other results</h1>"
	for name, content := range map[string]string{
		".nojekyll/index.html": "x", ".DS_Store/index.html": "x", "predictions/.nojekyll/a.npy": "x", "predictions/.git/HEAD": "x",
		".git/index.html": "x", ".git/notes": "x", ".git/objects/results.json": "x", ".git/refs/heads/index.html": "x", ".git/hooks/a.js": "x",
		".nojekyll": html, ".DS_Store": html, ".git": html, ".git/description": html,
	} {
		dir := format1(t)
		put(t, dir, name, content)
		wantProblem(t, Verify(dir), name+" was added")
	}
	for _, name := range []string{".nojekyll", ".DS_Store", ".git"} {
		dir := format1(t)
		testbed.Must(t, os.Symlink(t.TempDir(), filepath.Join(dir, name)))
		wantProblem(t, Verify(dir), name+" was added")
	}
}

func TestNoMLPCanBeLeftOutUnderAnothersIndex(t *testing.T) {
	wantProblem(t, Verify(written(t, func(r *Results) { r.MLPs[1].Index = r.MLPs[0].Index })), "two MLPs with one index")
}

func TestAMissingFileIsNamedOnce(t *testing.T) {
	dir := format1(t)
	testbed.Must(t, os.Remove(filepath.Join(dir, "predictions", "b2.npy")))
	want := []string{"predictions/b2.npy is missing, or is no file that can be read"}
	if got := Verify(dir).Problems; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProblemsBeyondTheFirstThousandAreOnlyCounted(t *testing.T) {
	dir := format1(t)
	sums, err := os.ReadFile(filepath.Join(dir, sumsFile))
	testbed.Must(t, err)
	for n := range 20_000 {
		sums = fmt.Appendf(sums, "%064d  predictions/%[1]d.npy\n", n)
	}
	put(t, dir, sumsFile, string(sums))
	problems := Verify(dir).Problems
	if last := problems[len(problems)-1]; len(problems) != 1001 || last != "and 19000 more" {
		t.Errorf("got %d problems, of which the last is %q", len(problems), last)
	}
}

func TestCostlyFilesAreRefusedCheaply(t *testing.T) {
	empties := func(count int) string { return "[" + strings.Repeat("{},", count-1) + "{}]" }
	for name, c := range map[string]struct{ file, content, want string }{
		"entries":    {resultsFile, `{"entries":` + empties(1_000_000) + "}", "items in its lists"},
		"mlps":       {resultsFile, `{"mlps":` + empties(1_000_000) + "}", "items in its lists"},
		"per_mlp":    {resultsFile, `{"entries":[` + strings.Repeat(`{"per_mlp":`+empties(1000)+"},", 1000) + "{}]}", "items in its lists"},
		"amendments": {resultsFile, `{"round":{"amendments":` + empties(1_000_000) + "}}", "items in its lists"},
		"rules":      {rulesFile, strings.Repeat("a.", 10_000) + "a = 1", "does not have the rules"},
		"hashes":     {sumsFile, strings.Repeat("\n", 1_000_000), "lines, and the limit is"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := format1(t)
			put(t, dir, c.file, c.content)
			testbed.AllocatesAtMost(t, 30, func() { wantProblem(t, Verify(dir), c.want) })
		})
	}
}

func TestAFileIsNotLoadedBeyondTheSizeThatItShouldHave(t *testing.T) {
	for _, name := range []string{sumsFile, rulesFile, pageFile, truthFile, "predictions/a2.npy"} {
		dir := format1(t)
		testbed.Must(t, os.Truncate(filepath.Join(dir, name), 20<<20))
		testbed.AllocatesAtMost(t, 10, func() { wantProblem(t, Verify(dir), name) })
	}
}

func TestEntriesWithoutTheirOwnPredictionsAreRefusedCheaply(t *testing.T) {
	for want, id := range map[string]func(int) string{
		"is missing":      func(n int) string { return fmt.Sprint(n) },
		"is ranked twice": func(int) string { return "a" },
	} {
		dir := written(t, func(r *Results) {
			r.Round.Public, r.MLPs, r.Entries = 6, r.MLPs[:6], nil
			for n := range 900 {
				results := []Result{{}, {Index: 1}, {Index: 2}, {Index: 3}, {Index: 4}, {Index: 5}}
				r.Entries = append(r.Entries, Entry{Rank: n + 1, Submission: id(n), Participant: fmt.Sprintf("%03d", n), Results: results})
			}
		})
		testbed.AllocatesAtMost(t, 12, func() { wantProblem(t, Verify(dir), want) })
	}
}
