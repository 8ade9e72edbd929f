package contest

import (
	"fmt"
	"strings"
	"time"
)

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
	Note             string            `json:"note,omitempty" doc:"its first flag"`
}

// Flags are those of a grading's first flagged MLP, and of its failure. It may have only one of them.
type Flags struct {
	FlaggedPosition      *int
	MLPFlag, FailureFlag string
}

// Where names the MLP, or the setup.
func (f Flags) Where() string {
	if f.FlaggedPosition == nil {
		return "setup"
	}
	return fmt.Sprint(*f.FlaggedPosition)
}

// Text says why they were raised.
func (f Flags) Text() string {
	if f.FailureFlag == "" {
		return f.MLPFlag
	}
	return strings.TrimPrefix(f.MLPFlag+"; failed as a whole: "+f.FailureFlag, "; ")
}
