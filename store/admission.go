package store

import (
	"context"
	"time"

	"graderd/internal/contest"
)

// AdmissionFacts leaves out what the participant has sent today.
func (q Queries) AdmissionFacts(ctx context.Context, sub contest.Submission) (contest.AdmissionFacts, error) {
	facts, err := one[contest.AdmissionFacts](ctx, q, "AdmissionFacts", args{"id": sub.ID, "participant": sub.Participant, "round": sub.Round, "sent_at": sub.SubmittedAt})
	if err != nil {
		return facts, err
	}
	facts.Oversized, err = q.CountOversized(ctx, sub.Participant)
	return facts, err
}

// CountOversized counts a participant's submissions that were parked in the last day for not fitting the host, withdrawn ones too.
func (q Queries) CountOversized(ctx context.Context, participant string) (int, error) {
	return value[int](ctx, q, "CountOversized", args{"participant": participant})
}

// SentOn counts a participant's submissions and trials on the UTC day of a time.
func (q Queries) SentOn(ctx context.Context, participant string, day time.Time) ([]contest.Sent, error) {
	return list[contest.Sent](ctx, q, "SentOn", args{"participant": participant, "day": day.UTC().Truncate(24 * time.Hour)})
}

// An Arrival is a submission that was sent, but has been neither accepted nor refused.
type Arrival struct {
	Round  string
	SentAt time.Time
}

// BeginUpload says that a submission is on its way over HTTP. That holds for a term, or until EndUpload.
func (s *Store) BeginUpload(ctx context.Context, a Arrival, term time.Duration) (id int64, err error) {
	return value[int64](ctx, s, "BeginUpload", args{"round": a.Round, "sent_at": a.SentAt, "term": term})
}

// RenewUpload starts an upload's term anew.
func (s *Store) RenewUpload(ctx context.Context, id int64, term time.Duration) error {
	return exec(ctx, s, "RenewUpload", args{"id": id, "term": term})
}

// EndUpload is for one that was accepted, was refused, or broke off.
func (s *Store) EndUpload(ctx context.Context, id int64) error {
	return exec(ctx, s, "EndUpload", args{"id": id})
}

// Uploads lists those that are under way.
func (q Queries) Uploads(ctx context.Context) ([]Arrival, error) {
	return list[Arrival](ctx, q, "Uploads", nil)
}
