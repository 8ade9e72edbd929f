package scoring

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
)

// message tells a participant the guard, the measured value, the limit and what to try.
func message(rules contest.Rulebook, r contest.Result) string {
	m := r.Measurement
	switch r.Reason {
	case contest.MemoryExhausted:
		return memoryMessage("predict()", rules, m)
	case contest.BudgetExhausted:
		return budgetMessage(rules, m)
	case contest.TimeExhausted:
		return fmt.Sprintf("predict() ran for %.2f s; the wall-clock limit is %.2f s. Use fewer or cheaper operations: free ones take time too.",
			BilledWall(rules, m), rules.WallLimit) + standardNote(rules, m, m.Wall)
	case contest.ResidualExhausted:
		return fmt.Sprintf("predict() %s; the limit is %.3f s. %sMove Python loops into array operations.", spent(r), rules.ResidualLimit, costliestLine(rules, r)) +
			standardNote(rules, m, r.MeasuredResidual())
	case contest.CombinedBudgetExhausted:
		return fmt.Sprintf("predict() %s, which with its %s FLOPs comes to %s; the budget is %s. %sMove Python loops into array operations, or leave more FLOPs unused.",
			spent(r), humanize.Comma(m.FLOPs), humanize.Commaf(float64(int64(r.Compute))), humanize.Comma(rules.FLOPBudget), costliestLine(rules, r)) +
			standardNote(rules, m, r.MeasuredResidual())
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

// standardNote explains a billed time that is plainly not the measured one.
func standardNote(rules contest.Rulebook, m contest.Measurement, measured float64) string {
	scale := rules.Scale(m.Speed)
	if math.Abs(scale-1) < 0.05 {
		return ""
	}
	return fmt.Sprintf(" These are seconds of the round's standard host. This host ran at %.0f%% of its speed, and measured %.3f s.", 100*scale, measured)
}

func costliestLine(rules contest.Rulebook, r contest.Result) string {
	m := r.Measurement
	if r.Figures.Decided == contest.BySamples && disguised(rules, m) > 0 {
		return "That includes work that is not flopscope's but ran inside its client, as a hook's or a patch's does. "
	}
	if m.Samples == nil || len(m.Samples.Lines) == 0 {
		return ""
	}
	line := m.Samples.Lines[0]
	return fmt.Sprintf("Its most expensive line is %s line %d, in %s, with %.3f s. ", line.File, line.Line, line.Function, billed(rules, m, line.Seconds))
}

func budgetMessage(rules contest.Rulebook, m contest.Measurement) string {
	refused, budget := m.Refused, humanize.Comma(rules.FLOPBudget)
	if refused == nil { // an older measurement
		return fmt.Sprintf("predict() had used %s of its %s FLOPs when an operation no longer fitted. %s", humanize.Comma(m.FLOPs), budget, costliestOperations(m))
	}
	text := fmt.Sprintf("%s%s costs %s FLOPs, and %s of the budget's %s were left. ", refused.Operation, whereIn(m.Exception), humanize.Commaf(refused.Price), humanize.Comma(refused.Left), budget)
	switch {
	case refused.Price > float64(rules.FLOPBudget):
		return text + "That operation alone costs more than the budget: make it smaller."
	case refused.Price > float64(m.FLOPs):
		return text + "It costs more than all before it: make it smaller."
	}
	return text + costliestOperations(m)
}

func costliestOperations(m contest.Measurement) string {
	if m.FLOPs == 0 {
		return "That operation alone costs more than the budget: make it smaller."
	}
	names := slices.SortedFunc(maps.Keys(m.Operations), func(a, b string) int {
		return cmp.Or(cmp.Compare(m.Operations[b].FLOPs, m.Operations[a].FLOPs), cmp.Compare(a, b))
	})
	var parts []string
	for _, name := range names[:min(3, len(names))] {
		if op := m.Operations[name]; op.FLOPs > 0 {
			parts = append(parts, fmt.Sprintf("%s (%.0f%%, %s)", name, 100*float64(op.FLOPs)/float64(m.FLOPs), english.Plural(int(op.Calls), "call", "")))
		}
	}
	return "Cut down on " + strings.Join(parts, ", ") + "."
}

// allocation matches numpy's words for one array that it could not get.
var allocation = regexp.MustCompile(`Unable to allocate (\S{1,30} \w+) for an array with shape (\([\d, ]{0,200}\))`)

func memoryMessage(what string, rules contest.Rulebook, m contest.Measurement) string {
	at := whereIn(m.Exception)
	var asked []string
	if m.Exception != nil {
		asked = allocation.FindStringSubmatch(m.Exception.Message)
	}
	switch {
	case m.OutOfArrayMemory && asked != nil:
		return fmt.Sprintf("%s asked for one array of %s%s, with the shape %s. The limit for all arrays is %d MiB, and at most %d MiB were in use. Make it smaller, or work in batches.",
			what, asked[1], at, asked[2], rules.ArrayMemoryLimitMB, m.PeakArrayMemory>>20)
	case m.OutOfArrayMemory:
		return fmt.Sprintf("%s went over the limit of %d MiB for arrays%s. Work in smaller batches, and drop arrays that you are done with.", what, rules.ArrayMemoryLimitMB, at)
	case m.Doubt != "":
		return fmt.Sprintf("%s asked for more memory at once than the host has%s, with %d MiB in use. Ask for less; if it was within the limit of %d MiB, tell the organisers.",
			what, at, m.PeakMemory>>20, rules.MemoryLimitMB)
	case m.Exception != nil && m.Exception.Type == "MemoryError":
		return fmt.Sprintf("%s asked for one Python object that is too large%s. The limit for Python objects and scratch files is %d MiB, and at most %d MiB were in use. Keep large data in flopscope arrays.",
			what, at, rules.MemoryLimitMB, m.PeakMemory>>20)
	}
	return fmt.Sprintf("%s went over the limit of %d MiB for Python objects and scratch files. Keep large data in flopscope arrays.", what, rules.MemoryLimitMB)
}

func crashMessage(what string, m contest.Measurement) string {
	advice := "Return or raise instead, print little, and leave flopscope's connection and budget alone."
	if strings.HasPrefix(m.Crash, "its process") && strings.Contains(m.Crash, "SIGSEGV") {
		advice = "In Python that is nearly always a recursion too deep for the stack: write it as a loop, and leave sys.setrecursionlimit alone."
	}
	return fmt.Sprintf("%s broke off%s: %s. %s", what, whereIn(m.Exception), m.Crash, advice)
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

// whereIn is the submission's last line in a traceback, such as " at estimator.py line 3", or nothing.
func whereIn(e *contest.Exception) string {
	if e == nil {
		return ""
	}
	frames := ownFrame.FindAllStringSubmatch(e.Traceback, -1)
	if len(frames) == 0 {
		return ""
	}
	return fmt.Sprintf(" at %s line %s", frames[len(frames)-1][1], frames[len(frames)-1][2])
}

// Cause is the same for the MLPs that failed in the same way, whatever their figures.
func Cause(rules contest.Rulebook, r contest.Result) string {
	m := r.Measurement
	switch r.Reason {
	case contest.MemoryExhausted:
		return fmt.Sprint(m.OutOfArrayMemory, whereIn(m.Exception))
	case contest.BudgetExhausted:
		return fmt.Sprint(m.Refused != nil && m.Refused.Price > float64(m.FLOPs), whereIn(m.Exception))
	case contest.ResidualExhausted, contest.CombinedBudgetExhausted:
		if m.Samples == nil || len(m.Samples.Lines) == 0 {
			return ""
		}
		return fmt.Sprint(m.Samples.Lines[0].File, ":", m.Samples.Lines[0].Line)
	case contest.Raised:
		e := cmp.Or(m.Exception, &contest.Exception{})
		return e.Type + whereIn(e) + advice(rules, *e)
	case contest.Crashed, contest.BadShape:
		return r.Message
	default:
		return ""
	}
}

func exceptionMessage(what string, rules contest.Rulebook, e contest.Exception) string {
	return fmt.Sprintf("%s raised %s. %s", what, describe(e), advice(rules, e))
}

// CaughtNote tells of a call that flopscope refused, and after which the entry went on. It is empty if there was none.
func CaughtNote(m contest.Measurement) string {
	if m.Caught == nil {
		return ""
	}
	note := fmt.Sprintf("Your code caught an error and went on. A call of flopscope's raised %s. %s", describe(*m.Caught), firstHint(clientHints, *m.Caught))
	return strings.TrimSpace(note)
}

// describe is one short line, with no full stop.
func describe(e contest.Exception) string {
	said, _, _ := strings.Cut(e.Message, "\n")
	if said == "" {
		return e.Type + whereIn(&e)
	}
	return fmt.Sprintf("%s%s: %.300s", e.Type, whereIn(&e), strings.TrimSuffix(said, "."))
}
