package store

import (
	"fmt"
	"slices"
	"testing"

	"graderd/internal/contest"
)

// wantPromptGrading submits while a shard runs. Only that one and one released behind it of each kind may come first.
func (b *bed) wantPromptGrading(round, id string) {
	b.t.Helper()
	running := b.claim()
	b.submit(round, id)
	b.finish(running, 1)
	for others := map[bool]int{}; b.state(id) != contest.Graded; {
		c := b.claim()
		if c.Grading.Submission.ID != id {
			if others[c.Span.Sealed]++; others[c.Span.Sealed] > 1 {
				b.t.Fatalf("%s waits for one more shard, of %s", id, c.Grading.Submission.ID)
			}
		}
		b.finish(c, 1)
	}
}

func TestBacklogDelaysASingleSubmissionByTwoShards(t *testing.T) {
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
				must(b.t, b.Accept(b.ctx, b.submission("main", id), 0, invalid))
			}
		},
		"cancelled": func(b *bed) {
			b.submit("main", numbered("b", 5)...)
			for _, id := range numbered("b", 5) {
				must(b.t, b.Cancel(b.ctx, admin, id))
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
	equal(t, get(b.Retry(b.ctx, admin, ""))(t), 10)
	b.wantPromptGrading("small", "b-1")
}

func TestBacklogsAlternate(t *testing.T) {
	b := newBed(t)
	b.submit("small", numbered("a", 6)...)
	b.finish(b.claim(), 1)
	b.finish(b.claim(), 1)
	b.submit("small", numbered("b", 4)...)
	wantLines(t, b.drain(1), "a-2", "b-0", "b-1", "a-3", "b-2", "b-3", "a-4", "a-5")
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
	b.rescore("target", "target", Selection{})
	b.finish(b.claim(), 1) // which releases the second
	b.submit("small", numbered("a", 6)...)
	order := b.drain(1)
	slices.Sort(order[:2]) // both are released before either is claimed
	wantLines(t, order, "a-0", "r-1", "a-1", "a-2", "a-3", "r-2", "a-4", "a-5", "r-3")
}

func TestOneShardIsReleasedForEachSlotThatTakesWork(t *testing.T) {
	b := newBed(t)
	b.addRound("wide", 1, 0, 2)
	b.setCores(0)
	b.submit("small", numbered("a", 9)...)
	b.submit("wide", numbered("b", 9)...)
	cores := func() []int {
		return slices.Sorted(slices.Values(each(b.release(), func(t Ticket) int { return t.Cores })))
	}
	must(t, b.SetHost(b.ctx, Host{Name: "troubled", Cores: 8, Trouble: "no disk"}, term))
	must(t, b.SetHost(b.ctx, Host{Name: "gone", Cores: 8}, 0))
	equal(t, cores(), nil)
	b.setCores(1)
	must(t, b.SetHost(b.ctx, Host{Name: "other", Cores: 1}, term))
	equal(t, cores(), []int{1, 1})
	b.setCores(3)
	equal(t, cores(), []int{1, 1, 1, 1, 2})
	equal(t, b.release(), b.release())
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

func (b *bed) releasedKinds() []bool {
	return each(b.release(), func(t Ticket) bool { return t.Sealed })
}

func TestSealedShardsWaitUntilThePublicOnesHaveStarted(t *testing.T) {
	b := newBed(t)
	b.setCores(8)
	b.submit("main", "a-1")
	equal(t, b.releasedKinds(), []bool{false, false})
	b.claim()
	equal(t, b.releasedKinds(), []bool{false})
	b.claim()
	equal(t, b.releasedKinds(), []bool{true})
}

func TestEachKindIsReleasedOnlyToHostsThatRunIt(t *testing.T) {
	b := newBed(t)
	give := func(kind string) { must(t, b.SetHost(b.ctx, Host{Name: "host", Cores: 1, MLPs: kind}, term)) }
	waits := func() string { return get(b.Overview(b.ctx))(t).Waiting[0].Note }
	give("sealed")
	b.submit("main", "a-1")
	equal(t, len(b.release()), 0)
	equal(t, waits(), "no host that takes work runs public MLPs")
	give("public")
	b.finish(b.claim(), 1)
	b.finish(b.claim(), 1)
	equal(t, len(b.release()), 0)
	equal(t, waits(), "no host that takes work runs sealed MLPs")
	give("sealed")
	equal(t, get(b.Hosts(b.ctx))(t)[0].Status(), "grades only, sealed MLPs only")

	// An offer that an older host made is in the public lane, whatever its kind.
	ticket := b.release()[0]
	_, err := b.ClaimTicket(b.ctx, Ticket{Shard: ticket.Shard, Cores: 1}, "host", term)
	wantError(t, err, ErrOtherKind)
	equal(t, get(b.ClaimTicket(b.ctx, ticket, "host", term))(t).Span.Sealed, true)
}

func TestRescoreDoesNotYieldToWorkThatNoHostRuns(t *testing.T) {
	b := newBed(t)
	b.addRound("wide", 1, 1, 2)
	b.submit("small", "a-1")
	b.drain(1)
	must(t, b.SetHost(b.ctx, Host{Name: "host", Cores: 2, MLPs: "public"}, term))
	b.submit("wide", "b-1")
	b.finish(b.claim(), 1)
	b.rescore("small", "small", Selection{})
	equal(t, b.claim().Grading.Submission.ID, "a-1")
}
