package report

import (
	"fmt"
	"io"
	"time"
)

// A Quota is what a participant may still send to a round today.
type Quota struct {
	Participant string    `json:"participant"`
	Round       string    `json:"round"`
	Submissions Allowance `json:"submissions"`
	Trials      Allowance `json:"trials"`
	RenewsAt    time.Time `json:"renews_at"`
	Granted     int       `json:"granted_submissions,omitempty" doc:"further ones that an admin has granted, which are among those left"`
}

// An Allowance has no Limit and no Left if any number is allowed.
type Allowance struct {
	Used  int  `json:"used"`
	Limit *int `json:"limit" doc:"null if there is none, and so is left"`
	Left  *int `json:"left"`
}

// NewAllowance takes a limit of nil for none.
func NewAllowance(used int, limit *int) Allowance {
	if limit == nil {
		return Allowance{Used: used}
	}
	return Allowance{used, limit, new(max(0, *limit-used))}
}

// Plus adds submissions that were granted.
func (a Allowance) Plus(granted int) Allowance {
	if a.Limit == nil || granted == 0 {
		return a
	}
	return NewAllowance(a.Used, new(max(a.Used, *a.Limit)+granted))
}

func (a Allowance) String() string {
	if a.Limit == nil {
		return "any number"
	}
	if *a.Limit == 0 {
		return "none, as the round takes none"
	}
	return fmt.Sprintf("%d of %d", *a.Left, *a.Limit)
}

// WriteText writes the quota for a terminal.
func (q Quota) WriteText(w io.Writer) error {
	return Table(w, []any{"Round", q.Round}, []any{"Submissions left", q.Submissions}, []any{"Trials left", q.Trials},
		[]any{"Renewed at", q.RenewsAt.UTC().Format("2006-01-02 15:04 UTC")})
}
