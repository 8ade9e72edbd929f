package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

// maxExamples bounds the different errors that one card shows.
const maxExamples = 3

var titles = map[contest.Reason]string{
	contest.MemoryExhausted:         "Out of memory",
	contest.BudgetExhausted:         "Out of FLOPs",
	contest.TimeExhausted:           "Over the wall-clock limit",
	contest.ResidualExhausted:       "Too long outside flopscope",
	contest.CombinedBudgetExhausted: "FLOPs and residual time are over the budget",
	contest.Crashed:                 "The estimator crashed",
	contest.Raised:                  "predict() raised an exception",
	contest.BadShape:                "The result has the wrong shape",
	contest.NonFinite:               "The result is not finite",
	contest.InvalidSubmission:       "The archive is not a valid submission",
	contest.ImportFailed:            "The import failed",
	contest.SetupFailed:             "setup() failed",
	contest.SetupTimeout:            "Import and setup() took too long",
}

// A submissionPage arranges a report so that what failed comes first.
type submissionPage struct {
	report.Report
	AdminView   bool
	MayWithdraw bool
	Nomination  *nomination
	Rivals      []report.Summary // the participant's other graded submissions, to compare with
	Passed      int
	Failures    []failureGroup
	Near        []report.MLP // that passed close to a limit
	Limits      []chart
	Accuracy    []chart
}

// A failureGroup is the MLPs that failed in one way.
type failureGroup struct {
	Reason   contest.Reason
	MLPs     []report.MLP
	Examples []report.MLP
	Fraction float64 // of the score
}

func presented(find func(*call) (report.Report, error)) func(*call) (submissionPage, error) {
	return func(c *call) (submissionPage, error) {
		r, err := find(c)
		p := submissionPage{Report: r, AdminView: c.adminView()}
		if err == nil {
			p.Nomination, err = c.nominationOf(*r.Submission)
		}
		if err == nil {
			p.MayWithdraw, err = c.mayWithdraw(*r.Submission)
		}
		if err != nil || r.Results == nil {
			return p, err
		}
		p.Passed = len(r.Results.MLPs) - r.Results.Failed
		p.Failures = failureGroups(r.Results)
		p.Near = slices.DeleteFunc(slices.Clone(r.Results.MLPs), func(m report.MLP) bool { return len(m.Warnings) == 0 })
		p.Limits = limitCharts(r.Rules, r.Results.MLPs)
		p.Accuracy = []chart{scoreChart(r.Results.MLPs), layerChart(r.Results)}
		p.Rivals, err = c.rivals(*r.Submission)
		return p, err
	}
}

func (c *call) mayWithdraw(s report.Summary) (bool, error) {
	if c.token.Role == "" || s.Status == contest.Failed || s.Status == contest.Cancelled || s.Trial && s.Status.Ended() || !s.Trial && !s.Current {
		return false, nil
	}
	round, err := c.Store.Round(c.ctx, s.Round)
	if err == nil {
		round, err = c.Store.RoundFor(c.ctx, round, s.Participant)
	}
	now := time.Now()
	return s.Trial || !round.ClosedAt(now) && (round.Nominations == 0 || !round.NominationsClosedAt(now)), err
}

// Title says a reason in plain words.
func (submissionPage) Title(reason contest.Reason) string { return titles[reason] }

// LongQueue reports whether the count of gradings ahead was cut short.
func (p submissionPage) LongQueue() bool { return *p.Ahead >= store.MaxAhead }

// Link leads to another grading of the submission, in the same view.
func (p submissionPage) Link(grading int64) string {
	if p.AdminView {
		return fmt.Sprintf("?grading=%d&view=admin", grading)
	}
	return fmt.Sprintf("?grading=%d", grading)
}

// failureGroups puts the most frequent cause first.
func failureGroups(results *report.Results) []failureGroup {
	var all []failureGroup
	for _, mlp := range results.MLPs {
		if mlp.Reason == contest.OK {
			continue
		}
		i := slices.IndexFunc(all, func(t failureGroup) bool { return t.MLPs[0].Cause == mlp.Cause })
		if i < 0 {
			i = len(all)
			all = append(all, failureGroup{Reason: mlp.Reason, Examples: []report.MLP{mlp}})
		}
		t := &all[i]
		t.MLPs = append(t.MLPs, mlp)
		if results.Score > 0 {
			t.Fraction += mlp.Score / results.Score / float64(len(results.MLPs))
		}
		// Other reasons' messages differ only in their figures.
		known := slices.ContainsFunc(t.Examples, func(m report.MLP) bool { return m.Message == mlp.Message })
		if mlp.Reason == contest.Raised && !known && len(t.Examples) < maxExamples {
			t.Examples = append(t.Examples, mlp)
		}
	}
	slices.SortStableFunc(all, func(a, b failureGroup) int { return cmp.Compare(len(b.MLPs), len(a.MLPs)) })
	return all
}

type operation struct {
	Name string
	contest.Operation
	Fraction float64
}

// operations lists what an MLP called, costliest first.
func operations(m report.Measured) []operation {
	var all []operation
	for _, name := range slices.Sorted(maps.Keys(m.Operations)) {
		op := m.Operations[name]
		all = append(all, operation{name, op, float64(op.FLOPs) / float64(max(1, m.FLOPs))})
	}
	slices.SortStableFunc(all, func(a, b operation) int { return cmp.Compare(b.FLOPs, a.FLOPs) })
	return all
}
