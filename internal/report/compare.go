package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/ranking"
)

// A Comparison sets two gradings of one round side by side, on the MLPs that both reports show.
type Comparison struct {
	A Summary `json:"a"`
	B Summary `json:"b"`
	ranking.Paired
	ByMLP []PairedMLP `json:"per_mlp"`
	// The rest are means over the MLPs.
	FLOPs      Both   `json:"flops"`
	Wall       Both   `json:"wall_time_s"`
	Residual   Both   `json:"residual_wall_time_s"`
	Operations []Both `json:"operations"` // FLOPs, the largest differences first
}

// Both is one figure of A and of B.
type Both struct {
	Name       string  `json:"name,omitempty"`
	A          float64 `json:"a"`
	B          float64 `json:"b"`
	Difference float64 `json:"difference"`
}

func (b *Both) add(ofA, ofB float64) { b.A, b.B = b.A+ofA, b.B+ofB }

func (b Both) over(n int) Both {
	return Both{b.Name, b.A / float64(n), b.B / float64(n), (b.A - b.B) / float64(n)}
}

// A PairedMLP has the two scores of an MLP.
type PairedMLP struct {
	Index int `json:"mlp_index"`
	Both
	ReasonA contest.Reason `json:"reason_a"`
	ReasonB contest.Reason `json:"reason_b"`
}

// Compare knows only what the reports show, so it can tell their audience nothing more.
func Compare(a, b Report) (c Comparison, err error) {
	for _, r := range []Report{a, b} {
		if r.Results == nil {
			return c, contest.Refuse("submission %s has no score in round %s, as its status is %s; compare two that are graded", r.Submission.ID, r.Submission.Round, r.Status)
		}
	}
	c.A, c.B = *a.Submission, *b.Submission
	var ofA, ofB []float64
	operations := map[string]Both{}
	for _, x := range a.Results.MLPs {
		i, shared := slices.BinarySearchFunc(b.Results.MLPs, x.Index, func(m MLP, index int) int { return m.Index - index })
		if !shared {
			continue
		}
		y := b.Results.MLPs[i]
		ofA, ofB = append(ofA, x.Score), append(ofB, y.Score)
		c.ByMLP = append(c.ByMLP, PairedMLP{x.Index, Both{x.Name, x.Score, y.Score, x.Score - y.Score}, x.Reason, y.Reason})
		c.FLOPs.add(float64(x.Measured.FLOPs), float64(y.Measured.FLOPs))
		c.Wall.add(x.Measured.Wall, y.Measured.Wall)
		c.Residual.add(x.Measured.Residual, y.Measured.Residual)
		called := maps.Collect(maps.All(x.Measured.Operations))
		maps.Copy(called, y.Measured.Operations)
		for name := range called {
			sum := operations[name]
			sum.add(float64(x.Measured.Operations[name].FLOPs), float64(y.Measured.Operations[name].FLOPs))
			operations[name] = Both{name, sum.A, sum.B, 0}
		}
	}
	if len(ofA) == 0 {
		return c, contest.Refuse("submissions %s and %s have no MLP in common", c.A.ID, c.B.ID)
	}
	c.Paired, c.Operations = ranking.Pair(ofA, ofB), []Both{}
	c.FLOPs, c.Wall, c.Residual = c.FLOPs.over(c.MLPs), c.Wall.over(c.MLPs), c.Residual.over(c.MLPs)
	for _, sum := range operations {
		if sum.A+sum.B > 0 {
			c.Operations = append(c.Operations, sum.over(c.MLPs))
		}
	}
	slices.SortFunc(c.Operations, func(x, y Both) int {
		return cmp.Or(cmp.Compare(math.Abs(y.Difference), math.Abs(x.Difference)), cmp.Compare(x.Name, y.Name))
	})
	return c, nil
}

// Verdict says in a sentence which is better, if either is.
func (c Comparison) Verdict() string {
	switch {
	case c.Ties == c.MLPs:
		return fmt.Sprintf("%s and %s have the same score on every MLP.", c.A.ID, c.B.ID)
	case c.MLPs < ranking.FewestMLPs:
		return fmt.Sprintf("These %d MLP(s) cannot tell %s and %s apart; that takes at least %d.", c.MLPs, c.A.ID, c.B.ID, ranking.FewestMLPs)
	case !c.Clear():
		return fmt.Sprintf("These %d MLPs cannot tell %s and %s apart.", c.MLPs, c.A.ID, c.B.ID)
	case c.Difference < 0:
		return fmt.Sprintf("%s is better than %s, by more than chance explains.", c.A.ID, c.B.ID)
	}
	return fmt.Sprintf("%s is better than %s, by more than chance explains.", c.B.ID, c.A.ID)
}

// Costs is a table of time and FLOPs: what, A's, B's, and A's less B's.
func (c Comparison) Costs() (rows [][]any) {
	for i, b := range []Both{c.Wall, c.Residual} {
		rows = append(rows, []any{[]string{"wall time", "residual time"}[i], fmt.Sprintf("%.3f s", b.A), fmt.Sprintf("%.3f s", b.B), fmt.Sprintf("%+.3f s", b.Difference)})
	}
	for _, b := range append([]Both{c.FLOPs}, c.Operations...) {
		whole := func(v float64) string { return humanize.Comma(int64(math.Round(v))) }
		rows = append(rows, []any{"FLOPs in " + cmp.Or(b.Name, "all"), whole(b.A), whole(b.B), whole(b.Difference)})
	}
	return rows
}

// WriteText writes the comparison for a terminal, with a bar for each MLP's difference.
func (c Comparison) WriteText(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n", c.Verdict())
	difference := Score(&c.Difference)
	if c.Low != nil {
		difference += fmt.Sprintf(", with a 95%% interval of %s to %s", Score(c.Low), Score(c.High))
	}
	_ = Table(&out, // a Builder takes every write
		[]any{"A", fmt.Sprintf("%s by %s scores %s", c.A.ID, c.A.Participant, Score(c.A.Score))},
		[]any{"B", fmt.Sprintf("%s by %s scores %s", c.B.ID, c.B.Participant, Score(c.B.Score))},
		[]any{"A less B", difference},
		[]any{"MLPs", fmt.Sprintf("%d in round %s: A wins %d, loses %d and ties %d", c.MLPs, c.A.Round, c.Wins, c.Losses, c.Ties)}, []any{})
	const reach = 12
	rows, largest := [][]any{{"MLP", "A", "B", "  A IS BETTER | B IS BETTER"}}, c.Largest()
	for _, m := range c.ByMLP {
		n := int(math.Round(reach * m.Difference / largest))
		rows = append(rows, []any{m.Index, Score(&m.A), Score(&m.B), fmt.Sprintf("%*s|%s", reach+2, strings.Repeat("#", max(0, -n)), strings.Repeat("#", max(0, n)))})
	}
	_ = Table(&out, append(rows, []any{})...)
	_ = Table(&out, append([][]any{{"FOR AN MLP", "A", "B", "A LESS B"}}, c.Costs()...)...)
	_, err := io.WriteString(w, out.String())
	return err
}

// Largest is the size of the largest difference, or 1 if there is none.
func (c Comparison) Largest() (largest float64) {
	for _, m := range c.ByMLP {
		largest = max(largest, math.Abs(m.Difference))
	}
	return cmp.Or(largest, 1)
}
