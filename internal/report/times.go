package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
)

// A Fact is a line of a report's summary.
type Fact struct{ Name, Text string }

// Times sums up the billed and the measured times, and the hosts that measured them.
func (r *Results) Times(rules contest.Rulebook) (facts []Fact) {
	var billed, measured, setups []float64
	speeds := map[string][]float64{}
	for _, mlp := range r.MLPs {
		billed, measured = append(billed, mlp.Billed.Residual), append(measured, mlp.Measured.Residual)
		if m := mlp.Measured.Machine; m != nil {
			speeds[m.CPU] = append(speeds[m.CPU], m.Speed)
		}
	}
	residual := fmt.Sprintf("%.3f s per MLP on average, and at most %.3f s", stat.Mean(billed, nil), slices.Max(billed))
	if rules.ReferenceSpeed != 0 {
		residual += fmt.Sprintf("; the hosts measured %.3f s on average", stat.Mean(measured, nil))
	}
	facts = append(facts, Fact{"Residual time", residual})

	for _, setup := range r.Setups {
		setups = append(setups, setup.Billed)
	}
	if len(setups) > 0 {
		facts = append(facts, Fact{"Setup time", fmt.Sprintf("%s, in %s; the limit is %g s", listSeconds(setups), english.Plural(len(setups), "worker", ""), rules.SetupTimeout)})
	}
	for _, cpu := range slices.Sorted(maps.Keys(speeds)) {
		facts = append(facts, Fact{"Host", fmt.Sprintf("%s, speed index %.1f", cpu, stat.Mean(speeds[cpu], nil))})
	}
	return append(facts, Fact{"Standard host", StandardHost(rules, false)})
}

// StandardHost says whose seconds some rules bill.
func StandardHost(rules contest.Rulebook, awaited bool) string {
	switch {
	case rules.ReferenceSpeed != 0:
		return fmt.Sprintf("speed index %.1f; times are billed in its seconds", rules.ReferenceSpeed)
	case awaited:
		return "the first one that grades in the round"
	}
	return "none is set, so times are billed as measured"
}

// listSeconds gives only the range of a long list.
func listSeconds(seconds []float64) string {
	const most = 10
	if len(seconds) > most {
		return fmt.Sprintf("%.2f to %.2f s", slices.Min(seconds), slices.Max(seconds))
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%.2f", seconds), "[]"), " ", ", ") + " s"
}

// SetupOf is that of the worker whose first MLP has an index, or nil.
func (r *Results) SetupOf(index int) *Setup {
	if i := slices.IndexFunc(r.Setups, func(s Setup) bool { return s.FirstMLP == index }); i >= 0 {
		return &r.Setups[i]
	}
	return nil
}
