package contest

import (
	"slices"
	"time"
)

// A Span is the MLPs of a suite that make one shard.
type Span struct {
	First, Count int
	Sealed       bool
}

// Positions numbers the span's MLPs, passing over those that are dropped.
func (s Span) Positions(dropped []int) (positions []int) {
	for position := s.First; len(positions) < s.Count; position++ {
		if !slices.Contains(dropped, position) {
			positions = append(positions, position)
		}
	}
	return positions
}

// Spans cuts a suite of public and then sealed MLPs into shards.
// A worker keeps state, so no shard holds both kinds.
func Spans(public, sealed, shardSize int) []Span {
	return append(cut(0, public, shardSize, false), cut(public, public+sealed, shardSize, true)...)
}

func cut(first, end, shardSize int, sealed bool) (spans []Span) {
	for ; first < end; first += shardSize {
		spans = append(spans, Span{first, min(shardSize, end-first), sealed})
	}
	return spans
}

// An Outcome is how an attempt at a shard ended, if not by a fault.
type Outcome struct {
	Run
	Discarded   []Run       `json:"discarded,omitempty"` // the disturbed runs before it
	Calibration Calibration `json:"calibration"`
	Image       string      `json:"image"` // the runtime image's SHA-256
}

// A Record is what is stored of a grading's runs, with all that is needed to judge them again.
type Record struct {
	Round   Round
	Suite   Suite
	Failure *Failure
	// Shards has the outcome of each shard that was done, by its first position.
	Shards map[int]StoredOutcome
}

// A StoredOutcome is an Outcome, and where it was measured.
type StoredOutcome struct {
	Outcome
	Host string
}

// A Suite is a round's MLPs by position.
type Suite map[int]MLP

// A Plan says what becomes of each shard of a grading: it has an outcome from stored runs, or it must run.
type Plan struct {
	Failure *Failure // of the whole submission; no shard is then needed
	Reused  map[int]StoredOutcome
}

// An Attempt is one host's go at a shard.
type Attempt struct {
	FirstMLP  int        `json:"first_mlp"`
	Number    int        `json:"number"`
	Host      string     `json:"host"`
	StartedAt time.Time  `json:"started_at"`
	EndedAt   *time.Time `json:"ended_at"`
	Ending    Ending     `json:"ending"`
	Cause     string     `json:"cause"`
	Detail    *Outcome   `json:"detail"`
}
