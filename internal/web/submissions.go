package web

import (
	"context"
	"crypto/subtle"
	"errors"
	"math"
	"net/http"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

// Report finds a grading and shows it to an audience, with its place in the queue and the submission's other gradings.
func Report(ctx context.Context, s *store.Store, lookup store.Lookup, audience report.Audience) (report.Report, error) {
	lookup.Unapplied = audience == report.Admin
	record, err := s.Record(ctx, lookup)
	if err != nil {
		return report.Report{}, err
	}
	return reportOf(ctx, s, record, audience)
}

func reportOf(ctx context.Context, s *store.Store, record store.Record, audience report.Audience) (report.Report, error) {
	r := report.New(record.Grading, record.Results, audience)
	r.Ahead = record.Ahead
	if record.Undecided {
		r.Submission.Clearance = nil // of other findings
	}
	for _, other := range record.Others {
		r.Others = append(r.Others, report.Summarize(other, audience))
	}
	attempts, err := s.Attempts(ctx, record.Grading.ID)
	for _, a := range attempts {
		public := a.FirstMLP < record.Grading.Round.FirstSealed()
		if public && a.Ending == contest.AttemptDone && a.Detail != nil && !slices.Contains(r.Images, a.Detail.Image) {
			r.Images = append(r.Images, a.Detail.Image)
		}
	}
	return r, err
}

// record answers alike for a submission that is missing and one that the caller may not see.
func (c *call) record(lookup store.Lookup, audience report.Audience, allowed func(contest.Submission) bool) (store.Record, error) {
	lookup.Unapplied, lookup.Hidden = audience == report.Admin, c.isAdmin()
	record, err := c.Store.Record(c.ctx, lookup)
	if errors.Is(err, contest.ErrNotFound) || err == nil && !allowed(record.Grading.Submission) {
		return store.Record{}, deny(http.StatusNotFound, "there is no such submission or grading, or it is not yours")
	}
	return record, err
}

func (c *call) owns(s contest.Submission) bool {
	return c.token.Role != contest.RoleParticipant || s.Participant == c.token.Name
}

// lookup is the grading that the address names.
func (c *call) lookup() (store.Lookup, error) {
	grading, err := c.number("grading", 0, 1, math.MaxInt)
	return store.Lookup{Submission: c.r.PathValue("id"), Round: c.query("round"), Grading: int64(grading)}, err
}

func (c *call) reportIf(audience report.Audience, allowed func(contest.Submission) bool) (report.Report, error) {
	lookup, err := c.lookup()
	if err != nil {
		return report.Report{}, err
	}
	record, err := c.record(lookup, audience, allowed)
	if err != nil {
		return report.Report{}, err
	}
	return reportOf(c.ctx, c.Store, record, audience)
}

func (c *call) report() (report.Report, error) {
	audience, err := c.audience()
	if err != nil {
		return report.Report{}, err
	}
	return c.reportIf(audience, c.owns)
}

// summary is that of a submission's current grading.
func (c *call) summary(id string, audience report.Audience) (report.Summary, error) {
	record, err := c.Store.Record(c.ctx, store.Lookup{Submission: id, Hidden: c.isAdmin()})
	if err != nil {
		return report.Summary{}, err
	}
	return report.Summarize(record.Grading, audience), nil
}

func (c *call) linkedReport() (report.Report, error) {
	c.w.Header().Set("Referrer-Policy", "no-referrer")
	c.w.Header().Set("X-Robots-Tag", "noindex")
	c.token = contest.Token{} // the page is the same for all, and has no form that would need a referrer
	return c.reportIf(report.Participant, func(s contest.Submission) bool {
		return subtle.ConstantTimeCompare([]byte(s.LinkKey), []byte(c.r.PathValue("key"))) == 1
	})
}

// participant is whom a request is about: the one it names, who for a participant's token must be its owner.
func (c *call) participant(named string) (name string, err error) {
	if named != "" {
		if name, err = contest.PersonName(named); err != nil {
			return "", err
		}
	}
	if c.token.Role != contest.RoleParticipant {
		return name, nil
	}
	if name != "" && name != c.token.Name {
		return "", deny(http.StatusForbidden, "this token is for %q, not %q", c.token.Name, name)
	}
	return c.token.Name, nil
}
