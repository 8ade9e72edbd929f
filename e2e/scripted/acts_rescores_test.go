package scripted

import (
	"fmt"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/internal/standing"
)

// A playedRescore is what the game remembers of one.
type playedRescore struct {
	id       int64
	from, to int
	named    []string
	versions []version // before and after, if it is an amendment
	state    contest.RescoreState
	seen     *rescore.Preview // on a page that may have gone stale
	applied  string
}

func (g *game) rescore(id int64) *playedRescore {
	return g.rescores[slices.IndexFunc(g.rescores, func(r *playedRescore) bool { return r.id == id })]
}

func (g *game) started(r playedRescore, err error) (string, error) {
	if r.state = contest.RescoreOpen; err == nil && !slices.ContainsFunc(g.rescores, func(other *playedRescore) bool { return other.id == r.id }) {
		g.rescores = append(g.rescores, &r)
	}
	return fmt.Sprint(r.id, " from ", g.names[r.from], " to ", g.names[r.to], r.named, r.versions), err
}

func (g *game) start(from, to int, s contest.Selection) (string, error) {
	r, err := rescore.Start(g.ctx, g.Store, noMessages, admin, rescore.Order{From: g.names[from], To: g.names[to], Selection: s, Reuse: g.random.IntN(2) == 0})
	return g.started(playedRescore{id: r.ID, from: from, to: to, named: s.IDs}, err)
}

func (g *game) fill() (string, error) {
	return g.start(mainRound, finalRound, contest.Selection{Nominated: g.places > 0, Best: g.places == 0})
}

func (g *game) runAgain() (string, error) {
	round := pick(g.random, mainRound, finalRound)
	return g.start(round, round, contest.Selection{Participant: g.anyTeam().name})
}

func (g *game) amendPrice() (string, error) {
	round := pick(g.random, mainRound, finalRound)
	rules := get(g.Round(g.ctx, g.names[round]))(g.t).Rules
	rules.Lambda = pick(g.random, slices.DeleteFunc([]float64{0, 512, 2048}, func(price float64) bool { return price == g.versions[round].price })...)
	r, _, err := rounds.Amend(g.ctx, g.Store, admin, g.names[round], rounds.Amendment{Rules: &rules})
	amended := g.versions[round]
	amended.price = rules.Lambda
	return g.started(playedRescore{id: r.ID, from: round, to: round, versions: []version{g.versions[round], amended}}, err)
}

// someFinalists picks two lines of the final, if it has two.
func (g *game) someFinalists() (ids []string) {
	board := g.onBoard(finalRound)
	for _, i := range g.random.Perm(len(board)) {
		ids = append(ids, board[i].Submission)
	}
	return ids[:min(len(ids), 2)]
}

func (g *game) extend() (string, error) {
	extended := g.versions[finalRound]
	extended.extended, extended.tied = true, pick(g.random, nil, g.someFinalists(), g.someFinalists())
	r, err := rounds.Extend(g.ctx, g.Store, admin, g.names[finalRound], rounds.Extension{
		MLPs: modelSuite()[3:], Part: contest.Part{Ranges: []string{"full:3-3"}, Count: 1}, Submissions: extended.tied,
	})
	return g.started(playedRescore{id: r.ID, from: finalRound, to: finalRound, versions: []version{g.versions[finalRound], extended}}, err)
}

func (g *game) tieAny() (string, error) { return g.setTie(g.someFinalists(), g.random.IntN(5) == 0) }

func (g *game) setTie(ids []string, undo bool) (string, error) {
	err := rounds.Tie(g.ctx, g.Store, admin, g.names[finalRound], ids, undo)
	if err == nil {
		g.tie(ids, undo)
	}
	return fmt.Sprint(ids, undo), err
}

func (g *game) anyRescore(state contest.RescoreState, act func(*playedRescore) error) (string, error) {
	if len(g.rescores) == 0 {
		return "", errNothing
	}
	r := prefer(g, g.rescores, func(r *playedRescore) bool { return r.state == state })
	return fmt.Sprint(r.id), act(r)
}

// applyAny sometimes only looks, and then applies from that page later.
func (g *game) applyAny() (string, error) {
	return g.anyRescore(contest.RescoreOpen, func(r *playedRescore) error {
		if g.random.IntN(2) == 0 {
			g.drain()
		}
		if g.random.IntN(3) == 0 {
			r.seen = new(get(rescore.Show(g.ctx, g.Store, r.id))(g.t))
			return errNothing
		}
		return g.apply(r)
	})
}

func (g *game) apply(r *playedRescore) error {
	preview := get(rescore.Show(g.ctx, g.Store, r.id))(g.t)
	seen := &preview
	if r.seen != nil {
		seen, r.seen = r.seen, nil
	}
	if err := standing.Apply(g.ctx, g.Store, admin, r.id, seen.Digest); err != nil || r.state != contest.RescoreOpen {
		return err
	}
	var promised, got []string
	for _, row := range preview.Leaderboard.Rows {
		if row.New != nil {
			promised = append(promised, boardLine(row.New.Rank, row.New.Submission, row.New.Score))
		}
	}
	for _, e := range g.onBoard(r.to) {
		got = append(got, boardLine(e.Rank, e.Submission, e.Score))
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(promised))) {
		g.fail("re-score %d gave %v, and its preview had %v", r.id, got, promised)
	}
	for _, s := range seen.Submissions {
		i := slices.IndexFunc(preview.Submissions, func(now rescore.Submission) bool { return now.ID == s.ID })
		if s.New.Score != nil && r.versions == nil && (i < 0 || side(preview.Submissions[i].New) != side(s.New)) {
			g.fail("re-score %d was applied from a page that had %s for %s", r.id, side(s.New), s.ID)
		}
	}
	for _, s := range preview.Submissions {
		counts := g.text(fmt.Sprintf(`SELECT current FROM gradings WHERE rescore = %d AND submission = '%s'`, r.id, s.ID))
		if s.New.Score != nil && counts != "true" {
			g.fail("re-score %d was applied, but its grading of %s does not count", r.id, s.ID)
		}
	}
	r.applied = pairs(preview)
	g.enact(r, contest.RescoreApplied, 1)
	return nil
}

func (g *game) revert() (string, error) {
	return g.anyRescore(contest.RescoreApplied, func(r *playedRescore) error {
		err := standing.Revert(g.ctx, g.Store, admin, r.id)
		if err == nil && r.state == contest.RescoreApplied {
			g.enact(r, contest.RescoreReverted, 0)
		}
		return err
	})
}

func (g *game) cancel(r *playedRescore) error {
	r.state = contest.RescoreCancelled
	return standing.CancelRescore(g.ctx, g.Store, admin, r.id)
}

func (g *game) enact(r *playedRescore, state contest.RescoreState, version int) {
	if r.state = state; r.versions != nil {
		g.versions[r.to], g.moved = r.versions[version], g.moved || r.to == mainRound
	}
	if r.to == mainRound {
		g.epoch++
	}
	if delete(g.fills, r.id); r.from != r.to && state == contest.RescoreApplied {
		g.fills[r.id] = r.named
	}
	if r.to == finalRound {
		g.touch(everyEntry)
	}
}

func side(s rescore.Side) string {
	if s.Score == nil {
		return string(s.State)
	}
	return fmt.Sprint(*s.Score)
}

func pairs(p rescore.Preview) (text string) {
	for _, s := range p.Submissions {
		text += fmt.Sprintf("%s: %s at %d to %s at %d; ", s.ID, side(s.Old), s.Old.Rank, side(s.New), s.New.Rank)
	}
	return text
}
