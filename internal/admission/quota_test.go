package admission

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"graderd/internal/contest"
)

func TestWhichQuotaHolds(t *testing.T) {
	const unlimited = -1
	var none contest.Settings
	for name, c := range map[string]struct {
		hosts  Quotas
		round  contest.Settings
		trial  bool
		sender contest.Sender
		want   int
	}{
		"a token, by default":           {Quotas{}, none, false, contest.FromParticipant, 50},
		"an admin, by default":          {Quotas{}, none, false, contest.FromAdmin, unlimited},
		"the hosts' setting":            {Quotas{Submissions: 70}, none, false, contest.FromParticipant, 70},
		"the round's own":               {Quotas{Submissions: 70}, contest.Settings{DailyQuota: new(3)}, false, contest.FromAdmin, 3},
		"a round that lifts it":         {Quotas{Submissions: 70}, contest.Settings{DailyQuota: new(0)}, false, contest.FromParticipant, unlimited},
		"trials":                        {Quotas{Trials: 20}, contest.Settings{DailyQuota: new(3)}, true, contest.FromParticipant, 20},
		"trials that hosts turn off":    {Quotas{}, none, true, contest.FromParticipant, 0},
		"trials that a round turns off": {Quotas{Trials: 20}, contest.Settings{DailyTrials: new(0)}, true, contest.FromParticipant, 0},
	} {
		got := unlimited
		if limit := c.hosts.Limit(c.round, c.trial, c.sender); limit != nil {
			got = *limit
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestWhatUsesTheQuota(t *testing.T) {
	for name, c := range map[string]struct {
		sent contest.Sent
		own  *int
		want int
	}{
		"graded":                     {contest.Sent{Round: "one", State: contest.Graded, Count: 2}, nil, 2},
		"failed":                     {contest.Sent{Round: "one", State: contest.Failed, Failure: contest.ImportFailed, Count: 2}, nil, 2},
		"parked":                     {contest.Sent{Round: "one", State: contest.Parked, Count: 2}, nil, 0},
		"cancelled":                  {contest.Sent{Round: "one", State: contest.Cancelled, Count: 2}, nil, 0},
		"a trial":                    {contest.Sent{Round: "one", Trial: true, Count: 2}, nil, 0},
		"withdrawn after it ran":     {contest.Sent{Round: "one", State: contest.Cancelled, UsedQuota: new(true), Count: 2}, nil, 2},
		"withdrawn before":           {contest.Sent{Round: "one", State: contest.Cancelled, UsedQuota: new(false), Count: 2}, nil, 0},
		"too many invalid archives":  {contest.Sent{Round: "one", State: contest.Failed, Failure: contest.InvalidSubmission, Count: contest.MaxFree + 3}, nil, 3},
		"in a round that shares":     {contest.Sent{Round: "two", Count: 2}, nil, 2},
		"in a round with its own":    {contest.Sent{Round: "two", OwnQuota: true, Count: 2}, nil, 0},
		"elsewhere, as this has one": {contest.Sent{Round: "two", Count: 2}, new(5), 0},
	} {
		if got := Used([]contest.Sent{c.sent}, contest.Round{Name: "one", Settings: contest.Settings{DailyQuota: c.own}}, false); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestTheQuotaEndsAtItsLimit(t *testing.T) {
	for _, c := range []struct {
		trial       bool
		used, limit int
		want        error
	}{{false, 2, 3, nil}, {false, 3, 3, contest.ErrQuota}, {true, 3, 3, contest.ErrQuota}, {true, 0, 0, contest.ErrClosed}} {
		if err := CheckQuota(contest.Submission{Trial: c.trial}, c.used, c.limit); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestOnlyTheLatestSparesAreKept(t *testing.T) {
	const half = SpareBytes / 2
	if got := Surplus([]contest.Spare{{Submission: "a", Bytes: half, Needed: false}, {Submission: "b", Bytes: half, Needed: false}, {Submission: "c", Bytes: 1, Needed: true}, {Submission: "d", Bytes: 1, Needed: false}}); !slices.Equal(got, []string{"d"}) {
		t.Errorf("got %v", got)
	}
	var small []contest.Spare
	for i := range Spares + 2 {
		small = append(small, contest.Spare{Submission: fmt.Sprint(i), Bytes: 1, Needed: false})
	}
	if got := Surplus(small); !slices.Equal(got, []string{"200", "201"}) {
		t.Errorf("got %v", got)
	}
}
