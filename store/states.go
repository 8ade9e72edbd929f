package store

import "graderd/internal/contest"

// The states as SQL. They are literals, not parameters, since the planner matches only those to a partial index.
const (
	gradingQueued    = `'` + string(contest.Queued) + `'`
	gradingRunning   = `'` + string(contest.Running) + `'`
	gradingParked    = `'` + string(contest.Parked) + `'`
	gradingGraded    = `'` + string(contest.Graded) + `'`
	gradingFailed    = `'` + string(contest.Failed) + `'`
	gradingCancelled = `'` + string(contest.Cancelled) + `'`

	shardWaiting   = `'` + string(contest.ShardWaiting) + `'`
	shardOffered   = `'` + string(contest.ShardOffered) + `'`
	shardRunning   = `'` + string(contest.ShardRunning) + `'`
	shardParked    = `'` + string(contest.ShardParked) + `'`
	shardDone      = `'` + string(contest.ShardDone) + `'`
	shardCancelled = `'` + string(contest.ShardCancelled) + `'`

	stopHeld = `'` + string(contest.Held) + `'`

	attemptRunning   = `'` + string(contest.AttemptRunning) + `'`
	attemptDone      = `'` + string(contest.AttemptDone) + `'`
	attemptFault     = `'` + string(contest.AttemptFault) + `'`
	attemptCancelled = `'` + string(contest.AttemptCancelled) + `'`

	rescoreOpen     = `'` + string(contest.RescoreOpen) + `'`
	rescoreApplied  = `'` + string(contest.RescoreApplied) + `'`
	rescoreReverted = `'` + string(contest.RescoreReverted) + `'`

	eventRejected   = `'` + string(contest.Rejected) + `'`
	eventProgressed = `'` + string(contest.Progressed) + `'`
	eventScored     = `'` + string(contest.Scored) + `'`
	eventUnscored   = `'` + string(contest.Unscored) + `'`
)
