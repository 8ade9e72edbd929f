package schedule

import (
	"fmt"
	"testing"
)

func TestAParticipantGetsOneSubmissionIntoEachTurn(t *testing.T) {
	if got := fmt.Sprint(Turn(5, nil), Turn(5, new(int64(2))), Turn(5, new(int64(5))), Turn(5, new(int64(9)))); got != "5 5 6 10" {
		t.Error(got)
	}
}

func TestWhichShardIsOfferedNext(t *testing.T) {
	const none, live, rescore = 0, 1, 2
	for heads, want := range map[Heads]int64{
		{}:                        none,
		{live, rescore, 3, false}: live,
		{live, rescore, 4, false}: rescore,
		{live, none, 4, false}:    live,
		{none, rescore, 0, false}: rescore,
		{none, rescore, 3, true}:  none,
		{none, rescore, 4, true}:  rescore,
	} {
		if got := heads.Next(); got != want {
			t.Errorf("%+v: got %d", heads, got)
		}
	}
}

func TestPausesDoubleUntilAShardIsParked(t *testing.T) {
	for _, c := range []struct {
		faults, most int
		oversized    bool
		want         string
	}{{1, 5, false, "false 1s"}, {4, 5, false, "false 8s"}, {5, 5, false, "true 16s"}, {1, 5, true, "true 1s"}, {90, 99, false, "false 4m16s"}} {
		if got := fmt.Sprint(AfterFault(c.faults, c.most, c.oversized)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestSlotsAndShunningGoByWidthAndKind(t *testing.T) {
	hosts := Hosts{{"open", 5, "public"}, {"closed", 1, "sealed"}, {"both", 2, "alternate"}}
	if got := fmt.Sprint(hosts.Slots(1, false), hosts.Slots(1, true), hosts.Slots(2, false), hosts.Slots(4, true)); got != "7 3 3 0" {
		t.Error(got)
	}
	twice := []string{"both", "both"}
	got := fmt.Sprint(hosts.Shuns("both", twice, 1, true), hosts.Shuns("both", twice, 2, true),
		hosts.Shuns("both", twice[:1], 1, true), hosts.Shuns("both", []string{"closed", "both"}, 1, true), hosts.Shuns("closed", twice, 1, true))
	if got != "true false false false false" {
		t.Error(got)
	}
}
