package contest

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Round is a rulebook, a suite and a number of cores under a name.
type Round struct {
	Name     string     `json:"name"`
	Rules    Rulebook   `json:"rules"`
	Cores    int        `json:"cores"`
	Dataset  string     `json:"dataset"`
	ClosesAt *time.Time `json:"closes_at"` // nil while it is open-ended
	Public   Part       `json:"public"`
	Sealed   Part       `json:"sealed"`
	Unsealed bool       `json:"unsealed"`
	// Amendment is the re-score that last changed the rules or the suite, if any did.
	Amendment int64 `json:"amendment,omitempty"`
	// A Final has only sealed MLPs, and only re-scores fill it.
	Final bool `json:"final,omitempty"`
	// PublicTruth is set once an admin has accepted that entries may hold the truth of a Published part.
	PublicTruth bool `json:"public_truth,omitempty"`
	// AwaitsStandard is set until a host has given its speed to a round whose rulebook names none.
	AwaitsStandard bool `json:"awaits_standard,omitempty" doc:"the first host that grades in it will give it its reference_speed"`
	// LastGrant is the latest time that an admin has given any participant.
	LastGrant *time.Time `json:"last_grant,omitempty" doc:"the latest deadline that a participant was granted"`
	// FillsPlaces is set for a round that closed under an earlier rule, by which every place that a participant leaves free goes to their next best entry.
	FillsPlaces bool        `json:"fills_places,omitempty" doc:"places that a participant leaves free, or loses, go to their next best entries"`
	Extensions  []Extension `json:"extensions,omitempty"`
	// Ties are lists of submissions that share a rank by an admin's decision.
	Ties [][]string `json:"ties,omitempty" doc:"lists of submissions that share a rank by decision"`
	Settings
}

// Settings are what an admin may change in a round without changing any score.
type Settings struct {
	Nominations int `json:"nominations,omitempty" doc:"how many of a participant's submissions count once it is unsealed; absent if all do"`
	// DailyQuota, if set, replaces the hosts' quota, and counts this round's submissions alone. 0 is none.
	DailyQuota  *int `json:"daily_quota,omitempty" doc:"0 is any number; absent if the default holds, which is the hosts' quota, or else 50 for a participant's token"`
	DailyTrials *int `json:"daily_trials,omitempty" doc:"with 0 the round takes no trials; absent if the hosts' setting holds"`
	Hidden      bool `json:"hidden,omitempty"`

	OpensAt            *time.Time `json:"opens_at,omitempty" doc:"absent if it has been open from the start"`
	NominationsCloseAt *time.Time `json:"nominations_close_at,omitempty" doc:"absent if nominations close with the round"`
}

const maxNominations, maxQuota = 100, 1_000_000

// Check refuses settings that are out of range.
func (s Settings) Check() error {
	if s.Nominations < 0 || s.Nominations > maxNominations {
		return Refuse("%d nominations were asked for; allow 1 to %d, or 0 to rank every submission", s.Nominations, maxNominations)
	}
	if q := s.DailyQuota; q != nil && (*q < 0 || *q > maxQuota) {
		return Refuse("a daily quota of %d was asked for; allow 1 to %d, or 0 for any number", *q, maxQuota)
	}
	if n := s.DailyTrials; n != nil && (*n < 0 || *n > maxQuota) {
		return Refuse("%d trials a day were asked for; allow 1 to %d, or 0 to turn trials off", *n, maxQuota)
	}
	if s.OpensAt != nil && s.NominationsCloseAt != nil && !s.OpensAt.Before(*s.NominationsCloseAt) {
		return Refuse("nominations would close at %s, before the round opens; choose other times", Moment(*s.NominationsCloseAt))
	}
	return nil
}

// Secret reports whether only admins may know of the round.
func (r Round) Secret() bool { return r.Hidden || r.Final && !r.Unsealed }

// Places is how many of each participant's submissions its leaderboard chooses from, or 0 for all.
func (r Round) Places() int {
	if r.Unsealed {
		return r.Nominations
	}
	return 0
}

const maxCores = 1024

// Check refuses a round that cannot be created with so many MLPs.
func (r Round) Check(mlps int) error {
	switch {
	case r.Final && (r.Public.Count > 0 || r.Sealed.Count < 1):
		return Refuse("a final has at least one sealed MLP, and no public one")
	case r.Final && (r.Nominations > 0 || r.DailyQuota != nil || r.DailyTrials != nil || r.OpensAt != nil || r.NominationsCloseAt != nil):
		return Refuse("a final takes no submissions, so it has no nominations, quota or schedule; set those in the round that it is filled from")
	case !r.Final && r.Public.Count < 1:
		return Refuse("a round needs at least one public MLP, as participants are ranked by those until it is unsealed; only a final has none")
	case r.Cores < 1 || r.Cores > maxCores:
		return Refuse("a round of %d cores was asked for; ask for 1 to %d", r.Cores, maxCores)
	case mlps != r.Public.Count+r.Sealed.Count:
		return fmt.Errorf("the suite has %d MLPs, not %d public and %d sealed", mlps, r.Public.Count, r.Sealed.Count)
	}
	return errors.Join(CheckRoundName(r.Name), r.Settings.Check())
}

// RanksAll reports whether the round's leaderboard counts its sealed MLPs too.
func (r Round) RanksAll() bool { return r.Unsealed || r.Final }

// Ranked is how many MLPs the round's leaderboard counts.
func (r Round) Ranked() int {
	if r.RanksAll() {
		return r.Public.Count + r.Sealed.Count
	}
	return r.Public.Count
}

// A Part is the public or the sealed MLPs of a suite.
type Part struct {
	Ranges  []string `json:"ranges"` // of the dataset, such as full:0-49
	Count   int      `json:"count"`
	Dataset string   `json:"dataset,omitempty"` // if it is not the round's
	// Published is set if anyone can download the dataset, truth included.
	Published bool `json:"published,omitempty"`

	// Dropped lists the positions that amendments have taken out. Ranges and Count leave them out.
	Dropped []int `json:"dropped,omitempty"`
	// Bake names the truth that an amendment has put in place of the first.
	Bake  string `json:"bake,omitempty"`
	Noise Noise  `json:"truth,omitzero"`
}

// Noise is how far truth from sampling is from the exact means.
type Noise struct {
	Samples int64   `json:"samples"`
	MSE     float64 `json:"noise_mse"` // what an exact prediction of the final layer would get
}

// FirstSealed is the position that follows the public MLPs.
func (r Round) FirstSealed() int { return r.Public.Count + len(r.Public.Dropped) }

// Dropped lists the positions that no longer count.
func (r Round) Dropped() []int { return slices.Concat(r.Public.Dropped, r.Sealed.Dropped) }

// Spans cuts the suite into shards. A dropped MLP leaves its shard smaller, and neither that nor an extension moves an MLP to another.
func (r Round) Spans() (spans []Span) {
	all, first := cut(0, r.FirstSealed(), r.Rules.ShardSize, false), r.FirstSealed()
	for _, e := range r.Extensions {
		all, first = append(all, cut(first, e.First, r.Rules.ShardSize, true)...), e.First
	}
	all = append(all, cut(first, r.End(), r.Rules.ShardSize, true)...)
	dropped := r.Dropped()
	for _, span := range all {
		end := span.First + span.Count
		kept := slices.DeleteFunc(span.Positions(dropped), func(position int) bool { return position >= end })
		if len(kept) > 0 {
			spans = append(spans, Span{kept[0], len(kept), span.Sealed})
		}
	}
	return spans
}

// End is the position that follows all the round's MLPs.
func (r Round) End() int { return r.FirstSealed() + r.Sealed.Count + len(r.Sealed.Dropped) }

// TrialMLPs is how many public MLPs a trial runs.
const TrialMLPs = 2

// TrialSpans are the start of Spans, so that a trial's workers see what a submission's would.
func (r Round) TrialSpans() (spans []Span) {
	left := TrialMLPs
	for _, span := range r.Spans() {
		if span.Count = min(span.Count, left); span.Count > 0 && !span.Sealed {
			spans, left = append(spans, span), left-span.Count
		}
	}
	return spans
}

// An Amendment is a change to a round that is in force, or was.
type Amendment struct {
	ID            int64
	Before, After Round
	Why           string
	AppliedAt     time.Time
	RevertedAt    *time.Time
}
