package admission

import (
	"cmp"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
)

// TokenQuota is how many submissions a day a participant's token may make, where neither the round nor the hosts have a quota.
const TokenQuota = 50

// Quotas are the hosts' settings, for the rounds that have none of their own. With 0, submissions have no quota, and trials are off.
type Quotas struct{ Submissions, Trials int }

// Limit is how many submissions of a kind a sender may make to a round in a day. It is nil for any number.
func (q Quotas) Limit(round contest.Settings, trial bool, sender contest.Sender) *int {
	if trial {
		return cmp.Or(round.DailyTrials, &q.Trials)
	}
	limit := q.Submissions
	switch {
	case round.DailyQuota != nil:
		limit = *round.DailyQuota
	case limit == 0 && sender == contest.FromParticipant:
		limit = TokenQuota
	}
	if limit == 0 {
		return nil
	}
	return &limit
}

// Used is how much of a round's quota for submissions or trials is gone. Rounds with no quota of their own share one.
// What a fault of ours holds up, or an admin has cancelled, uses none.
func Used(sent []contest.Sent, round contest.Round, trial bool) int {
	shared := round.DailyQuota == nil
	if trial {
		shared = round.DailyTrials == nil
	}
	var used, free int
	for _, s := range sent {
		withdrawn := s.UsedQuota != nil
		switch {
		case s.Trial != trial || s.Round != round.Name && (s.OwnQuota || !shared):
		case withdrawn && !*s.UsedQuota, !withdrawn && s.Failure == contest.InvalidSubmission:
			free += s.Count
		case withdrawn || s.State != contest.Parked && s.State != contest.Cancelled:
			used += s.Count
		}
	}
	return used + max(0, free-contest.MaxFree)
}

// Pay takes a submission from the day's quota, or when that is used up from a grant, which it then returns as it is afterwards.
func Pay(sub contest.Submission, used, limit int, grant contest.Grant) (*contest.Grant, error) {
	refusal := CheckQuota(sub, used, limit)
	if refusal == nil || sub.Trial || grant.Submissions == 0 {
		return nil, refusal
	}
	grant.Submissions--
	return &grant, nil
}

// CheckQuota refuses a submission of a participant who has used so much of a limit.
func CheckQuota(sub contest.Submission, used, limit int) error {
	switch {
	case used < limit:
		return nil
	case sub.Trial && limit == 0:
		return contest.RefuseAs(contest.ErrClosed, "round %q takes no trials; try the entry at home, or submit it for real", sub.Round)
	case sub.Trial:
		return contest.RefuseAs(contest.ErrQuota, "%q has made %s today, and the quota is %d; it starts anew at 00:00 UTC", sub.Participant, english.Plural(used, "trial", ""), limit)
	}
	return contest.RefuseAs(contest.ErrQuota, "%q has made %s today, and the quota is %d; it starts anew at 00:00 UTC", sub.Participant, english.Plural(used, "submission", ""), limit)
}
