package contest

import "time"

// A Selection picks submissions of a round. Every condition that is set must hold.
type Selection struct {
	IDs         []string   `json:"ids,omitempty"`
	Participant string     `json:"participant,omitempty"`
	Since       *time.Time `json:"since,omitempty"`
	Until       *time.Time `json:"until,omitempty" doc:"exclusive"`
	Best        bool       `json:"best,omitempty"` // each participant's, as on the leaderboard
	Nominated   bool       `json:"nominated,omitempty"`
}

// A Rescore grades a round's submissions again.
type Rescore struct {
	ID        int64        `json:"id"`
	From      string       `json:"from"`
	To        string       `json:"to"`
	Selection Selection    `json:"selection"`
	State     RescoreState `json:"state"`
	CreatedAt time.Time    `json:"created_at"`

	Why       string `json:"why"`
	Reuse     bool   `json:"reuse"`
	Amendment bool   `json:"amendment"`
	Outdated  bool   `json:"outdated,omitempty" doc:"its target round was amended after it started, so it cannot be applied"`
	// The versions of the two rounds. An amendment's target is its own.
	FromAmendment int64 `json:"-"`
	ToAmendment   int64 `json:"-"`
	// Form tells a form that is sent twice from two forms.
	Form string `json:"-"`

	// Counts of its gradings.
	Total     int `json:"total"`
	Ended     int `json:"ended"`
	Parked    int `json:"parked"`    // or waiting for a live grading that is
	Cancelled int `json:"cancelled"` // these have ended
	Late      int `json:"late" doc:"unfinished gradings that joined an amendment; it can be applied without them"`
}

// Finished reports whether there is nothing left to wait for.
func (r Rescore) Finished() bool { return r.Ended+r.Late == r.Total }

// Ready reports whether the re-score can be applied, and would then change anything.
func (r Rescore) Ready() bool {
	return r.State == RescoreOpen && r.Finished() && !r.Outdated && !r.empty()
}

// An amendment changes its round, even with no grading.
func (r Rescore) empty() bool { return r.Cancelled == r.Total && !r.Amendment }
