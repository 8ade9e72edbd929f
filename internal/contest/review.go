package contest

import "time"

// A Case is a grading that an admin should look at.
type Case struct {
	Submission       string            `json:"submission"`
	Participant      string            `json:"participant"`
	Round            string            `json:"round"`
	Grading          int64             `json:"grading"`
	SubmittedAt      time.Time         `json:"submitted_at"`
	Rank             *int              `json:"rank"` // if it is on the leaderboard
	Score            *float64          `json:"score"`
	Clearance        *Clearance        `json:"clearance"`
	Disqualification *Disqualification `json:"disqualification"`
	Note             string            `json:"note,omitempty"` // its first flag
}
