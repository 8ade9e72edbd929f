package store

import (
	"context"
	"crypto/rand"
	"time"

	"graderd/internal/contest"
)

// AddSubmission stores one whose archive is stored, and returns its grading, which has no shards yet.
// A spare archive is one that uses no quota.
func (t Tx) AddSubmission(ctx context.Context, sub contest.Submission, amendment int64, spare bool) (grading int64, err error) {
	if err := exec(ctx, t, "AddParticipant", args{"name": sub.Participant}); err != nil {
		return 0, err
	}
	return value[int64](ctx, t, "AddSubmission", args{
		"id": sub.ID, "participant": sub.Participant, "round": sub.Round, "archive": sub.Archive, "aicrowd_id": sub.AIcrowdID,
		"link_key": rand.Text(), "submitted_at": sub.SubmittedAt, "imported": sub.Imported, "official_score": sub.OfficialScore,
		"trial": sub.Trial, "file_name": sub.FileName, "spare": spare, "amendment": amendment,
	})
}

// Describe gives a submission its participant's description, unless it has one.
func (s *Store) Describe(ctx context.Context, submission, description string) error {
	return exec(ctx, s, "Describe", args{"submission": submission, "description": description})
}

// MendImport stores a submission's participant, time, official score, lateness and nomination.
func (t Tx) MendImport(ctx context.Context, sub contest.Submission) error {
	if err := exec(ctx, t, "AddParticipant", args{"name": sub.Participant}); err != nil {
		return err
	}
	return exec(ctx, t, "MendImport", args{
		"id": sub.ID, "participant": sub.Participant, "submitted_at": sub.SubmittedAt, "official_score": sub.OfficialScore, "late": sub.Late, "nominated": sub.Nominated,
	})
}

// Started reports whether any shard of a submission has ever been claimed.
func (t Tx) Started(ctx context.Context, submission string) (bool, error) {
	return value[bool](ctx, t, "Started", args{"submission": submission})
}

// SetDisqualification dates the mark now. With nil it takes the mark off.
func (t Tx) SetDisqualification(ctx context.Context, submissions []string, mark *contest.Disqualification) error {
	return exec(ctx, t, "SetDisqualification", args{"submissions": submissions, "mark": mark})
}

// SetWithdrawal also ends the submission's nomination. Its archive is spare if it has used no quota.
func (t Tx) SetWithdrawal(ctx context.Context, submission string, mark contest.Withdrawal) error {
	return exec(ctx, t, "SetWithdrawal", args{"submission": submission, "mark": mark, "used_quota": mark.UsedQuota})
}

// SetLate marks submissions as sent after the deadline, or as sent in time.
func (t Tx) SetLate(ctx context.Context, submissions []string, late bool) error {
	return exec(ctx, t, "SetLate", args{"submissions": submissions, "late": late})
}

// SetNominations makes some submissions a participant's only choices in a round.
func (t Tx) SetNominations(ctx context.Context, participant, round string, chosen []string) error {
	return exec(ctx, t, "SetNominations", args{"participant": participant, "round": round, "chosen": chosen})
}

// SetClearance replaces a submission's. With nil it has none.
func (t Tx) SetClearance(ctx context.Context, submission string, mark *contest.Clearance) error {
	return exec(ctx, t, "SetClearance", args{"submission": submission, "mark": mark})
}

// Spares lists the archives that a participant has stored without using quota, latest first.
func (t Tx) Spares(ctx context.Context, participant string) ([]contest.Spare, error) {
	return list[contest.Spare](ctx, t, "Spares", args{"participant": participant})
}

// DeleteOldTrials deletes a participant's trials that have no archive any more, but for so many latest and those since a time.
func (t Tx) DeleteOldTrials(ctx context.Context, participant string, keep int, since time.Time) error {
	old, err := values[string](ctx, t, "OldTrials", args{"participant": participant, "keep": keep, "since": since})
	if err != nil || len(old) == 0 {
		return err
	}
	return exec(ctx, t, "DeleteSubmissions", args{"submissions": old})
}
