package contest

import (
	"cmp"
	"time"
)

// A Grant is what an admin has allowed one participant in a round beyond the others.
type Grant struct {
	Round       string     `json:"round"`
	Submissions int        `json:"submissions" doc:"how many are left, for when a day's quota is used up"`
	Until       *time.Time `json:"until" doc:"their own deadline, if it is later than the round's"`
}

// Until is the round as it is for a participant who was granted a time, which may be nil. A grant shortens nothing.
func (r Round) Until(granted *time.Time) Round {
	for _, closes := range []**time.Time{&r.ClosesAt, &r.NominationsCloseAt} {
		if granted != nil && *closes != nil && granted.After(**closes) {
			*closes = granted
		}
	}
	return r
}

// ForAnyone is the round as it is for the participant who has the most time.
func (r Round) ForAnyone() Round { return r.Until(r.LastGrant) }

// OpenedAt reports whether the round has begun at that time.
func (r Round) OpenedAt(t time.Time) bool { return r.OpensAt == nil || !t.Before(*r.OpensAt) }

// ClosedAt reports whether the round refuses a submission that is sent at that time as too late.
func (r Round) ClosedAt(t time.Time) bool { return r.ClosesAt != nil && !t.Before(*r.ClosesAt) }

// NominationsEnd is when they close. It is nil while that is not known.
func (r Round) NominationsEnd() *time.Time { return cmp.Or(r.NominationsCloseAt, r.ClosesAt) }

// NominationsClosedAt reports whether a participant's choices are final at that time.
func (r Round) NominationsClosedAt(t time.Time) bool {
	end := r.NominationsEnd()
	return r.Unsealed || end != nil && !t.Before(*end)
}
