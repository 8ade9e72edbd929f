package dispatch

import (
	"fmt"
	"testing"

	"graderd/internal/contest"
)

const (
	trial   = contest.TrialShard
	live    = contest.LiveShard
	rescore = contest.RescoreShard
)

type shard = contest.ReadyShard

func TestWhichShardAHostGets(t *testing.T) {
	large := new(int64(500))
	oneOfEach := []shard{{ID: 1, Class: rescore}, {ID: 2, Class: live}, {ID: 3, Class: trial}}
	wide := contest.LaneState{Lane: contest.Lane{Cores: 2}, Ready: []contest.ShardClass{live}}
	tooWide := contest.LaneState{Lane: contest.Lane{Cores: 8}, Ready: []contest.ShardClass{live}}
	for name, c := range map[string]struct {
		heads      []shard
		own, other contest.LaneState
		change     func(*Request)
		want       int64
	}{
		"the earliest turn":                            {heads: []shard{{ID: 1, Class: live, Turn: 2}, {ID: 2, Class: live, Turn: 1}}, want: 2},
		"in a turn, one that was not followed":         {heads: []shard{{ID: 1, Class: live, Followed: true}, {ID: 3, Class: live}, {ID: 2, Class: live}}, want: 2},
		"a trial that is paid for":                     {heads: oneOfEach, own: contest.LaneState{TrialCredit: 2}, want: 3},
		"no trial that is not":                         {heads: oneOfEach, own: contest.LaneState{TrialCredit: 1, LiveInARow: 3}, want: 2},
		"a trial for free, if nothing else waits":      {heads: oneOfEach[2:], other: tooWide, want: 3},
		"no free trial while another lane waits":       {heads: oneOfEach[2:], other: wide},
		"a re-score after four live shards":            {heads: oneOfEach, own: contest.LaneState{LiveInARow: 4}, other: wide, want: 1},
		"no re-score while another lane has live work": {heads: oneOfEach[:1], other: wide},
		"a re-score if the host cannot run that work":  {heads: oneOfEach[:1], other: tooWide, want: 1},
		"only a trial in an interlude":                 {heads: oneOfEach[:2], change: func(r *Request) { r.TrialsOnly = true }},
		"one that fits":                                {heads: []shard{{ID: 1, Class: live, Memory: large}, {ID: 2, Class: live}}, want: 2},
		"one that it may wait for":                     {heads: []shard{{ID: 1, Class: live, Memory: large}, {ID: 2, Class: live}}, change: func(r *Request) { r.Memory.MayWait = true }, want: 1},
		"no waiting for one that is being measured":    {heads: []shard{{ID: 1, Class: live, LimitWhileMeasured: large}}, change: func(r *Request) { r.Memory.MayWait = true }},
		"nothing for a full host":                      {heads: oneOfEach, change: func(r *Request) { r.Memory.Free = -1 }},
		"a trial may wait where others may not":        {heads: oneOfEach, own: contest.LaneState{TrialCredit: 2}, change: func(r *Request) { r.Memory = Memory{Free: -1, TrialMayWait: true} }, want: 3},
		"not one that has failed here twice":           {heads: []shard{{ID: 1, Class: live, FailedOn: []string{"a", "a"}}, {ID: 2, Class: live, FailedOn: []string{"b", "a"}}}, want: 2},
		"that too, if no other host runs its kind":     {heads: []shard{{ID: 1, Class: live, FailedOn: []string{"a", "a"}}}, change: func(r *Request) { r.Lane.Sealed = true }, want: 1},
		"not one of a far faster standard host":        {heads: []shard{{ID: 1, Class: live, ReferenceSpeed: 31}, {ID: 2, Class: live, ReferenceSpeed: 30}}, want: 2},
		"that too, if no host is near enough":          {heads: []shard{{ID: 1, Class: live, ReferenceSpeed: 3}}, want: 1},
	} {
		hosts := Hosts{{Name: "a", Cores: 4, Speed: 10}, {Name: "b", Cores: 1, MLPs: "public", Speed: 20}}
		r := Request{Host: hosts[0], Lane: contest.Lane{Cores: 1}, Memory: Memory{Free: 100}}
		if c.change != nil {
			c.change(&r)
		}
		c.own.Lane = r.Lane
		for _, s := range c.heads {
			c.own.Ready = append(c.own.Ready, s.Class)
		}
		q := Queue{Lanes: []contest.LaneState{c.own}, Hosts: hosts, Heads: c.heads}
		if c.other.Cores > 0 {
			q.Lanes = append(q.Lanes, c.other)
		}
		if got, found := Choose(r, q); got.ID != c.want || found != (c.want != 0) {
			t.Errorf("%s: got shard %d, want %d", name, got.ID, c.want)
		}
	}
}

func TestWhatStartingAShardEarnsAndCosts(t *testing.T) {
	narrow := contest.Lane{Cores: 1}
	q := Queue{Hosts: Hosts{{Cores: 2}}, Lanes: []contest.LaneState{{Lane: narrow, LiveInARow: 4, TrialCredit: 9}, {Lane: contest.Lane{Cores: 2}, LiveInARow: 1, TrialCredit: mostCounted}}}
	for class, want := range map[contest.ShardClass]string{live: "5 10 2 1000", rescore: "0 10 1 1000", trial: "4 2 1 1000"} {
		l := q.Started(narrow, class)
		if got := fmt.Sprint(l[0].LiveInARow, l[0].TrialCredit, l[1].LiveInARow, l[1].TrialCredit); got != want {
			t.Errorf("after a %s shard: got %s, want %s", class, got, want)
		}
	}
}

func TestABacklogHasOnlyWhatTheHostCouldStart(t *testing.T) {
	lanes := []contest.LaneState{
		{Lane: contest.Lane{Cores: 1}, Ready: []contest.ShardClass{trial, rescore}},
		{Lane: contest.Lane{Cores: 1, Sealed: true}, Ready: []contest.ShardClass{live}},
	}
	got := fmt.Sprint(BacklogOf(contest.Host{Cores: 1}, lanes), BacklogOf(contest.Host{Cores: 1, MLPs: "sealed"}, lanes))
	if want := fmt.Sprint(Backlog{false: Rescores, true: Live}, Backlog{true: Live}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAParticipantGetsOneSubmissionIntoEachTurn(t *testing.T) {
	idle := contest.LaneState{Lane: contest.Lane{Cores: 1}, Turn: 5}
	busy := contest.LaneState{Lane: contest.Lane{Cores: 1, Sealed: true}, Turn: 5, Ready: []contest.ShardClass{live}}
	if got := fmt.Sprint(PresentTurn([]contest.LaneState{idle}, 1), PresentTurn([]contest.LaneState{idle, busy}, 1)); got != "6 5" {
		t.Errorf("the present turns are %s", got)
	}
	if got := fmt.Sprint(Turn(5, nil), Turn(5, new(int64(2))), Turn(5, new(int64(5))), Turn(5, new(int64(9)))); got != "5 5 6 10" {
		t.Errorf("the new turns are %s", got)
	}
}
