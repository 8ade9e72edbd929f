// Package dispatch decides which shard runs next.
package dispatch

import "time"

// OverviewRows bounds each list of an Overview, so that it stays quick on a long queue.
const OverviewRows = 100

// An Overview is the queue as an operator needs to see it.
type Overview struct {
	Load
	Running []Item `json:"running"`
	Waiting []Item `json:"waiting"` // each grading's next shard, in order
	Parked  []Item `json:"parked"`
	Flagged []Item `json:"flagged"`         // latest first, of those that no admin has dealt with
	Updates []Item `json:"aicrowd_updates"` // that have failed so far
}

// Load counts unfinished gradings.
type Load struct {
	QueuedGradings  int     `json:"queued_gradings"`
	RunningGradings int     `json:"running_gradings"`
	ParkedGradings  int     `json:"parked_gradings"`
	OldestWaiting   float64 `json:"oldest_waiting_s"` // the age of the oldest live submission that is queued or running
	Unpublished     int     `json:"unpublished_events"`
	Unreported      int     `json:"unreported_events"` // to AIcrowd
}

// An Item is one line of an Overview.
type Item struct {
	Submission  string    `json:"submission"`
	Participant string    `json:"participant"`
	Round       string    `json:"round"`
	Grading     int64     `json:"grading"`
	Rescore     *int64    `json:"rescore"`
	Since       time.Time `json:"since"`
	MLPs        string    `json:"mlps"`
	Note        string    `json:"note"` // where it runs, or why it does not
}
