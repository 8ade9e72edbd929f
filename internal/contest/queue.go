package contest

import "time"

// A Lane holds the shards that need so many cores, and are of one kind.
type Lane struct {
	Cores  int
	Sealed bool
}

// A ShardClass says why a shard runs, and so how urgent it is.
type ShardClass string

// The shards of an import are in the class of re-scores.
const (
	TrialShard   ShardClass = "trial"
	LiveShard    ShardClass = "live"
	RescoreShard ShardClass = "rescore"
)

// A LaneState is what package dispatch needs to know of a Lane as a whole.
type LaneState struct {
	Lane
	Ready       []ShardClass // of which it has a shard that could start now
	Turn        int64
	LiveInARow  int // live shards that have started, in any lane, since its last of a re-score
	TrialCredit int
}

// A ReadyShard is one that could start now.
type ReadyShard struct {
	ID       int64
	Class    ShardClass
	Turn     int64
	Followed bool   // by a later submission of its participant's
	Memory   *int64 // the bytes that a shard of its grading was seen to need
	// LimitWhileMeasured is the bytes that its rulebook allows. It is set while a shard of its grading is measuring what it needs.
	LimitWhileMeasured *int64
	// KilledAfter is set once it has been killed for the host's memory, to how many MLPs it had done.
	KilledAfter *int
	// FailedOn names the host of each of its last two attempts, if that ended in a fault.
	FailedOn       []string
	ReferenceSpeed float64 // its round's
}

// A QueueItem says which grading a line of the queue's overview is about.
type QueueItem struct {
	Submission  string    `json:"submission"`
	Participant string    `json:"participant"`
	Round       string    `json:"round"`
	Grading     int64     `json:"grading"`
	Rescore     *int64    `json:"rescore"`
	Since       time.Time `json:"since"` // when it got into its present state
}

// A ListedShard is what an operator needs to know of one that is not done.
type ListedShard struct {
	QueueItem
	Span
	State                    ShardState
	Class                    ShardClass
	Dropped                  []int
	Host, Cause              string
	Cores, Attempt, Progress int
	Pause                    time.Duration // until it may be tried again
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

// Work is an unfinished grading, as far as a forecast may know it: nothing here follows from how a sealed shard of it has gone.
type Work struct {
	Grading          int64
	Since            time.Time
	Round            string
	Participant      int64
	Class            ShardClass
	Turn             int64
	Followed         bool
	Cores, ShardSize int
	Public           int     // the MLPs of its shards that are not done
	Elapsed          float64 // the seconds that those shards have run
	Sealed           int     // MLPs, done or not
	Memory           int64   // that a public shard has needed, or 0
	// These are seconds that a public MLP has taken: for this entry, for its team's last, and for the round's latest.
	Pace, TeamPace, RoundPace *float64
	WallLimit, ReferenceSpeed float64
}
