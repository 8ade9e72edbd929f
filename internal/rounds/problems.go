package rounds

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/standing"
	"graderd/store"
)

// A Step is one on the way from a round's deadline to its published results.
type Step string

// Filling is that of a final from the round.
const (
	Filling    Step = "fill"
	Unsealing  Step = "unseal"
	Publishing Step = "publish"
)

// A Kind tells problems apart, for programs.
type Kind string

// The kinds of Problem.
const (
	StillOpen       Kind = "open"
	Granted         Kind = "granted"
	Nominating      Kind = "nominating"
	BrokenTie       Kind = "broken_tie"
	Arriving        Kind = "arriving"
	LateEntries     Kind = "late"
	Unfinished      Kind = "unfinished"
	Parked          Kind = "parked"
	OpenRescore     Kind = "open_rescore"
	Unrestored      Kind = "unrestored"
	Unfilled        Kind = "unfilled"
	MissingResult   Kind = "missing_result"
	Leaking         Kind = "leak"
	SharedWithFinal Kind = "shared_with_final"
	EmptyBoard      Kind = "empty"
	NoPredictions   Kind = "no_predictions"
)

// A Problem stands between a round and sound results.
type Problem struct {
	Kind    Kind   `json:"kind"`
	Round   string `json:"round" doc:"where it lies, which may be a final's source, or a round with the same MLPs"`
	Message string `json:"message"`
	Command string `json:"command" doc:"it mends the problem, or shows what to wait for"`
	Blocks  []Step `json:"blocks"`
}

func (p Problem) String() string { return fmt.Sprintf("%s: `%s`", p.Message, p.Command) }

var (
	everyStep     = []Step{Filling, Unsealing, Publishing}
	fromUnsealing = []Step{Unsealing, Publishing}
)

// Facts are all that a round's problems follow from.
type Facts struct {
	standing.Field
	Now      time.Time
	Arrivals []store.Arrival
	Rescores []contest.Rescore // into the round
	Sources  []Facts           // of a final that is still sealed
	Leaks    []Leak
	// Lacking lists the submissions that will be ranked, but whose predictions are not stored.
	Lacking []string
}

// Problems lists them in the order in which to mend them.
func Problems(f Facts) (problems []Problem) {
	for _, source := range f.Sources {
		problems = append(problems, unsettled(source)...)
	}
	problems = append(problems, unsettled(f)...)
	// An open re-score may bring what is missing, and is a problem by itself.
	if f.Round.Final && !slices.ContainsFunc(f.Rescores, func(r contest.Rescore) bool { return r.State == contest.RescoreOpen }) {
		problems = append(problems, incomplete(f)...)
	}
	problems = append(problems, leaking(f)...)

	name := f.Round.Name
	if len(problems) == 0 {
		problems = brokenTies(f.Field)
	}
	if len(problems) == 0 && len(f.Unsealed().Board()) == 0 {
		problems = append(problems, Problem{EmptyBoard, name, fmt.Sprintf("round %s ranks nobody; see what became of its submissions", name), "graderd list --round " + name, []Step{Publishing}})
	}
	if len(f.Lacking) > 0 {
		problems = append(problems, Problem{
			NoPredictions, name, fmt.Sprintf("the predictions of %s are not stored; run those again, and apply that", some(f.Lacking)),
			rescoreCommand(name, name, f.Lacking), []Step{Publishing},
		})
	}
	return problems
}

// unsettled lists why a round's entries, or their scores, may yet change.
func unsettled(f Facts) (problems []Problem) {
	round, name := f.Round, f.Round.Name
	add := func(kind Kind, command, format string, args ...any) {
		problems = append(problems, Problem{kind, name, fmt.Sprintf(format, args...), command, everyStep})
	}
	late, _ := Lateness(round, f.Entries)
	switch n := arriving(round, f.Arrivals); {
	case round.Unsealed:
	case round.ClosesAt == nil:
		add(StillOpen, "graderd round close "+name, "round %s is open; close it now, or add --at with its real deadline", name)
	case !round.ClosedAt(f.Now):
		add(StillOpen, "graderd round close "+name, "round %s is open until %s; wait for that, or close it now", name, contest.Moment(*round.ClosesAt))
	case !round.ForAnyone().ClosedAt(f.Now):
		add(Granted, "graderd participant list", "a participant may submit to round %s until %s; wait for that, or end their grant with `graderd participant grant NAME --round %[1]s --end`",
			name, contest.Moment(*round.LastGrant))
	case n > 0:
		add(Arriving, "graderd round check "+name, "round %s has yet to take in %s sent in time; wait, with a daemon running, and check again", name, english.Plural(n, "submission", ""))
	case len(late) > 0:
		add(LateEntries, fmt.Sprintf("graderd round close %s --at %s --unrank", name, exactly(*round.ClosesAt)),
			"round %s ranks %s, sent after its deadline; move the deadline, or unrank those", name, some(late))
	case round.Nominations > 0 && !round.ForAnyone().NominationsClosedAt(f.Now):
		add(Nominating, "graderd round set "+name+" --nominations-close now", "round %s takes nominations until %s; wait for that, or close them now", name, contest.Moment(*round.NominationsEnd()))
	}

	var unfinished, parked, unrestored []string
	for _, e := range f.Entries {
		switch {
		case e.State == contest.Parked:
			parked = append(parked, e.Submission)
		case !e.State.Ended():
			unfinished = append(unfinished, e.Submission)
		case e.Stop == contest.Held && !e.Barred():
			unrestored = append(unrestored, e.Submission)
		}
	}
	if len(parked) > 0 {
		add(Parked, "graderd retry --all", "round %s has %s parked (%s); mend the cause that `graderd queue` gives, and retry", name, count(parked, "grading"), some(parked))
	}
	if len(unfinished) > 0 {
		add(Unfinished, "graderd queue", "round %s has %s unfinished (%s); wait for the queue", name, count(unfinished, "grading"), some(unfinished))
	}
	for _, id := range slices.Sorted(slices.Values(unrestored)) {
		add(Unrestored, "graderd reinstate "+id+" --restore", "submission %s is reinstated, but has no score in round %s; disqualify it again, or restore it", id, name)
	}
	amendment := standing.OpenAmendment(f.Rescores)
	for _, r := range f.Rescores {
		switch apply, cancel := fmt.Sprint("graderd rescore apply ", r.ID), fmt.Sprint("graderd rescore cancel ", r.ID); {
		case r.State != contest.RescoreOpen:
		case r.Outdated:
			add(OpenRescore, cancel, "re-score %d into round %s is open, and is from before an amendment; cancel it", r.ID, name)
		case amendment != 0 && amendment != r.ID:
			add(OpenRescore, cancel, "re-score %d into round %s is open, and so is amendment %d, which would outdate it; cancel one of them", r.ID, name, amendment)
		default:
			add(OpenRescore, apply, "re-score %d into round %s is open; cancel it, or apply it when it has finished", r.ID, name)
		}
	}
	return problems
}

// incomplete lists whom a final lacks.
func incomplete(f Facts) (problems []Problem) {
	name := f.Round.Name
	if !f.Round.Unsealed && len(standing.Fills(f.Rescores)) == 0 {
		return []Problem{{Unfilled, name, fmt.Sprintf("round %s is an empty final; fill it, and apply that", name), "graderd rescore start --from ROUND --to " + name + " --nominated --wait", everyStep}}
	}
	missing, unplaced := map[string][]string{}, map[string][]string{}
	for _, finalist := range f.Missing() {
		missing[finalist.Source] = append(missing[finalist.Source], finalist.Submission)
	}
	for _, finalist := range f.Finalists {
		// Until the final is unsealed, the source's own problems say this.
		if finalist.Precedence == nil && !finalist.Barred && f.Round.Unsealed {
			unplaced[finalist.Source] = append(unplaced[finalist.Source], finalist.Submission)
		}
	}
	for _, source := range slices.Sorted(maps.Keys(unplaced)) {
		problems = append(problems, Problem{
			Unfinished, source, fmt.Sprintf("%s may have a place in final %s, but round %s has no score yet; see why", some(unplaced[source]), name, source),
			"graderd round check " + source, everyStep,
		})
	}
	for _, source := range slices.Sorted(maps.Keys(missing)) {
		problems = append(problems, Problem{
			MissingResult, name, fmt.Sprintf("round %s has no result for %s (%s); run those, and apply that", name, count(missing[source], "nominee"), some(missing[source])),
			rescoreCommand(source, name, missing[source]), everyStep,
		})
	}
	return problems
}

// leaking lists the rounds whose secrets this one would give away: by unsealing, or by the truth that it publishes.
func leaking(f Facts) (problems []Problem) {
	name := f.Round.Name
	for _, leak := range f.Leaks {
		if leak.Through.Name != name {
			continue
		}
		other := leak.Round.Name
		p := Problem{Kind: Leaking, Round: other, Blocks: fromUnsealing}
		if !leak.Sealed {
			p.Blocks = []Step{Publishing}
		}
		shared := fmt.Sprintf("seals %d of the same MLPs, which round %s would give away", leak.MLPs, name)
		switch {
		case leak.Round.Final && f.Round.Final && !f.Round.Unsealed:
			p.Kind = SharedWithFinal
			p.Message, p.Command = fmt.Sprintf("final %s %s; unseal the two together", other, shared), "graderd round unseal "+name+" "+other
		case leak.Round.Final:
			p.Message, p.Command = fmt.Sprintf("final %s %s; unseal the final first", other, shared), "graderd round unseal "+other
		case leak.Round.ClosedAt(f.Now): // but for a grant, or what is on its way
			p.Message, p.Command = fmt.Sprintf("round %s is still taking submissions in, and %s; wait, and check it", other, shared), "graderd round check "+other
		default:
			p.Message, p.Command = fmt.Sprintf("round %s is open and %s; close that round first", other, shared), "graderd round close "+other
		}
		problems = append(problems, p)
	}
	return problems
}

// Refusal is nil unless some of the problems block a step in a round.
func Refusal(step Step, round string, problems []Problem) error {
	var lines []string
	for _, p := range problems {
		if slices.Contains(p.Blocks, step) {
			lines = append(lines, "\n- "+p.String())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	what := map[Step]string{Filling: "fill a final", Unsealing: "be unsealed", Publishing: "be published"}[step]
	return contest.RefuseAs(contest.ErrConflict, "round %s cannot %s yet:%s", round, what, strings.Join(lines, ""))
}

func rescoreCommand(from, to string, ids []string) string {
	return fmt.Sprintf("graderd rescore start --from %s --to %s --ids %s --wait", from, to, strings.Join(slices.Sorted(slices.Values(ids)), ","))
}

func count(ids []string, noun string) string { return english.Plural(len(ids), noun, "") }

// some names the first few.
func some(ids []string) string {
	const most = 20
	sorted := slices.Sorted(slices.Values(ids))
	if len(sorted) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(sorted[:most], ", "), len(sorted)-most)
	}
	return strings.Join(sorted, ", ")
}
