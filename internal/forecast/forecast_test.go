package forecast

import (
	"fmt"
	"math"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/testbed/deadline"
)

func TestWhatAQueueIsExpectedToTake(t *testing.T) {
	hosts := func(n int, change func(*contest.HostState)) (all []contest.HostState) {
		for range n {
			h := contest.HostState{Host: contest.Host{Cores: 10, Memory: 10 << 30, MLPs: "alternate", Speed: 20}, Alive: true}
			change(&h)
			all = append(all, h)
		}
		return all
	}
	// Each has ten shards of ten minutes.
	work := func(n int, change func(*contest.Work)) (all []contest.Work) {
		for i := range n {
			w := contest.Work{Grading: int64(n - i), Participant: int64(n - i), Class: contest.LiveShard, Turn: int64(i), Cores: 1, ShardSize: 10, Public: 50, Sealed: 50, TeamPace: new(60.0), WallLimit: 120}
			change(&w)
			all = append(all, w)
		}
		return all
	}
	sound, plain := func(*contest.HostState) {}, func(*contest.Work) {}
	const noHost = "No host that takes work fits this round, so it waits until the organisers provide one."
	in := func(time string) string { return "Its result is expected in about " + time + "." }
	for name, c := range map[string]struct {
		work   []contest.Work
		hosts  []contest.HostState
		last   string
		wanted int
	}{
		"an idle fleet takes one shard's time": {work(1, plain), hosts(4, sound), in("10 minutes"), 1},
		"a backlog is shared out":              {work(60, plain), hosts(2, sound), in("5.0 hours"), 10},
		"memory may run out first":             {work(60, func(w *contest.Work) { w.Memory = 2 << 30 }), hosts(2, sound), in("10.1 hours"), 20},
		"wide shards take more":                {work(60, func(w *contest.Work) { w.Cores = 2 }), hosts(2, sound), in("10.1 hours"), 20},
		"its own pace beats its team's":        {work(1, func(w *contest.Work) { w.Pace = new(6.0) }), hosts(4, sound), in("a minute"), 1},
		"half of the promise is used up":       {work(60, func(w *contest.Work) { w.Since = w.Since.Add(-30 * time.Minute) }), hosts(2, sound), in("5.0 hours"), 20},
		"all of it is used up":                 {work(60, func(w *contest.Work) { w.Since = w.Since.Add(-9 * time.Hour) }), hosts(2, sound), in("5.0 hours"), 40},
		"a trial goes first": {work(60, func(w *contest.Work) {
			if w.Grading == 1 {
				w.Class, w.Public, w.Sealed = contest.TrialShard, 2, 0
			}
		}), hosts(2, sound), in("2 minutes"), 10},
		"with no pace the limit counts": {work(60, func(w *contest.Work) { w.TeamPace = nil }), hosts(2, sound), "It is too early to say when its result will come.", 20},
		"a self-check changes nothing":  {work(60, plain), hosts(2, func(h *contest.HostState) { h.Trouble = contest.SelfCheck }), in("5.0 hours"), 10},
		"all hosts are in trouble":      {work(60, plain), hosts(2, func(h *contest.HostState) { h.Trouble = "a full disk" }), noHost, 10},
		"all hosts are draining":        {work(60, plain), hosts(2, func(h *contest.HostState) { h.Draining = true }), noHost, 10},
		"all hosts are gone":            {work(60, plain), hosts(2, func(h *contest.HostState) { h.Alive = false }), noHost, 10},
		"none runs sealed MLPs":         {work(1, plain), hosts(2, func(h *contest.HostState) { h.MLPs = "public" }), noHost, 1},
		"none has the round's speed":    {work(1, func(w *contest.Work) { w.ReferenceSpeed = 100 }), hosts(2, sound), noHost, 1},
		"none was ever seen":            {work(60, plain), nil, noHost, 1},
		"there is no work":              {nil, hosts(2, sound), "<nil>", 0},
	} {
		q := New(c.work, c.hosts)
		if got, wanted := fmt.Sprint(q.Of(1)), q.Demand(time.Time{}, 3600).HostsWanted; got != c.last || wanted != c.wanted {
			t.Errorf("%s: got %q, with %d hosts wanted", name, got, wanted)
		}
	}
}

func TestNineForecastsInTenAreWithinAQuarter(t *testing.T) {
	for _, day := range []deadline.Day{{Seed: 2, Hosts: 2, Load: 1}, {Seed: 3, Hosts: 2, Load: 0.3, Rush: 0.2}, {Seed: 4, Hosts: 4, Load: 0.2, Rush: 0.2}} {
		day.MLPs, day.Public, day.Sealed = "alternate", 5, 5
		if good, of := withinAQuarter(day); of < 100 || 10*good < 9*of {
			t.Errorf("%+v: %d forecasts of %d are within 25%%", day, good, of)
		}
	}
}

// withinAQuarter counts among the forecasts for all that wait at the deadline.
func withinAQuarter(day deadline.Day) (good, of int) {
	var closed time.Time
	waits := map[int64]float64{}
	day.Closed = func(now time.Time, work []contest.Work, hosts []contest.HostState) {
		q := New(work, hosts)
		for _, w := range work {
			closed, waits[w.Grading] = now, *q.Of(w.Grading).Wait
		}
	}
	for _, s := range day.Play() {
		if wait, waited := waits[s.ID]; waited && math.Abs(wait/s.Ended.Sub(closed).Seconds()-1) <= 0.25 {
			good++
		}
	}
	return good, len(waits)
}

func BenchmarkForecast(b *testing.B) {
	for _, hosts := range []int{1, 2, 3, 16, 50} {
		b.Run(fmt.Sprint(hosts, " hosts"), func(b *testing.B) {
			good, of := withinAQuarter(deadline.Day{Seed: 5, Hosts: hosts, Load: 0.8, MLPs: "alternate", Public: 5, Sealed: 5})
			b.ReportMetric(float64(good)/float64(of), "within-25%")
			b.ReportMetric(float64(of), "forecasts")
		})
	}
}
