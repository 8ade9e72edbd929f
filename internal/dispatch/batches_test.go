package dispatch

import (
	"testing"
	"time"
)

func TestWhichBatchComesNext(t *testing.T) {
	now := time.Now()
	young := func(sealed bool) Batch {
		return Batch{sealed: sealed, began: now.Add(-59 * time.Second), longest: 10 * time.Second}
	}
	old := func(sealed bool) Batch {
		return Batch{sealed: sealed, began: now.Add(-60 * time.Second), longest: 10 * time.Second}
	}
	const public, sealed, live = false, true, Live
	for name, c := range map[string]struct {
		batch   Batch
		waiting Backlog
		want    bool
	}{
		"an idle host waits for public shards": {young(sealed), Backlog{}, public},
		"only sealed ones wait":                {young(public), Backlog{sealed: live}, sealed},
		"only public ones wait":                {young(sealed), Backlog{public: live}, public},
		"a young public batch goes on":         {young(public), Backlog{public: live, sealed: live}, public},
		"a young sealed batch goes on":         {young(sealed), Backlog{public: live, sealed: live}, sealed},
		"an old public batch gives way":        {old(public), Backlog{public: live, sealed: live}, sealed},
		"an old sealed batch gives way":        {old(sealed), Backlog{public: live, sealed: live}, public},
		"re-scores give way to live work":      {young(sealed), Backlog{public: live, sealed: Rescores}, public},
		"an old batch gives way to re-scores":  {old(public), Backlog{public: live, sealed: Rescores}, sealed},
		"an old batch with no rival goes on":   {old(sealed), Backlog{sealed: live}, sealed},
	} {
		if got := c.batch.Next(now, c.waiting); got.sealed != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestATrialInterruptsASealedBatchWhichThenHasTwiceAsLongInPeace(t *testing.T) {
	start := time.Now()
	trial, backlog := Backlog{false: Trials, true: Live}, Backlog{false: Live, true: Live}
	b := Batch{sealed: true, began: start, longest: time.Hour}
	for _, step := range []struct {
		name          string
		second        time.Duration
		idle          bool
		waiting       Backlog
		trial, sealed bool
	}{
		{"sealed workers must end first", 0, false, trial, false, false},
		{"then the trial runs", 8, true, trial, true, false},
		{"and nothing joins it", 9, false, backlog, false, false},
		{"the batch goes on", 10, true, backlog, false, true},
		{"and is not halted again at once", 29, false, trial, false, true},
		{"but in time", 31, false, trial, false, false},
		{"unless another host takes the trial", 32, false, backlog, false, true},
	} {
		now := start.Add(step.second * time.Second)
		b = b.NoteTrials(now, step.idle, step.waiting)
		public, trials := b.Admits(false, now, nil, step.waiting)
		if sealed, _ := b.Admits(true, now, nil, step.waiting); public || trials != step.trial || sealed != step.sealed {
			t.Errorf("%s: it admits public shards: %v, trials: %v, and sealed ones: %v", step.name, public, trials, sealed)
		}
	}
	if all, trials := (Batch{began: start.Add(-time.Hour)}).Admits(false, start, nil, trial); all || !trials {
		t.Errorf("a spent public batch admits all: %v, and trials: %v", all, trials)
	}
}

func TestHostsThatAreAlikeShareTheKindsOut(t *testing.T) {
	hosts := Hosts{{Name: "a", Cores: 8}, {Name: "b", Cores: 8}, {Name: "c", Cores: 2}, {Name: "d", Cores: 8}, {Name: "e", Cores: 8, MLPs: "public"}}
	for i, want := range []Home{PublicHome, NoHome, NoHome, SealedHome} {
		if got := hosts.HomeOf(hosts[i]); got != want {
			t.Errorf("host %s has the home %v", hosts[i].Name, got)
		}
	}
	now := time.Now()
	const public, sealed = false, true
	both := Backlog{public: Live, sealed: Live}
	for name, c := range map[string]struct {
		sealed  bool
		age     time.Duration
		waiting Backlog
		want    bool
	}{
		"an idle host goes home":                  {public, time.Second, Backlog{}, sealed},
		"it leaves new work to that kind's hosts": {sealed, time.Second, Backlog{public: Live}, sealed},
		"it helps with what they have not taken":  {sealed, 2 * time.Second, Backlog{public: Live}, public},
		"it finishes a short stay":                {public, 19 * time.Second, both, public},
		"it comes home soon":                      {public, 20 * time.Second, both, sealed},
		"it stays at home through a backlog":      {sealed, 9 * time.Minute, both, sealed},
		"but not for re-scores":                   {sealed, 9 * time.Minute, Backlog{public: Live, sealed: Rescores}, public},
		"nor for ever, whatever the others take":  {sealed, 10 * time.Minute, both, public},
	} {
		b := Batch{Home: SealedHome, sealed: c.sealed, began: now.Add(-c.age), longest: 10 * time.Second}
		if got := b.Next(now, c.waiting); got.sealed != c.want || got.Home != SealedHome {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
