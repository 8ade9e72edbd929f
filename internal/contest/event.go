package contest

import "time"

// An EventType is a kind of news about a submission.
type EventType string

// A grading that is cancelled counts as failed.
const (
	Accepted   EventType = "accepted"
	Rejected   EventType = "rejected"
	Progressed EventType = "progress"
	Scored     EventType = "graded"
	Unscored   EventType = "failed"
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
	// Retracts is set if the submission's earlier events must first be taken out of NATS.
	Retracts bool
}

// MessageVersion is that of the messages which this graderd reads and writes.
const MessageVersion = 1

// ArchiveUnavailable is the one reason of a Rejection that is not the participant's doing.
const ArchiveUnavailable = "archive_unavailable"

// A Rejection says why a message was not taken as a submission.
type Rejection struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}
