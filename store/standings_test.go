package store_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

// An entry is what a naive leaderboard knows of a current grading in a round like "main".
type entry struct {
	id             string // ids sort by the time of submission
	team           string
	public, sealed float64
	failed         bool
}

func naiveBoard(entries map[string]entry, unsealed bool) (lines []string) {
	score := func(e entry) float64 {
		if unsealed {
			return (3*e.public + 2*e.sealed) / 5
		}
		return e.public
	}
	listed := map[string]bool{}
	for _, e := range slices.SortedFunc(maps.Values(entries), func(a, b entry) int {
		return cmp.Or(cmp.Compare(score(a), score(b)), cmp.Compare(a.id, b.id))
	}) {
		if !e.failed && !listed[e.team] {
			listed[e.team], lines = true, append(lines, fmt.Sprint(e.id, " ", e.public))
		}
	}
	return lines
}

func TestStandingsMatchANaiveModel(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			b, random := newBed(t), rand.New(rand.NewPCG(seed, 0))
			// grade draws from so few scores that ties are common.
			grade := func(into map[string]entry) {
				b.drainWith(func(c shards.Job) contest.Outcome {
					sub := c.Grading.Submission
					if c.Span.First == 0 {
						into[sub.ID] = entry{sub.ID, sub.Participant, float64(random.IntN(4)), float64(random.IntN(4)), random.IntN(6) == 0}
					}
					switch e := into[sub.ID]; {
					case e.failed:
						return contest.Outcome{Run: contest.Run{Failure: invalid}}
					case c.Span.Sealed:
						return outcome(c, e.sealed)
					default:
						return outcome(c, e.public)
					}
				})
			}
			type undo struct {
				rescore  int64
				replaced map[string]entry
			}
			var undos []undo
			current, unsealed := map[string]entry{}, false
			for step := range 40 {
				switch action := random.IntN(6); {
				case step == 25:
					b.unseal("main")
					unsealed = true
				case action == 1 && len(undos) > 0:
					u := undos[len(undos)-1]
					must(t, standing.Revert(b.ctx, b.Store, admin, u.rescore))
					maps.Copy(current, u.replaced)
					undos = undos[:len(undos)-1]
				case action == 0 && len(current) > 0, unsealed:
					ids := slices.Sorted(maps.Keys(current))
					u := undo{replaced: map[string]entry{}}
					for range 3 {
						id := ids[random.IntN(len(ids))]
						u.replaced[id] = current[id]
					}
					u.rescore = b.rescore("main", "main", contest.Selection{IDs: slices.Collect(maps.Keys(u.replaced))})
					grade(current)
					must(t, standing.Apply(b.ctx, b.Store, admin, u.rescore, ""))
					undos = append(undos, u)
				default:
					sub := b.submission("main", fmt.Sprintf("%02d", step))
					sub.Participant = fmt.Sprint("team-", random.IntN(5))
					must(t, b.accept(sub, 0, nil))
					grade(current)
				}
				equal(t, b.board("main"), naiveBoard(current, unsealed))
			}
		})
	}
}

func TestEarlierSubmissionWinsATieThoughGradedLater(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1", "a-2")
	early := b.claim()
	b.drain(1)
	b.finish(early, 1)
	wantLines(t, b.board("small"), "a-1 1")
}

func TestStandingsArePaged(t *testing.T) {
	b := newBed(t)
	b.submit("main", "a-1", "b-1", "c-1")
	b.drain(1)
	page := get(b.Standings(b.ctx, "main", store.Page{Offset: 1, Limit: 1}))(t)
	equal(t, page, contest.Standings{
		Round: get(b.Round(b.ctx, "main"))(t), Variances: []float64{0, 0.25, 0.5, 0.75, 1}, Version: page.Version,
		Best: []contest.Standing{{Grading: b.record("b-1").Grading, Rank: 1, Score: 1, Prize: true, Positions: []int{0, 1, 2, 3, 4}, Scores: []float64{1, 1, 1, 1, 1}}},
	})
}

func TestLeaderboardAndPreviewHaveOneOrder(t *testing.T) {
	b := newBed(t)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 24 { // with many ties, of scores and of times
		sub := b.submission("small", fmt.Sprintf("%c-%d", "aBcDeF"[random.IntN(6)], i))
		sub.SubmittedAt = noon.Add(time.Duration(random.IntN(2)) * time.Hour)
		must(t, b.accept(sub, 0, nil))
		b.drain(float64(1 + random.IntN(2)))
	}
	var want []string
	for _, e := range b.effect(b.rescore("small", "small", contest.Selection{})).Before {
		want = append(want, fmt.Sprint(e.Submission, " ", e.Score))
	}
	equal(t, len(want), 6)
	wantLines(t, b.board("small"), want...)
}
