// Package report makes what people and programs are shown of a grading.
// It is the only place that hides sealed results.
package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/forecast"
	"graderd/internal/ranking"
)

// An Audience is who a view is for.
type Audience int

// The pipeline sees what a Participant sees.
const (
	Participant Audience = iota
	Admin
)

// A Report is the whole view of one grading.
type Report struct {
	Status  contest.State    `json:"status"`
	Failure *contest.Failure `json:"failure"`
	Rules   contest.Rulebook `json:"rules"`
	Results *Results         `json:"results" doc:"every field of whest run's results, with the same meaning; null unless graded, or disqualified and in the admin view"`

	// GuardsOff is set for a run without the sandbox.
	GuardsOff []string `json:"guards_off,omitempty"`

	// The rest is absent from a local grading's.
	Submission *Summary           `json:"submission,omitempty"`
	Ahead      *int               `json:"gradings_ahead,omitempty" doc:"while it is queued; the count stops at 1000"`
	Forecast   *forecast.Forecast `json:"forecast,omitempty" doc:"while it is queued or running, unless it is part of a re-score or an import"`
	Unsealed   bool               `json:"unsealed,omitempty"` // the round is
	PromotedTo string             `json:"promoted_to,omitempty" doc:"the submission that a trial became"`
	Others     []Summary          `json:"other_gradings,omitempty"`
	Reproduce  []string           `json:"reproduce,omitempty"` // commands
	AtHome     []string           `json:"run_at_home,omitempty" doc:"shell commands that need no root and nothing filled in"`
	Images     []string           `json:"runtime_images,omitempty"` // the SHA-256 of each that ran public MLPs
}

// A Summary is a grading without its MLPs.
type Summary struct {
	ID          string        `json:"id"`
	Participant string        `json:"participant"`
	Round       string        `json:"round"`
	Grading     int64         `json:"grading"`
	Current     bool          `json:"current"`
	Status      contest.State `json:"status"`
	Message     string        `json:"message"`
	SubmittedAt time.Time     `json:"submitted_at"`
	EndedAt     *time.Time    `json:"ended_at"`
	FileName    string        `json:"file_name,omitempty"`
	Description string        `json:"description,omitempty" doc:"from whest submit --description"`
	Trial       bool          `json:"trial,omitempty"`

	// These count the MLPs that the audience may see.
	Done     int                    `json:"mlps_done"`
	Total    int                    `json:"mlps_total"`
	Score    *float64               `json:"score"`
	FinalMSE *float64               `json:"final_layer_mse"`
	Reasons  map[contest.Reason]int `json:"reasons,omitempty"`
	// SealedReasons is all that a participant learns of sealed MLPs.
	SealedReasons map[contest.Reason]int `json:"sealed_reasons,omitempty"`
	Failure       contest.Reason         `json:"failure_reason,omitempty"`

	// Nominated is the participant's own choice, while that can still count. Flags, and the Clearance of them, are for admins.
	Nominated bool               `json:"nominated,omitempty" doc:"by choice"`
	Clearance *contest.Clearance `json:"clearance,omitempty" doc:"in the admin view only"`

	// With any of these the Status is cancelled, or failed if the grading had failed.
	Disqualification *contest.Disqualification `json:"disqualification,omitempty" doc:"the status is then cancelled, or failed if the grading had failed"`
	Withdrawal       *contest.Withdrawal       `json:"withdrawal,omitempty" doc:"the status is then cancelled, or failed if the grading had failed"`
	Late             bool                      `json:"late,omitempty" doc:"it was sent after the deadline, so it is not ranked"`
}

// FailedMLPs counts those that the audience may know of, sealed ones too.
func (s Summary) FailedMLPs() (failed int) {
	for _, reasons := range []map[contest.Reason]int{s.Reasons, s.SealedReasons} {
		for reason, n := range reasons {
			if reason != contest.OK {
				failed += n
			}
		}
	}
	return failed
}

// AIcrowdStatus is the Status in AIcrowd's words.
func (s Summary) AIcrowdStatus() string {
	words := map[contest.State]string{contest.Queued: "submitted", contest.Running: "initiated", contest.Parked: "initiated", contest.Graded: "graded"}
	return cmp.Or(words[s.Status], "failed")
}

// Label names the submission by its file, if that is known, and by its id, since many files have the same name.
func (s Summary) Label() string {
	if s.FileName == "" {
		return s.ID
	}
	return fmt.Sprintf("%s (%s)", s.FileName, s.ID)
}

// Exclusion says in a word what keeps the submission off every leaderboard, if anything does.
func (s Summary) Exclusion() string {
	switch {
	case s.Disqualification != nil && s.Disqualification.Imported:
		return "failed_officially"
	case s.Disqualification != nil:
		return "disqualified"
	case s.Withdrawal != nil:
		return "withdrawn"
	case s.Late:
		return "late"
	}
	return ""
}

// StatusWord is the Status for people. They read "cancelled" only if there is no better reason.
func (s Summary) StatusWord() string {
	if s.Status == contest.Cancelled && s.Exclusion() != "" {
		return s.Exclusion()
	}
	return string(s.Status)
}

// Note is what to know of the submission beside its StatusWord, in a word or none.
func (s Summary) Note() string {
	switch {
	case s.Trial:
		return "trial"
	case s.Nominated:
		return "nominated"
	case s.Status != contest.Cancelled:
		return s.Exclusion()
	}
	return ""
}

// Local reports on a run outside any round.
func Local(rules contest.Rulebook, run contest.Run) Report {
	if run.Failure != nil {
		return Report{Status: contest.Failed, Failure: run.Failure, Rules: rules}
	}
	return Report{Status: contest.Graded, Rules: rules, Results: newResults(rules, run.Results, Admin)}
}

// New reports on a grading, given all of its results.
func New(g contest.Grading, results []contest.Result, audience Audience) Report {
	r := Report{Status: g.State, Failure: failure(g, audience), Rules: g.Round.Rules, Submission: new(Summarize(g, audience)), Unsealed: g.Round.Unsealed}
	if hidden(g, audience) {
		results = slices.DeleteFunc(slices.Clone(results), func(r contest.Result) bool { return r.Sealed })
	}
	evidence := r.Submission.Exclusion() != "" && audience == Admin
	if (g.State == contest.Graded || evidence) && len(results) > 0 {
		r.Results = newResults(g.Round.Rules, results, audience)
	}
	r.Reproduce, r.AtHome = reproduce(g.Round), atHome(g.Round, g.Submission.FileName)
	return r
}

// A Flag is a reason for an admin to look.
type Flag struct {
	MLP     *MLP // nil for a failure of the whole submission
	Text    string
	Suspect bool
}

// Flags lists those about the entry first. Only the admins' view has any.
func (r Report) Flags() (flags []Flag) {
	for _, suspect := range []bool{true, false} {
		for i := 0; r.Results != nil && i < len(r.Results.MLPs); i++ {
			if mlp := &r.Results.MLPs[i]; mlp.Audit != nil && mlp.Audit.Flag != "" && mlp.Audit.Suspect == suspect {
				flags = append(flags, Flag{mlp, mlp.Audit.Flag, suspect})
			}
		}
	}
	if r.Failure != nil && r.Failure.Flag != "" {
		flags = append(flags, Flag{Text: r.Failure.Flag})
	}
	return flags
}

func hidden(g contest.Grading, audience Audience) bool {
	return audience != Admin && !g.Round.Unsealed
}

// failure withholds the text of a failure beside sealed MLPs: the time at which a worker was
// replaced, which its setup() can print, depends on them. A flag is for admins alone.
func failure(g contest.Grading, audience Audience) *contest.Failure {
	if g.FailedSealed && hidden(g, audience) {
		return &contest.Failure{Reason: g.Failure.Reason, Message: "Import or setup() failed in a worker for sealed MLPs, so the details are withheld. " +
			"Every worker runs them anew: make sure that they do not depend on chance, and stay well within the time limit."}
	}
	if g.Failure != nil && audience != Admin {
		unflagged := *g.Failure
		unflagged.Flag = ""
		return &unflagged
	}
	return g.Failure
}

// Summarize is the short view of a grading, for lists and events.
func Summarize(g contest.Grading, audience Audience) Summary {
	if g.Submission.Trial {
		g.Round.Public.Count, g.Round.Sealed.Count = min(g.Round.Public.Count, contest.TrialMLPs), 0
	}
	s := Summary{
		ID: g.Submission.ID, Participant: g.Submission.Participant, Round: g.Round.Name, Grading: g.ID, Current: g.Current,
		Status: g.State, SubmittedAt: g.Submission.SubmittedAt, EndedAt: g.EndedAt, Total: g.Round.Public.Count,
		FileName: g.Submission.FileName, Description: g.Submission.Description, Trial: g.Submission.Trial,
	}
	s.Disqualification, s.Withdrawal, s.Late = g.Submission.Disqualification, g.Submission.Withdrawal, g.Submission.Late
	s.Nominated = g.Submission.Nominated && g.State != contest.Failed && g.State != contest.Cancelled
	if audience == Admin {
		s.Clearance = g.Submission.Clearance
	}
	seen, reasons := []contest.Tally{g.Public}, map[contest.Reason]int{}
	if !hidden(g, audience) {
		seen, s.Total = append(seen, g.Sealed), s.Total+g.Round.Sealed.Count
	}
	for _, tally := range seen {
		s.Done += tally.Done
		for reason, n := range tally.Reasons {
			reasons[reason] += n
		}
	}

	switch g.State {
	case contest.Graded:
		s.Reasons = reasons
		if s.Done > 0 {
			score, finalMSE := ranking.Mean(seen...)
			s.Score, s.FinalMSE = &score, &finalMSE
		}
		s.Message = "Graded: " + countFailures(reasons, "MLP")
		if hidden(g, audience) && g.Round.Sealed.Count > 0 {
			s.SealedReasons = g.Sealed.Reasons
			s.Message = "Graded: " + countFailures(reasons, "public MLP") + "; " + countFailures(g.Sealed.Reasons, "sealed MLP")
		}
		s.Message += "."
	case contest.Failed:
		s.Failure, s.Message = g.Failure.Reason, failure(g, audience).Message
	case contest.Queued:
		s.Message = "Waiting for a free slot."
	case contest.Running:
		s.Message = fmt.Sprintf("Running: %d of %s %s done.", s.Done, MLPs(s.Total), english.PluralWord(s.Done, "is", "are"))
		if s.Done == s.Total && hidden(g, audience) && g.Round.Sealed.Count > 0 {
			s.Message = "Running: the public MLPs are done, and the progress of the sealed ones is not shown."
		}
	case contest.Parked:
		s.Message = "A fault of the grader holds this grading up. It does not count against you, and an admin can resume it."
	case contest.Cancelled:
		s.Message = "An admin cancelled this grading."
	}
	s.Message = cmp.Or(exclusionMessage(g.Submission), s.Message)
	return s
}

func exclusionMessage(s contest.Submission) string {
	const withdrawn = "This submission was withdrawn. Its results are no longer shown, and it is on no leaderboard and not nominated. "
	switch {
	case s.Disqualification != nil && s.Disqualification.Imported:
		return "This submission is not ranked, since " + s.Disqualification.Why + "."
	case s.Disqualification != nil && s.Disqualification.Why == "":
		return "An admin disqualified this submission. Ask the organisers why."
	case s.Disqualification != nil:
		return "An admin disqualified this submission: " + s.Disqualification.Why
	case s.Withdrawal != nil && s.Withdrawal.UsedQuota:
		return withdrawn + "It had started, so it still counts for its day's quota."
	case s.Withdrawal != nil:
		return withdrawn + fmt.Sprintf("Its quota came back, as it does for up to %d a day.", contest.MaxFree)
	case s.Late:
		return "This submission was sent after the deadline, as the organisers have set it, so it is not ranked."
	}
	return ""
}

func countFailures(reasons map[contest.Reason]int, noun string) string {
	total, listed := 0, ""
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		total += reasons[reason]
		if reason != contest.OK {
			listed += fmt.Sprintf(", %d %s", reasons[reason], reason)
		}
	}
	if listed != "" {
		listed = " (" + listed[2:] + ")"
	}
	return fmt.Sprintf("%d of %s passed%s", reasons[contest.OK], english.Plural(total, noun, noun+"s"), listed)
}

// Link is the address at which whoever has it sees the participant's view of a grading.
func Link(base string, g contest.Grading) string {
	link := base + "/r/" + g.Submission.ID + "/" + g.Submission.LinkKey
	if g.Round.Name != g.Submission.Round {
		link += "?round=" + g.Round.Name
	}
	return link
}
