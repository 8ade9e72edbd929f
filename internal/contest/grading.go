package contest

import (
	"cmp"
	"slices"
	"time"
)

// A Submission is an archive that a participant sent to a round.
type Submission struct {
	ID          string    `json:"id"`
	Participant string    `json:"participant"`
	Round       string    `json:"round"`
	Archive     string    `json:"archive"` // its SHA-256
	AIcrowdID   string    `json:"aicrowd_id,omitempty"`
	LinkKey     string    `json:"link_key"` // whoever has it may see the participant's view
	SubmittedAt time.Time `json:"submitted_at"`

	// A Trial runs on a round's first public MLPs, and counts for nothing.
	Trial       bool   `json:"trial,omitempty"`
	FileName    string `json:"file_name,omitempty"` // of what the participant sent, if known
	Description string `json:"description,omitempty"`

	Disqualification *Disqualification `json:"disqualification,omitempty"`
	Withdrawal       *Withdrawal       `json:"withdrawal,omitempty"`

	// Late is set if an admin has moved the deadline to before it was sent, or an import says so. It is not ranked.
	Late bool `json:"late,omitempty"`
	// Nominated is the participant's choice, in the round that it was sent to.
	Nominated bool       `json:"nominated,omitempty"`
	Clearance *Clearance `json:"clearance,omitempty"`
	Sender    Sender     `json:"-"` // not stored

	// An imported submission was sent to another grader, which may have given it an official score.
	Imported      bool        `json:"imported,omitempty"`
	OfficialScore *float64    `json:"official_score,omitempty"`
	Marks         ImportMarks `json:"-"` // on their way in; they are stored as Late, Disqualification and Nominated
}

// ImportMarks are what an import's row says of a submission. Each is nil if the file lacks its column.
type ImportMarks struct{ Late, Failed, Nominated *bool }

// Or fills in what the row does not say from the submission that it replaces.
func (m ImportMarks) Or(s Submission) ImportMarks {
	return ImportMarks{cmp.Or(m.Late, &s.Late), cmp.Or(m.Failed, new(s.FailedElsewhere())), cmp.Or(m.Nominated, &s.Nominated)}
}

// FailedElsewhere reports whether an import has said so, even if an admin has disqualified the submission too.
func (s Submission) FailedElsewhere() bool {
	d := s.Disqualification
	return d != nil && (d.Imported || d.Since != nil && d.Since.Equal(s.SubmittedAt))
}

// PromotedID is the id that a trial's entry gets when it is submitted for real.
func (s Submission) PromotedID() string { return DerivedID(s.ID, s.LinkKey) }

// MaxFree is how many of a participant's invalid archives and early withdrawals in a day use no quota.
const MaxFree = 20

// A Sender is who hands a submission in.
type Sender int

// Only an admin may send to a hidden round, and only a participant's token has a quota by default.
const (
	FromPipeline Sender = iota
	FromParticipant
	FromAdmin
)

// A Disqualification keeps a submission off every leaderboard. The participant is shown it.
type Disqualification struct {
	Why      string     `json:"why"` // may be empty
	At       time.Time  `json:"at"`
	Ban      bool       `json:"ban,omitempty"` // it came with the participant's ban, and goes with it
	Since    *time.Time `json:"since,omitempty" doc:"from when it counts, which a new reason does not change"`
	Imported bool       `json:"imported,omitempty" doc:"the submission failed at the grader that it was imported from"`
}

// A Withdrawal keeps a submission off every leaderboard for good, at its participant's wish.
type Withdrawal struct {
	At        time.Time `json:"at"`
	UsedQuota bool      `json:"used_quota"`
}

// A Clearance says that an admin has looked at some findings about a submission, and found nothing wrong.
type Clearance struct {
	Who string    `json:"who"`
	Why string    `json:"why"`
	At  time.Time `json:"at"`
	// Covers names those findings. Earlier clearances' are among them.
	Covers []string `json:"covers" doc:"the ids of the findings that are cleared"`
}

// Clears reports whether a Clearance, which may be nil, covers a finding.
func (c *Clearance) Clears(finding string) bool {
	return c != nil && slices.Contains(c.Covers, finding)
}

// A State is how far a grading has come.
type State string

// A grading is Parked when it needs an admin. The last three states are final.
const (
	Queued    State = "queued"
	Running   State = "running"
	Parked    State = "parked"
	Graded    State = "graded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s == Graded || s == Failed || s == Cancelled }

// A Grading is one submission in one round, sealed figures included. Only package report may show it to anyone.
type Grading struct {
	ID         int64      `json:"id"`
	Submission Submission `json:"submission"`
	Round      Round      `json:"round"`
	Rescore    int64      `json:"rescore,omitempty"`
	Current    bool       `json:"current"`
	State      State      `json:"state"`
	CreatedAt  time.Time  `json:"created_at"`
	EndedAt    *time.Time `json:"ended_at"`

	Failure      *Failure `json:"failure"`
	FailedSealed bool     `json:"failed_sealed"` // in a shard of sealed MLPs
	Public       Tally    `json:"public"`
	Sealed       Tally    `json:"sealed"`
}

// A Tally sums up the results of one Part.
type Tally struct {
	Done     int            `json:"done"` // advisory until the grading ends
	Score    float64        `json:"score_sum"`
	FinalMSE float64        `json:"final_mse_sum"`
	Reasons  map[Reason]int `json:"reasons"`
}

// Add counts a result in.
func (t *Tally) Add(reason Reason, score, finalMSE float64) {
	if t.Reasons == nil {
		t.Reasons = map[Reason]int{}
	}
	t.Done++
	t.Reasons[reason]++
	t.Score += score
	t.FinalMSE += finalMSE
}

// Standings are a page of a round's ranking, sealed figures included.
type Standings struct {
	Round     Round
	Variances []float64 // of each MLP's final layer
	Best      []Standing
	// Version differs whenever any line of the whole ranking does.
	Version string
}

// A Standing is a participant's best grading, with its score on each MLP that it ran.
type Standing struct {
	Grading   Grading
	Rank      int // by the scores alone
	Score     float64
	TieScores TieScores
	Prize     bool // the participant is eligible for one
	Positions []int
	Scores    []float64
}

// Predictions counts stored predictions. Equal ones count once, and dropped ones not at all.
type Predictions struct {
	Count int64 `json:"predictions"`
	Bytes int64 `json:"bytes"`
}
