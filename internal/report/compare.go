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
	A        Summary `json:"a"`
	B        Summary `json:"b"`
	Unsealed bool    `json:"unsealed,omitempty"` // their round is
	ranking.Paired
	ByMLP []PairedMLP `json:"per_mlp"`
	// The rest are means over the MLPs.
	FLOPs      PairedFigure   `json:"flops"`
	Wall       PairedFigure   `json:"wall_time_s"`
	Residual   PairedFigure   `json:"residual_wall_time_s"`
	Operations []PairedFigure `json:"operations"` // FLOPs, the largest differences first
}

// A PairedFigure is one figure of A and of B.
type PairedFigure struct {
	Name       string  `json:"name,omitempty"`
	A          float64 `json:"a"`
	B          float64 `json:"b"`
	Difference float64 `json:"difference"`
}

func (b *PairedFigure) add(ofA, ofB float64) { b.A, b.B = b.A+ofA, b.B+ofB }

func (b PairedFigure) over(n int) PairedFigure {
	return PairedFigure{b.Name, b.A / float64(n), b.B / float64(n), (b.A - b.B) / float64(n)}
}

// A PairedMLP has the two scores of an MLP.
type PairedMLP struct {
	Index int `json:"mlp_index"`
	PairedFigure
	ReasonA contest.Reason `json:"reason_a"`
	ReasonB contest.Reason `json:"reason_b"`
}

// Compare knows only what the reports show, so it can tell their audience nothing more.
func Compare(a, b Report) (c Comparison, err error) {
	for _, r := range []Report{a, b} {
		if r.Results == nil {
			return c, contest.Refuse("submission %s has no score in round %s, as its status is %s; compare two that are graded", r.Submission.ID, r.Submission.Round, r.Submission.StatusWord())
		}
	}
	c.A, c.B, c.Unsealed = *a.Submission, *b.Submission, a.Unsealed
	var ofA, ofB []float64
	operations := map[string]PairedFigure{}
	for _, x := range a.Results.MLPs {
		i, shared := slices.BinarySearchFunc(b.Results.MLPs, x.Index, func(m MLP, index int) int { return m.Index - index })
		if !shared {
			continue
		}
		y := b.Results.MLPs[i]
		ofA, ofB = append(ofA, x.Score), append(ofB, y.Score)
		c.ByMLP = append(c.ByMLP, PairedMLP{x.Index, PairedFigure{x.Name, x.Score, y.Score, x.Score - y.Score}, x.Reason, y.Reason})
		c.FLOPs.add(float64(x.Measured.FLOPs), float64(y.Measured.FLOPs))
		c.Wall.add(x.Billed.Wall, y.Billed.Wall)
		c.Residual.add(x.Billed.Residual, y.Billed.Residual)
		called := maps.Collect(maps.All(x.Measured.Operations))
		maps.Copy(called, y.Measured.Operations)
		for name := range called {
			sum := operations[name]
			sum.add(float64(x.Measured.Operations[name].FLOPs), float64(y.Measured.Operations[name].FLOPs))
			operations[name] = PairedFigure{name, sum.A, sum.B, 0}
		}
	}
	if len(ofA) == 0 {
		return c, contest.Refuse("submissions %s and %s have no MLP in common", c.A.ID, c.B.ID)
	}
	c.Paired, c.Operations = ranking.Pair(ofA, ofB), []PairedFigure{}
	c.FLOPs, c.Wall, c.Residual = c.FLOPs.over(c.MLPs), c.Wall.over(c.MLPs), c.Residual.over(c.MLPs)
	for _, sum := range operations {
		if sum.A+sum.B > 0 {
			c.Operations = append(c.Operations, sum.over(c.MLPs))
		}
	}
	slices.SortFunc(c.Operations, func(x, y PairedFigure) int {
		return cmp.Or(cmp.Compare(math.Abs(y.Difference), math.Abs(x.Difference)), cmp.Compare(x.Name, y.Name))
	})
	return c, nil
}

// Conclusion says in a sentence which is better, if either is.
func (c Comparison) Conclusion() string {
	a, b := c.A.Label(), c.B.Label()
	switch {
	case c.Ties == c.MLPs:
		return fmt.Sprintf("%s and %s have the same score on every MLP.", a, b)
	case c.MLPs < ranking.FewestMLPs:
		return fmt.Sprintf("%s cannot tell %s and %s apart; that takes at least %d.", MLPs(c.MLPs), a, b, ranking.FewestMLPs)
	case !c.Clear():
		return fmt.Sprintf("These %d MLPs cannot tell %s and %s apart.", c.MLPs, a, b)
	case c.Difference < 0:
		return fmt.Sprintf("%s is better than %s, by more than chance explains.", a, b)
	}
	return fmt.Sprintf("%s is better than %s, by more than chance explains.", b, a)
}

// Costs is a table of time and FLOPs: what, A's, B's, and A's less B's.
func (c Comparison) Costs() [][]any {
	seconds := func(name string, f PairedFigure) []any {
		return []any{name, fmt.Sprintf("%.3f s", f.A), fmt.Sprintf("%.3f s", f.B), fmt.Sprintf("%+.3f s", f.Difference)}
	}
	whole := func(v float64) string { return humanize.Comma(int64(math.Round(v))) }
	rows := [][]any{seconds("wall time", c.Wall), seconds("residual time", c.Residual)}
	for _, f := range append([]PairedFigure{c.FLOPs}, c.Operations...) {
		rows = append(rows, []any{"FLOPs in " + cmp.Or(f.Name, "all"), whole(f.A), whole(f.B), whole(f.Difference)})
	}
	return rows
}

// WriteText writes the comparison for a terminal, with a bar for each MLP's difference.
func (c Comparison) WriteText(w io.Writer) error {
	var out strings.Builder
	_ = Table(&out, []any{c.Conclusion()}, []any{}) // a Builder takes every write
	difference := Rough(&c.Difference)
	if c.Low != nil {
		difference += fmt.Sprintf(", with a 95%% interval of %s to %s", Rough(c.Low), Rough(c.High))
	}
	_ = Table(&out,
		[]any{"A", fmt.Sprintf("%s by %s scores %s", c.A.Label(), c.A.Participant, Score(c.A.Score))},
		[]any{"B", fmt.Sprintf("%s by %s scores %s", c.B.Label(), c.B.Participant, Score(c.B.Score))},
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
