package admission

import (
	"errors"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/submission"
)

var (
	noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	sent = contest.Submission{ID: "a1", Participant: "team-a", Round: "one", Archive: "hash", SubmittedAt: noon}
)

func TestWhatIsAdmitted(t *testing.T) {
	open := &contest.Round{}
	closing := func(after time.Duration, unsealed bool) *contest.Round {
		return &contest.Round{ClosesAt: new(noon.Add(after)), Unsealed: unsealed}
	}
	earlier := func(participant, round, archive string) *contest.Submission {
		return &contest.Submission{Participant: participant, Round: round, Archive: archive}
	}
	for name, c := range map[string]struct {
		facts Facts
		quota int
		isNew bool
		kind  error
	}{
		"a new one":                      {Facts{Round: open}, 1, true, nil},
		"a repeat, whatever came since":  {Facts{Earlier: &sent, Round: closing(-time.Hour, true), Today: 9}, 1, false, nil},
		"its id with another archive":    {Facts{Earlier: earlier("team-a", "one", "other"), Round: open}, 0, false, contest.ErrConflict},
		"its id in another round":        {Facts{Earlier: earlier("team-a", "two", "hash"), Round: open}, 0, false, contest.ErrConflict},
		"another participant's id":       {Facts{Earlier: earlier("team-b", "one", "hash"), Round: open}, 0, false, contest.ErrConflict},
		"no such round":                  {Facts{}, 0, true, contest.ErrNotFound},
		"just before the deadline":       {Facts{Round: closing(time.Microsecond, false)}, 0, true, nil},
		"at the deadline":                {Facts{Round: closing(0, false)}, 0, true, contest.ErrClosed},
		"in time, but unsealed since":    {Facts{Round: closing(time.Hour, true)}, 0, true, contest.ErrClosed},
		"in time, but exposed elsewhere": {Facts{Round: closing(time.Hour, false), Exposed: true}, 0, true, contest.ErrClosed},
		"the last of the quota":          {Facts{Round: open, Today: 2}, 3, true, nil},
		"over the quota":                 {Facts{Round: open, Today: 3}, 3, true, contest.ErrQuota},
		"no quota":                       {Facts{Round: open, Today: 1000}, 0, true, nil},
		"closed comes before the quota":  {Facts{Round: closing(0, false), Today: 3}, 3, true, contest.ErrClosed},
		"two that did not fit":           {Facts{Round: open, Oversized: 2}, 0, true, nil},
		"three that did not fit":         {Facts{Round: open, Oversized: 3}, 0, true, contest.ErrQuota},
	} {
		isNew, err := Decide(sent, c.quota, c.facts)
		if isNew != c.isNew || !errors.Is(err, c.kind) || contest.IsRefusal(err) != (c.kind != nil) {
			t.Errorf("%s: got %v and %v", name, isNew, err)
		}
	}
}

func TestArchiveMustFitAndMatch(t *testing.T) {
	for _, c := range []struct {
		announced string
		size      int64
		says      string
	}{
		{"", submission.MaxArchiveBytes, ""},
		{"hash", 1, ""},
		{"other", 1, "is hash, not other"},
		{"other", submission.MaxArchiveBytes + 1, "larger than the limit of 64 MiB"},
	} {
		sub, err := WithArchive(contest.Submission{Archive: c.announced}, "hash", c.size)
		if c.says == "" && (err != nil || sub.Archive != "hash") || c.says != "" && (!contest.IsRefusal(err) || !strings.Contains(err.Error(), c.says)) {
			t.Errorf("%+v: got %+v and %v", c, sub, err)
		}
	}
}

func TestIdentityHasOneSpelling(t *testing.T) {
	sub, err := Identify(contest.Submission{ID: "a1", Round: "one", Participant: " e\u0301quipe "})
	if err != nil || sub.Participant != "\u00e9quipe" {
		t.Errorf("got %+q and %v", sub.Participant, err)
	}
	for _, bad := range []contest.Submission{{ID: "a.1", Round: "one", Participant: "a"}, {ID: "a1", Participant: "a"}, {ID: "a1", Round: "one"}} {
		if _, err := Identify(bad); !contest.IsRefusal(err) {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
}
