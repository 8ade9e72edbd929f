package contest

// A ShardState is how far a shard has come.
type ShardState string

// A parked shard needs an admin.
const (
	ShardWaiting   ShardState = "waiting"
	ShardRunning   ShardState = "running"
	ShardParked    ShardState = "parked"
	ShardDone      ShardState = "done"
	ShardCancelled ShardState = "cancelled"
)

// An Ending is how an attempt at a shard ended.
type Ending string

// The last two are never stored.
const (
	AttemptDone       Ending = "done"
	AttemptFault      Ending = "fault"
	AttemptHandedBack Ending = "handed_back"
	AttemptCancelled  Ending = "cancelled"
	AttemptRunning    Ending = "running"
	AttemptLost       Ending = "lost" // its host found that the shard was no longer its own
)

// A RescoreState is how far a re-score has come.
type RescoreState string

// Only an applied re-score can be reverted.
const (
	RescoreOpen      RescoreState = "open"
	RescoreApplied   RescoreState = "applied"
	RescoreCancelled RescoreState = "cancelled"
	RescoreReverted  RescoreState = "reverted"
)

// A Stop is why a grading is cancelled.
type Stop string

// A held grading keeps its scores and its finished shards, and goes on when its submission is restored.
const (
	ByAdmin  Stop = "admin"
	Held     Stop = "held"     // its submission is disqualified, withdrawn or late
	Obsolete Stop = "obsolete" // it can never count: it was left out of its re-score, or has a successor
)
