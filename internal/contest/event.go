package contest

import "time"

// An EventType is a kind of news about a submission.
type EventType string

// The types that no State implies. The others are "progress", "graded" and "failed".
const (
	Accepted EventType = "accepted"
	Rejected EventType = "rejected"
)

// An Event is news for the pipeline: a Rejection, or a Grading as it was then.
type Event struct {
	ID         int64
	Submission string
	Type       EventType
	At         time.Time
	Grading    *Grading
	Rejection  *Rejection
	AIcrowdID  string
}

// A Rejection says why a message was not taken as a submission.
type Rejection struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}
