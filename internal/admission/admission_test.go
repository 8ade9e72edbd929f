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
		facts contest.AdmissionFacts
		isNew bool
		kind  error
	}{
		"a new one":                      {contest.AdmissionFacts{Round: open}, true, nil},
		"a repeat, whatever came since":  {contest.AdmissionFacts{Earlier: &sent, Round: closing(-time.Hour, true)}, false, nil},
		"its id with another archive":    {contest.AdmissionFacts{Earlier: earlier("team-a", "one", "other"), Round: open}, false, contest.ErrConflict},
		"its id in another round":        {contest.AdmissionFacts{Earlier: earlier("team-a", "two", "hash"), Round: open}, false, contest.ErrConflict},
		"another participant's id":       {contest.AdmissionFacts{Earlier: earlier("team-b", "one", "hash"), Round: open}, false, contest.ErrConflict},
		"no such round":                  {contest.AdmissionFacts{}, true, contest.ErrNotFound},
		"just before the deadline":       {contest.AdmissionFacts{Round: closing(time.Microsecond, false)}, true, nil},
		"at the deadline":                {contest.AdmissionFacts{Round: closing(0, false)}, true, contest.ErrClosed},
		"in time, but unsealed since":    {contest.AdmissionFacts{Round: closing(time.Hour, true)}, true, contest.ErrClosed},
		"in time, but exposed elsewhere": {contest.AdmissionFacts{Round: closing(time.Hour, false), Exposed: true}, true, contest.ErrClosed},
		"sent before an erasure":         {contest.AdmissionFacts{Round: open, ErasedAt: new(noon.Add(time.Second))}, true, contest.ErrBanned},
		"sent after an erasure":          {contest.AdmissionFacts{Round: open, ErasedAt: new(noon.Add(-time.Second))}, true, nil},
		"two that did not fit":           {contest.AdmissionFacts{Round: open, Oversized: 2}, true, nil},
		"three that did not fit":         {contest.AdmissionFacts{Round: open, Oversized: 3}, true, contest.ErrQuota},
	} {
		isNew, err := Decide(sent, c.facts)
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
	sub, err := Identify(contest.Submission{ID: "a1", Round: "one", Participant: " e\u0301quipe ", SubmittedAt: noon})
	if err != nil || sub.Participant != "\u00e9quipe" {
		t.Errorf("got %+q and %v", sub.Participant, err)
	}
	for _, bad := range []contest.Submission{
		{ID: "a.1", Round: "one", Participant: "a", SubmittedAt: noon},
		{ID: "a1", Participant: "a", SubmittedAt: noon},
		{ID: "a1", Round: "one", SubmittedAt: noon},
		{ID: "a1", Round: "one", Participant: "a", SubmittedAt: time.Date(1, 1, 1, 0, 0, 0, 0, time.FixedZone("", 3600))},
		{ID: "a1", Round: "one", Participant: "a", SubmittedAt: noon.AddDate(8000, 0, 0)},
	} {
		if _, err := Identify(bad); !contest.IsRefusal(err) {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
}
