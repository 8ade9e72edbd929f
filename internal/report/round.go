package report

import (
	"time"

	"graderd/internal/contest"
)

// A Round is what anyone may know of one: not where its dataset is, nor which of its MLPs are sealed.
type Round struct {
	Name     string           `json:"name"`
	Rules    contest.Rulebook `json:"rules"`
	Cores    int              `json:"cores"`
	Public   int              `json:"public_mlps"`
	Sealed   int              `json:"sealed_mlps"`
	Unsealed bool             `json:"unsealed"`
	ClosesAt *time.Time       `json:"closes_at"`
	Closed   bool             `json:"closed"`
	// Amendments are given where one round is asked for.
	Amendments []Amendment `json:"amendments,omitempty"`
}

// NewRound is the public view of a round.
func NewRound(r contest.Round) Round {
	return Round{r.Name, r.Rules, r.Cores, r.Public.Count, r.Sealed.Count, r.Unsealed, r.ClosesAt, r.ClosedAt(time.Now()), nil}
}
