package scoring

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
)

// message tells a participant the guard, the measured value, the limit and what to try.
func message(rules contest.Rulebook, r contest.Result) string {
	m := r.Measurement
	switch r.Reason {
	case contest.MemoryExhausted:
		return memoryMessage("predict()", rules, m)
	case contest.BudgetExhausted:
		return fmt.Sprintf("predict() had used %s of its %s FLOPs when an operation no longer fitted. %s",
			humanize.Comma(m.FLOPs), humanize.Comma(rules.FLOPBudget), dearest(m))
	case contest.TimeExhausted:
		return fmt.Sprintf("predict() ran for %.2f s; the wall-clock limit is %.2f s. Use fewer or cheaper operations: free ones take time too.",
			m.Wall, rules.WallLimit)
	case contest.ResidualExhausted:
		return fmt.Sprintf("predict() %s; the limit is %.3f s. %sMove Python loops into array operations.", spent(r), rules.ResidualLimit, dearestLine(m))
	case contest.CombinedBudgetExhausted:
		return fmt.Sprintf("predict() %s, which with its %s FLOPs comes to %s; the budget is %s. %sMove Python loops into array operations, or leave more FLOPs unused.",
			spent(r), humanize.Comma(m.FLOPs), humanize.Commaf(float64(int64(r.Compute))), humanize.Comma(rules.FLOPBudget), dearestLine(m))
	case contest.Crashed:
		return crashMessage("predict()", m)
	case contest.Raised:
		return exceptionMessage("predict()", rules, *m.Exception)
	case contest.BadShape:
		return shapeMessage(rules, m.Returned)
	case contest.NonFinite:
		bad := len(slices.DeleteFunc(slices.Clone(m.Prediction), func(v float32) bool { return !notFinite(v) }))
		return fmt.Sprintf("%d of the %d values that predict() returned are NaN or infinite as float32; all must be finite. Look for a division by zero, the root of a negative variance, or values above 3.4e38.",
			bad, len(m.Prediction))
	default:
		return ""
	}
}

func spent(r contest.Result) string {
	switch {
	case r.Measurement.Stalled > 0:
		return fmt.Sprintf("was stopped after %.3f s outside flopscope", r.Residual)
	case r.Figures.Decided == contest.ByCPU:
		return fmt.Sprintf("spent %.3f s outside flopscope, going by its CPU time", r.Residual)
	case r.Figures.Decided == contest.BySamples:
		return fmt.Sprintf("spent at least %.3f s outside flopscope, going by samples of its stack", r.Residual)
	}
	return fmt.Sprintf("spent %.3f s outside flopscope", r.Residual)
}

func dearestLine(m contest.Measurement) string {
	if m.Samples == nil || len(m.Samples.Lines) == 0 {
		return ""
	}
	line := m.Samples.Lines[0]
	return fmt.Sprintf("Its most expensive line is %s line %d, in %s, with %.3f s. ", line.File, line.Line, line.Function, line.Seconds)
}

func dearest(m contest.Measurement) string {
	if m.FLOPs == 0 {
		return "That operation alone costs more than the budget: make it smaller."
	}
	names := slices.SortedFunc(maps.Keys(m.Operations), func(a, b string) int {
		return cmp.Or(cmp.Compare(m.Operations[b].FLOPs, m.Operations[a].FLOPs), cmp.Compare(a, b))
	})
	var parts []string
	for _, name := range names[:min(3, len(names))] {
		if op := m.Operations[name]; op.FLOPs > 0 {
			parts = append(parts, fmt.Sprintf("%s (%.0f%%, %d calls)", name, 100*float64(op.FLOPs)/float64(m.FLOPs), op.Calls))
		}
	}
	return "Cut down on " + strings.Join(parts, ", ") + "."
}

func memoryMessage(what string, rules contest.Rulebook, m contest.Measurement) string {
	if m.OutOfArrayMemory {
		return fmt.Sprintf("%s needed more than the limit of %d MiB for arrays, with %d MiB in use. Work in smaller batches, and drop arrays that you are done with.",
			what, rules.ArrayMemoryLimitMB, m.PeakArrayMemory>>20)
	}
	if m.Doubt != "" {
		return fmt.Sprintf("%s asked for more memory at once than the host has, with %d MiB in use. Ask for less; if it was within the limit of %d MiB, tell the organisers.",
			what, m.PeakMemory>>20, rules.MemoryLimitMB)
	}
	return fmt.Sprintf("%s needed more than the limit of %d MiB for Python objects and scratch files, with %d MiB in use. Keep large data in flopscope arrays.",
		what, rules.MemoryLimitMB, m.PeakMemory>>20)
}

func crashMessage(what string, m contest.Measurement) string {
	return fmt.Sprintf("%s broke off: %s. Return or raise instead, print little, and leave flopscope's connection and budget alone.", what, m.Crash)
}

func shapeMessage(rules contest.Rulebook, returned *contest.Returned) string {
	want := fmt.Sprintf("(depth, width) = (%d, %d)", rules.Depth, rules.Width)
	if returned == nil || returned.Type == "NoneType" {
		return fmt.Sprintf("predict() returned None; it must return an array of shape %s. Add a return statement.", want)
	}
	if returned.Shape == nil {
		return fmt.Sprintf("predict() returned a %s; it must return a flopscope array of shape %s. Join the layers' rows with fnp.stack(rows).", returned.Type, want)
	}
	advice := "Return one row for each layer, with fnp.stack(rows)."
	if slices.Equal(returned.Shape, []int64{int64(rules.Width), int64(rules.Depth)}) {
		advice = "The result is transposed: return its .T, or stack the rows with axis=0."
	}
	got := strings.ReplaceAll(strings.Trim(fmt.Sprint(returned.Shape), "[]"), " ", ", ")
	return fmt.Sprintf("predict() returned shape (%s); it must be %s. %s", got, want, advice)
}

// ownFrame matches a traceback's line for a file of the submission, whose path is relative.
var ownFrame = regexp.MustCompile(`(?m)^  File "([^/<"][^"]{0,200})", line (\d+)`)

func exceptionMessage(what string, rules contest.Rulebook, e contest.Exception) string {
	text := fmt.Sprintf("%s raised %s", what, e.Type)
	if frames := ownFrame.FindAllStringSubmatch(e.Traceback, -1); len(frames) > 0 {
		last := frames[len(frames)-1]
		text += fmt.Sprintf(" at %s line %s", last[1], last[2])
	}
	if said, _, _ := strings.Cut(e.Message, "\n"); said != "" {
		text += fmt.Sprintf(": %.300s", strings.TrimSuffix(said, "."))
	}
	return text + ". " + advice(rules, e)
}
