package web

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"graderd/internal/contest"
	"graderd/internal/report"
)

// limitTop is the share of a limit at which its chart ends.
const limitTop = 1.25

// A chart's places are in percent of its plot, from the top left, so that it fits any width and its text keeps its size.
type chart struct {
	Title, Note string
	First, Last string // the ends of the horizontal axis
	Ticks       []tick
	Marks       []mark
	Dots        bool // in place of bars, which a logarithmic scale has no zero for
}

type tick struct {
	Y     float64
	Label string
	Limit bool
}

type mark struct {
	X, Y, Width float64 // X is the middle
	Foot        float64 // how far above the plot's bottom a bar ends
	Class       string
	Title, Link string
}

// Left is where a bar begins.
func (m mark) Left() float64 { return m.X - m.Width/2 }

// Height is a bar's.
func (m mark) Height() float64 { return 100 - m.Y - m.Foot }

// newMark makes the ith of n marks, at a height from 0 to 1. The least is still visible.
func newMark(i, n int, height float64, class, title, link string) mark {
	step := 100 / float64(n)
	return mark{step * (float64(i) + 0.5), 100 - 100*min(1, max(0.015, height)), min(0.75*step, 8), 0, class, title, link}
}

func perMLP(title, note string, mlps []report.MLP) chart {
	return chart{Title: title, Note: note, First: fmt.Sprint("MLP ", mlps[0].Index), Last: fmt.Sprint("MLP ", mlps[len(mlps)-1].Index)}
}

func anchor(mlp report.MLP) string { return fmt.Sprint("#mlp-", mlp.Index) }

// limitCharts shows each MLP's share of each limit.
func limitCharts(rules contest.Rulebook, mlps []report.MLP) []chart {
	var charts []chart
	for i, mlp := range mlps {
		for j, use := range report.Uses(rules, mlp) {
			if i == 0 {
				c := perMLP(use.Name, "limit "+use.Limit, mlps)
				c.Ticks = []tick{{100 - 100/limitTop, "limit", true}, {100 - 50/limitTop, "50%", false}, {100, "0", false}}
				charts = append(charts, c)
			}
			class := "ok"
			switch {
			case use.Fraction > 1 || use.Reason == mlp.Reason && (use.Near() || use.Reason == contest.BudgetExhausted):
				class = "bad"
			case use.Near():
				class = "near"
			case mlp.Reason != contest.OK:
				class = "idle"
			}
			title := fmt.Sprintf("MLP %d: %s of the limit (%s)", mlp.Index, percent(use.Fraction), mlp.Reason)
			charts[j].Marks = append(charts[j].Marks, newMark(i, len(mlps), use.Fraction/limitTop, class, title, anchor(mlp)))
		}
	}
	return charts
}

func scoreChart(mlps []report.MLP) chart {
	scores := make([]float64, len(mlps))
	for i, mlp := range mlps {
		scores[i] = mlp.Score
	}
	c, scale := perMLP("score per MLP", "lower is better", mlps), newLogScale(scores)
	c.Dots, c.Ticks = true, scale.ticks()
	for i, mlp := range mlps {
		class := "ok"
		if mlp.Reason != contest.OK {
			class = "bad"
		}
		c.Marks = append(c.Marks, newMark(i, len(mlps), scale.at(mlp.Score), class, fmt.Sprintf("MLP %d: %.4g (%s)", mlp.Index, mlp.Score, mlp.Reason), anchor(mlp)))
	}
	return c
}

// layerChart leaves failed MLPs out unless all failed, as their zeros would drown the estimator's own error.
func layerChart(results *report.Results) chart {
	c := chart{Title: "MSE by layer", Note: "of predicting zeros", First: "layer 1", Last: fmt.Sprint("layer ", len(results.LayerMSE)), Dots: true}
	means := results.LayerMSE
	if passed := len(results.MLPs) - results.Failed; passed > 0 {
		c.Note, means = "mean of the MLPs that passed", make([]float64, len(means))
		for _, mlp := range results.MLPs {
			if mlp.Reason == contest.OK {
				floats.AddScaled(means, 1/float64(passed), mlp.LayerMSE)
			}
		}
	}
	scale := newLogScale(means)
	c.Ticks = scale.ticks()
	for i, mse := range means {
		c.Marks = append(c.Marks, newMark(i, len(means), scale.at(mse), "ok", fmt.Sprintf("layer %d: %.4g", i+1, mse), ""))
	}
	return c
}

// A logScale runs between two powers of ten.
type logScale struct{ low, high float64 }

func newLogScale(values []float64) logScale {
	positive := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v <= 0 })
	if len(positive) == 0 {
		return logScale{-1, 0}
	}
	low := math.Floor(math.Log10(slices.Min(positive)))
	return logScale{low, max(low+1, math.Ceil(math.Log10(slices.Max(positive))))}
}

// at is from 0 to 1.
func (s logScale) at(value float64) float64 {
	return min(1, max(0, (math.Log10(value)-s.low)/(s.high-s.low)))
}

func (s logScale) ticks() (ticks []tick) {
	for power := s.low; power <= s.high; power += math.Ceil((s.high - s.low) / 4) {
		ticks = append(ticks, tick{Y: 100 - 100*(power-s.low)/(s.high-s.low), Label: fmt.Sprintf("1e%d", int(power))})
	}
	return ticks
}

// An intervalPlot puts a leaderboard's confidence intervals on one scale.
type intervalPlot struct{ scale logScale }

func newIntervalPlot(board report.Leaderboard) intervalPlot {
	values := []float64{board.MonteCarlo}
	for _, entry := range board.Entries {
		values = append(values, entry.Score)
		if entry.High != nil {
			values = append(values, *entry.Low, *entry.High)
		}
	}
	return intervalPlot{newLogScale(values)}
}

// X is a score's place, in percent of the width.
func (p intervalPlot) X(score float64) string { return fmt.Sprintf("%.2f%%", 3+94*p.scale.at(score)) }

// differenceChart has a bar for each MLP, which grows up where A is worse and down where it is better.
func differenceChart(c report.Comparison) chart {
	top, n := roundUp(c.Largest()), len(c.ByMLP)
	plot := chart{
		Title: "A's score less B's", Note: "below zero, A is better", First: fmt.Sprint("MLP ", c.ByMLP[0].Index), Last: fmt.Sprint("MLP ", c.ByMLP[n-1].Index),
		Ticks: []tick{{0, fmt.Sprintf("%.0e", top), false}, {50, "0", true}, {100, fmt.Sprintf("%.0e", -top), false}},
	}
	for i, mlp := range c.ByMLP {
		m := newMark(i, n, 0.5+max(0, mlp.Difference)/top/2, "ok", fmt.Sprintf("MLP %d: %s", mlp.Index, report.Rough(&mlp.Difference)), "")
		m.Foot = 50 + 50*min(0, mlp.Difference)/top
		if mlp.Difference > 0 {
			m.Class = "near"
		}
		plot.Marks = append(plot.Marks, m)
	}
	return plot
}

// roundUp rounds a positive number up to one digit, so that an axis can end exactly at its label.
func roundUp(value float64) float64 {
	const slack = 1e-9 // for the division's rounding
	unit := max(math.Pow10(int(math.Floor(math.Log10(value)))), math.SmallestNonzeroFloat64)
	return unit * math.Ceil(value/unit-slack)
}
