package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/internal/standing"
)

// wantPromptGrading submits while a shard runs. No other may then come first.
// How long a host stays with one kind of shard while the other waits is the host's affair, and is not counted.
func (b *bed) wantPromptGrading(round, id string) {
	b.t.Helper()
	running := b.claim()
	b.submit(round, id)
	b.finish(running, 1)
	r := b.record(id).Grading.Round
	for _, span := range r.Spans() {
		c := get(b.claimIn(contest.Lane{Cores: r.Cores, Sealed: span.Sealed}, plenty))(b.t)
		equal(b.t, c.Grading.Submission.ID, id)
		b.finish(c, 1)
	}
}

func TestBacklogDelaysASingleSubmissionByOneShard(t *testing.T) {
	b := newBed(t)
	b.addRound("long", 10, 10, 1)
	b.submit("long", numbered("a", 50)...)
	// Each arrives at another point of team-a's submissions.
	for i := range 6 {
		b.wantPromptGrading("main", fmt.Sprint("new", i))
	}
}

func TestThePastDoesNotCountAgainstASingleSubmission(t *testing.T) {
	for name, past := range map[string]func(*bed){
		"graded": func(b *bed) {
			b.submit("main", numbered("b", 3)...)
			b.drain(1)
		},
		"invalid": func(b *bed) {
			for _, id := range numbered("b", 5) {
				must(b.t, b.accept(b.submission("main", id), 0, invalid))
			}
		},
		"cancelled": func(b *bed) {
			b.submit("main", numbered("b", 5)...)
			for _, id := range numbered("b", 5) {
				must(b.t, standing.Cancel(b.ctx, b.Store, admin, id))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			past(b)
			b.submit("main", numbered("a", 10)...)
			b.wantPromptGrading("main", "b-single")
		})
	}
}

func TestOutageDoesNotPutABacklogFirst(t *testing.T) {
	b := newBed(t)
	b.submit("small", numbered("a", 10)...)
	for range 10 {
		b.park(b.claim())
	}
	equal(t, get(shards.Retry(b.ctx, b.Store, admin, ""))(t), 10)
	b.wantPromptGrading("small", "b-1")
}

func TestBacklogsAlternate(t *testing.T) {
	b := newBed(t)
	b.submit("small", numbered("a", 6)...)
	b.finish(b.claim(), 1)
	b.finish(b.claim(), 1)
	b.submit("small", numbered("b", 4)...)
	wantLines(t, b.drain(1), "b-0", "a-2", "b-1", "a-3", "b-2", "b-3", "a-4", "a-5")
}

func TestSteadySubmittersDoNotStarveABacklog(t *testing.T) {
	b := newBed(t)
	b.submit("small", append(numbered("a", 5), "b-x", "c-x", "d-x")...)
	for i := range 5 * 4 {
		c := b.claim()
		b.finish(c, 1)
		if team := c.Grading.Submission.ID[:1]; team != "a" {
			b.submit("small", fmt.Sprint(team, "-", i))
		}
	}
	equal(t, b.state("a-4"), contest.Graded)
}

func TestLiveGoesFirstAndRescoresStillProgress(t *testing.T) {
	b := newBed(t)
	b.addRound("target", 1, 0, 1)
	b.submit("target", numbered("r", 4)...)
	b.drain(1)
	b.rescore("target", "target", contest.Selection{})
	b.finish(b.claim(), 1)
	b.submit("small", numbered("a", 6)...)
	wantLines(t, b.drain(1), "a-0", "a-1", "a-2", "a-3", "r-1", "a-4", "a-5", "r-2", "r-3")
}

func TestOneTicketIsOfferedForEachSlotThatTakesWork(t *testing.T) {
	b := newBed(t)
	b.addRound("wide", 1, 0, 2)
	b.setCores(0)
	b.submit("small", numbered("a", 9)...)
	b.submit("wide", numbered("b", 9)...)
	cores := func() []int {
		return slices.Sorted(slices.Values(each(b.offer(), func(t shards.Ticket) int { return t.Cores })))
	}
	must(t, b.SetHost(b.ctx, contest.Host{Name: "troubled", Cores: 8, Trouble: "no disk"}, term))
	must(t, b.SetHost(b.ctx, contest.Host{Name: "gone", Cores: 8}, 0))
	equal(t, cores(), nil)
	b.setCores(1)
	must(t, b.SetHost(b.ctx, contest.Host{Name: "other", Cores: 1}, term))
	equal(t, cores(), []int{1, 1})
	b.setCores(3)
	equal(t, cores(), []int{1, 1, 1, 1, 2})
	equal(t, b.offer(), b.offer())
}

func TestRoundsWithOtherCoresKeepTheirOwnOrder(t *testing.T) {
	b := newBed(t)
	b.addRound("wide", 1, 0, 2)
	b.submit("wide", numbered("a", 10)...)
	b.submit("small", numbered("c", 10)...)
	equal(t, len(b.drain(1)), 10) // no host is wide enough for the rest

	b.setCores(2)
	b.wantPromptGrading("wide", "b-1")
}

func (b *bed) offeredKinds() []bool {
	return each(b.offer(), func(t shards.Ticket) bool { return t.Sealed })
}

func TestSealedShardsWaitUntilThePublicOnesHaveStarted(t *testing.T) {
	b := newBed(t)
	b.setCores(8)
	b.submit("main", "a-1")
	equal(t, b.offeredKinds(), []bool{false, false})
	b.claim()
	equal(t, b.offeredKinds(), []bool{false})
	b.claim()
	equal(t, b.offeredKinds(), []bool{true})
}

func TestEachKindIsOfferedOnlyToHostsThatRunIt(t *testing.T) {
	b := newBed(t)
	give := func(kind string) { must(t, b.SetHost(b.ctx, contest.Host{Name: "host", Cores: 1, MLPs: kind}, term)) }
	waits := func() string { return get(shards.Overview(b.ctx, b.Store))(t).Waiting[0].Note }
	give("sealed")
	b.submit("main", "a-1")
	equal(t, len(b.offer()), 0)
	equal(t, waits(), "no host that takes work runs public MLPs")
	give("public")
	b.finish(b.claim(), 1)
	b.finish(b.claim(), 1)
	equal(t, len(b.offer()), 0)
	equal(t, waits(), "no host that takes work runs sealed MLPs")
	give("sealed")
	equal(t, get(b.Hosts(b.ctx))(t)[0].Status(), "grades only, sealed MLPs only")

	wantError(t, errOf(b.claimIn(contest.Lane{Cores: 1}, plenty)), shards.ErrNone)
	equal(t, b.claim().Span.Sealed, true)
}

func TestRescoreDoesNotYieldToWorkThatNoHostRuns(t *testing.T) {
	b := newBed(t)
	b.addRound("wide", 1, 1, 2)
	b.submit("small", "a-1")
	b.drain(1)
	must(t, b.SetHost(b.ctx, contest.Host{Name: "host", Cores: 2, MLPs: "public"}, term))
	b.submit("wide", "b-1")
	b.finish(b.claim(), 1)
	b.rescore("small", "small", contest.Selection{})
	equal(t, b.claim().Grading.Submission.ID, "a-1")
}

func TestNoBacklogKeepsPassingAnother(t *testing.T) {
	b := newBed(t)
	random := rand.New(rand.NewPCG(1, 2))
	waiting, passedBy := map[string]int{}, map[[2]string]int{}
	for step := range 150 {
		if team := string(rune('a' + random.IntN(4))); step < 2 || random.IntN(12) == 0 || len(b.offer()) == 0 {
			n := 1 + random.IntN(12)
			b.submit("small", numbered(fmt.Sprint(team, "-", step), n)...)
			waiting[team] += n
		}
		c := b.claim()
		b.finish(c, 1)
		served := c.Grading.Submission.ID[:1]
		waiting[served]--
		for team, n := range waiting {
			delete(passedBy, [2]string{served, team})
			// One may fall in each of two turns.
			if pair := [2]string{team, served}; n > 0 && team != served {
				if passedBy[pair]++; passedBy[pair] > 2 {
					t.Fatalf("at step %d, %s has passed %s %d times in a row", step, served, team, passedBy[pair])
				}
			}
		}
	}
}
