package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/scoring"
)

// officialOperation is the residual time of one operation on the official grader, in seconds. It is the median of participants' reports.
const officialOperation = 11.2e-6

// A Setup is how long one worker took to import the submission and call its setup().
type Setup struct {
	FirstMLP int     `json:"first_mlp_index"`
	Billed   float64 `json:"billed_s"`
	Measured float64 `json:"measured_s"`
	Fraction float64 `json:"fraction_of_limit"`
}

func setups(rules contest.Rulebook, results []contest.Result) (all []Setup) {
	for _, r := range results {
		if r.Setup != nil {
			billed := scoring.BilledSetup(rules, r.Setup.Times)
			all = append(all, Setup{r.Position, billed, r.Setup.Times.Wall, billed / rules.SetupTimeout})
		}
	}
	return all
}

func setupWarnings(rules contest.Rulebook, setups []Setup) []string {
	near := slices.DeleteFunc(slices.Clone(setups), func(s Setup) bool { return s.Fraction < nearFraction })
	if len(near) == 0 {
		return nil
	}
	worst := slices.MaxFunc(near, func(a, b Setup) int { return cmp.Compare(a.Billed, b.Billed) })
	return []string{fmt.Sprintf("Import and setup() took up to %.2f s of the limit of %.2f s, and were within 10%% of it in %d of %s. "+
		"One that goes over fails the whole submission. Compute tables beforehand and ship them as files.",
		worst.Billed, rules.SetupTimeout, len(near), english.Plural(len(setups), "worker", ""))}
}

// speedWarnings are for a machine at home, since a grading host that is so far off leaves the round to others.
func speedWarnings(rules contest.Rulebook, results []contest.Result) []string {
	fits := func(r contest.Result) bool { return contest.SpeedFits(r.Measurement.Speed.Index, rules.ReferenceSpeed) }
	if len(results) == 0 || slices.ContainsFunc(results, fits) {
		return nil
	}
	way := "slow"
	if rules.Scale(results[0].Measurement.Speed) > 1 {
		way = "fast"
	}
	return []string{fmt.Sprintf("This machine is more than %d times as %s as the standard host, so its billed times are only a rough guide.", contest.MaxSpeedRatio, way)}
}

// officialWarnings tell of what passed here, and would fail on the official grader.
func officialWarnings(rules contest.Rulebook, results []contest.Result) (warnings []string) {
	var most int64
	var numpy []string
	for _, r := range results {
		if r.Reason != contest.OK {
			continue
		}
		var calls int64
		for _, operation := range r.Measurement.Operations {
			calls += operation.Calls
		}
		most = max(most, calls)
		if r.Setup != nil && numpy == nil {
			for _, place := range r.Setup.Numpy {
				numpy = append(numpy, fmt.Sprintf("%s line %d", place.File, place.Line))
			}
		}
	}
	if len(numpy) > 0 {
		warnings = append(warnings, fmt.Sprintf("numpy is imported at %s. That did no harm here, but the official grader refuses it even in code that never runs. "+
			"Remove the import, or leave its file out.", strings.Join(numpy, ", ")))
	}
	if limit := float64(rules.ResidualLimit); float64(most)*officialOperation > limit {
		warnings = append(warnings, fmt.Sprintf("predict() made up to %s operations for one MLP. On the official grader each takes about %.0f µs of residual time, "+
			"so only about %s fit in %.3g s there. Use fewer and larger operations.",
			humanize.Comma(most), officialOperation*1e6, humanize.Comma(int64(limit/officialOperation/100)*100), limit))
	}
	return warnings
}
