package runner

import (
	"context"
	"testing"
	"testing/synctest"

	"graderd/internal/contest"
)

func TestSlotsAskForWorkOnlyWhenThereIsRoom(t *testing.T) {
	for _, c := range []struct {
		name    string
		running []int
		trouble string
		cores   int
		want    bool
	}{
		{"an idle host", nil, "", 3, true},
		{"a host in trouble", nil, "its disk is full", 1, false},
		{"a full host", []int{1, 2}, "", 1, false},
		{"a narrow shard beside a wide one", []int{2}, "", 1, true},
		{"a second wide shard", []int{2}, "", 2, false},
		{"a wide shard that narrow ones would starve", []int{1, 1}, "", 3, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newSlots(false)
			s.cores, s.trouble = 3, ""
			for _, cores := range c.running {
				s.take(contest.Lane{Cores: cores})
			}
			s.trouble = c.trouble
			ctx, cancel := context.WithCancel(t.Context())
			result := make(chan error)
			go func() { result <- s.await(ctx, contest.Lane{Cores: c.cores}) }()
			synctest.Wait()
			cancel()
			if got := <-result == nil; got != c.want {
				t.Errorf("%s: room is %v", c.name, got)
			}
		})
	}
}
