package shards

import (
	"fmt"
	"testing"

	"graderd/internal/contest"
	"graderd/store"
)

func TestPausesDoubleUntilAShardIsParked(t *testing.T) {
	for _, c := range []struct {
		earlier int
		fault   Fault
		want    string
	}{{0, Fault{Max: 5}, "waiting 1s"}, {3, Fault{Max: 5}, "waiting 8s"}, {4, Fault{Max: 5}, "parked 16s"}, {0, Fault{Max: 5, Oversized: true}, "parked 1s"}, {89, Fault{Max: 99}, "waiting 4m16s"}} {
		state, pause := c.fault.after(c.earlier)
		if got := fmt.Sprint(state, " ", pause); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAGradingsStateFollowsFromItsShards(t *testing.T) {
	failure := &contest.Failure{}
	for tally, want := range map[store.ShardTally]contest.State{
		{}:                                  contest.Queued,
		{AnyStarted: true}:                  contest.Running,
		{AnyStarted: true, AnyParked: true}: contest.Parked,
		{AnyStarted: true, AllDone: true, PublicDone: true}:                         contest.Graded,
		{AnyStarted: true, SealedFailure: failure}:                                  contest.Running,
		{AnyStarted: true, AllDone: true, PublicDone: true, SealedFailure: failure}: contest.Failed,
	} {
		if got := stateOf(tally); got != want {
			t.Errorf("%+v: got %s, want %s", tally, got, want)
		}
	}
}

func TestWhoHearsOfAGrading(t *testing.T) {
	for facts, want := range map[store.EventFacts]string{
		{Current: true, State: contest.Running}:                                             "progress false",
		{Current: true, State: contest.Graded, AIcrowdID: "7", OwnRound: true}:              "graded true",
		{Current: true, State: contest.Cancelled, AIcrowdID: "7", OwnRound: true}:           "failed true",
		{Current: true, State: contest.Graded, AIcrowdID: "7", Final: true, Unsealed: true}: "graded false",
		{Current: true, Final: true}:                                                        "nobody",
		{Current: true, Hidden: true}:                                                       "nobody",
		{Current: true, Imported: true}:                                                     "nobody",
		{State: contest.Graded}:                                                             "nobody",
	} {
		got := "nobody"
		if news, heard := newsOf(facts); heard {
			got = fmt.Sprint(news.Type, " ", news.ToAIcrowd)
		}
		if got != want {
			t.Errorf("%+v: got %s, want %s", facts, got, want)
		}
	}
}
