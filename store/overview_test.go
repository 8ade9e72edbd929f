package store_test

import (
	"fmt"
	"regexp"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/shards"
	"graderd/internal/standing"
)

var seconds = regexp.MustCompile(`\d+ s\b`)

func notes(items []dispatch.Item) []string {
	return each(items, func(i dispatch.Item) string { return fmt.Sprintf("%s %s: %s", i.Submission, i.MLPs, i.Note) })
}

func TestOverviewSaysWhatRunsAndWhyTheRestWaits(t *testing.T) {
	b := newBed(t)
	equal(t, get(shards.Overview(b.ctx, b.Store))(t), dispatch.Overview{})
	b.addRound("wide", 1, 0, 4)
	b.submit("small", "flagged", "parked", "paused")
	c := b.claim()
	suspect := outcome(c, 1)
	suspect.Results[0].Flag = "much CPU time"
	must(t, standing.RecordOutcome(b.ctx, b.Store, c.Lease, suspect))
	b.park(b.claim())
	must(t, shards.RecordFault(b.ctx, b.Store, b.claim().Lease, shards.Fault{Cause: "no image", Max: maxFaults}))
	b.sql(`UPDATE shards SET not_before = now() + interval '1 hour' WHERE faults > 0`)
	b.submit("main", "running", "behind")
	must(t, b.renew(b.claim().Lease, 1))
	b.submit("wide", "wide")
	b.rescore("small", "small", contest.Selection{IDs: []string{"flagged"}})
	b.sql(`UPDATE gradings SET created_at = now() - interval '1 day' * CASE submission WHEN 'behind' THEN 1 ELSE 9 END
		WHERE submission IN ('behind', 'parked', 'flagged')`)

	o := get(shards.Overview(b.ctx, b.Store))(t)
	wantLines(t, notes(o.Running), "running 0-1: on host, attempt 1, 1 of 2 done")
	wantLines(t, notes(o.Parked), "parked 0-0: no disk")
	wantLines(t, notes(o.Flagged), "flagged 0: much CPU time")
	wantLines(t, each(notes(o.Waiting), func(note string) string { return seconds.ReplaceAllString(note, "N s") }),
		"paused 0-0: tries again in N s, after: no image",
		"wide 0-0: no host that takes work has 4 cores",
		"running 2-2: waits for its turn",
		"behind 0-1: waits for its turn",
		"flagged 0-0: a re-score or an import, behind live submissions")
	load := get(b.Load(b.ctx))(t)
	equal(t, int(load.OldestWaiting/86400), 1)
	events := len(b.news())
	equal(t, load, contest.Load{QueuedGradings: 3, RunningGradings: 2, ParkedGradings: 1, OldestWaiting: load.OldestWaiting, Unpublished: events, Unreported: events})
	equal(t, o.QueuedGradings, 3)
}

func TestHostsSayWhatTheyDo(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1")
	b.claim()
	for _, h := range []contest.Host{{Name: "a", Serving: true}, {Name: "b", Cores: 1}, {Name: "c", Trouble: "no disk"}, {Name: "silent"}, {Name: "forgotten"}} {
		must(t, b.SetHost(b.ctx, h, term))
	}
	b.sql(`UPDATE hosts SET seen_at = seen_at - lease WHERE name = 'silent'`)
	b.sql(`UPDATE hosts SET seen_at = seen_at - interval '8 days' WHERE name = 'forgotten'`)
	wantLines(t, each(get(b.Hosts(b.ctx))(t), func(h contest.HostState) string { return fmt.Sprintf("%s %d %s", h.Name, h.Running, h.Status()) }),
		"a 0 serves only", "b 0 grades only", "c 0 takes no work: no disk", "host 1 ready", "silent 0 gone")
}
