package scripted

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

// Each act is tried on graderd, and told to the model if it is accepted. One that is listed twice is twice as likely.
var acts = []struct {
	name string
	do   func(*game) (subject string, err error)
}{
	{"submit", (*game).submit},
	{"submit", (*game).submit},
	{"run", (*game).run},
	{"run", (*game).run},
	{"park", (*game).park},
	{"retry", (*game).retry},
	{"nominate", (*game).choose},
	{"nominate", (*game).choose},
	{"withdraw", (*game).withdraw},
	{"disqualify", (*game).disqualify},
	{"disqualify", (*game).disqualify},
	{"restore", (*game).restore},
	{"restore", (*game).restore},
	{"ban", (*game).ban},
	{"unban", (*game).unban},
	{"erase", (*game).erase},
	{"amend", (*game).amendPrice},
	{"amend", (*game).amendPrice},
	{"re-score", (*game).runAgain},
	{"apply", (*game).applyAny},
	{"apply", (*game).applyAny},
	{"revert", (*game).revert},
	{"close", (*game).closeAt},
	{"open", (*game).open},
	{"fill", (*game).fill},
	{"unseal", func(g *game) (string, error) { return g.unsealRound(pick(g.random, mainRound, finalRound, finalRound)) }},
	{"publish", func(g *game) (string, error) { return g.publish(pick(g.random, mainRound, finalRound)) }},
}

// A team's name is the first letter of its ids.
var teams = []string{"a", "b", "c"}

var errNothing = contest.Refuse("there is nothing to do that to")

// prefer mostly picks one of those that an act would change.
func prefer[T any](g *game, all []T, likely func(T) bool) T {
	if some := slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !likely(v) }); len(some) > 0 && g.random.IntN(8) > 0 {
		all = some
	}
	return pick(g.random, all...)
}

// touch notes an admin's act on some entries.
func (g *game) touch(those func(*modelEntry) bool) {
	for team, line := range g.inLine {
		if slices.ContainsFunc(line, those) {
			g.touched[team] = true
		}
	}
}

// reopen often lets a participant's act through that would be too late.
func (g *game) reopen() {
	if g.closedAt(time.Now()) && g.random.IntN(3) > 0 {
		g.do("open", g.open)
	}
}

func (g *game) open() (string, error) { return g.setDeadline(rounds.Deadline{Open: true}) }

func (g *game) submit() (string, error) {
	g.reopen()
	e := &modelEntry{team: pick(g.random, teams...), sent: time.Now().Truncate(time.Microsecond), residual: pick(g.random, 0, 0.125, 0.25, 0.375), invalid: g.random.IntN(15) == 0}
	e.id = fmt.Sprint(e.team, len(g.log))
	for i := range e.miss {
		e.miss[i] = float64(2 + g.random.IntN(3))
	}
	var failure *contest.Failure
	if e.invalid {
		failure = &contest.Failure{Reason: contest.InvalidSubmission}
		e.id += "slow" // so that it fails in any re-score too
	}
	err := g.accept(contest.Submission{ID: e.id, Participant: e.team, Round: g.names[mainRound], Archive: e.id, SubmittedAt: e.sent}, 0, failure)
	if g.takes(e.team, e.sent) != (err == nil) {
		g.fail("the model would have decided otherwise than %v", err)
	}
	if err == nil {
		g.entries = append(g.entries, e)
	}
	return fmt.Sprint(e.id, e.miss, e.residual, e.invalid), err
}

func (g *game) run() (string, error) {
	shards := 0
	for most := 1 + g.random.IntN(8); shards < most && g.step(); {
		shards++
	}
	return fmt.Sprint(shards, " shards"), nil
}

func (g *game) park() (string, error) {
	c, found := g.claim()
	if !found {
		return "", errNothing
	}
	return c.Grading.Submission.ID + " in " + c.Grading.Round.Name, shards.RecordFault(g.ctx, g.Store, c.Lease, shards.Fault{Cause: "no disk", Max: 1})
}

func (g *game) retry() (string, error) {
	_, err := shards.Retry(g.ctx, g.Store, admin, "")
	return "", err
}

func (g *game) choose() (string, error) {
	g.reopen()
	e := pick(g.random, g.entries...)
	err := standing.Nominate(g.ctx, g.Store, store.Act{Who: e.team}, e.id, e.chosen)
	if !e.chosen && !e.invalid && g.mayChoose(e, time.Now()) != (err == nil) || err == nil && g.closedAt(time.Now()) {
		g.fail("the model would have decided otherwise than %v", err)
	}
	if err == nil {
		g.nominate(e, !e.chosen)
	}
	return fmt.Sprint(e.id, " ", e.chosen), err
}

func (g *game) withdraw() (string, error) {
	g.reopen()
	e := pick(g.random, g.entries...)
	err := standing.Withdraw(g.ctx, g.Store, store.Act{Who: e.team}, e.id)
	if err == nil && !e.withdrawn && g.closedAt(time.Now()) {
		g.fail("%s was withdrawn after the deadline", e.id)
	}
	e.withdrawn = e.withdrawn || err == nil
	return e.id, err
}

func (g *game) mark(e *modelEntry, disqualified bool, err error) (string, error) {
	if err == nil {
		e.disqualified = disqualified
		g.touch(func(other *modelEntry) bool { return other == e })
	}
	return e.id, err
}

func (g *game) disqualify() (string, error) {
	e := pick(g.random, g.entries...)
	return g.mark(e, true, standing.Disqualify(g.ctx, g.Store, admin, e.id))
}

func (g *game) restore() (string, error) {
	e := prefer(g, g.entries, func(e *modelEntry) bool { return e.disqualified })
	return g.mark(e, false, standing.Restore(g.ctx, g.Store, admin, e.id))
}

func (g *game) markTeam(team string, banned bool, err error) (string, error) {
	if err == nil {
		g.banned[team] = banned
		g.touch(func(e *modelEntry) bool { return e.team == team })
	}
	return team, err
}

func (g *game) ban() (string, error) {
	team := pick(g.random, teams...)
	return g.markTeam(team, true, standing.Ban(g.ctx, g.Store, admin, team))
}

func (g *game) unban() (string, error) {
	team := prefer(g, teams, func(team string) bool { return g.banned[team] })
	return g.markTeam(team, false, standing.Unban(g.ctx, g.Store, admin, team))
}

func (g *game) erase() (string, error) {
	// Too many would leave too little to rank.
	if g.random.IntN(3) > 0 {
		return "", errNothing
	}
	team := pick(g.random, teams...)
	_, err := people.Erase(g.ctx, g.Store, admin, team)
	for _, e := range g.entries {
		e.erased = e.erased || e.team == team && err == nil
	}
	return g.markTeam(team, false, err)
}

func (g *game) closeAt() (string, error) {
	at := pick(g.random, nil, nil, new(time.Now().Add(time.Hour)), &g.entries[len(g.entries)-1].sent)
	return g.setDeadline(rounds.Deadline{At: at, Unrank: g.random.IntN(2) == 0})
}

func (g *game) setDeadline(d rounds.Deadline) (string, error) {
	_, err := rounds.SetDeadline(g.ctx, g.Store, admin, g.names[mainRound], d)
	if err != nil {
		return "", err
	}
	was := g.model
	if d.Open || d.At != nil {
		g.closes = d.At
	} else if now := time.Now().Truncate(time.Microsecond); !g.closedAt(now) {
		g.closes = &now
	}
	if !d.Unrank && slices.ContainsFunc(g.entries, func(e *modelEntry) bool { return g.out(e) && !was.out(e) }) {
		g.fail("that unranked an entry unasked")
	}
	g.touch(func(e *modelEntry) bool { return was.out(e) && !g.out(e) })
	return fmt.Sprint(g.closes), nil
}

func (g *game) unsealRound(round int) (string, error) {
	err := rounds.Unseal(g.ctx, g.Store, noMessages, admin, g.names[round])
	if err == nil && !g.unsealed[round] {
		if !g.closedAt(time.Now()) {
			g.fail("entries can still be sent")
		}
		if g.model.unseal(round); round == finalRound {
			g.final = g.lines(finalRound)
		}
	}
	return g.names[round], err
}

// A playedRescore is what the game remembers of one.
type playedRescore struct {
	id       int64
	from, to int
	named    []string
	prices   []float64 // before and after, if it is an amendment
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
	return fmt.Sprint(r.id, " from ", g.names[r.from], " to ", g.names[r.to], r.named, r.prices), err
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
	return g.start(round, round, contest.Selection{Participant: pick(g.random, teams...)})
}

func (g *game) amendPrice() (string, error) {
	round := pick(g.random, mainRound, finalRound)
	rules := get(g.Round(g.ctx, g.names[round]))(g.t).Rules
	rules.Lambda = pick(g.random, slices.DeleteFunc([]float64{0, 512, 2048}, func(price float64) bool { return price == g.price[round] })...)
	r, _, err := rounds.Amend(g.ctx, g.Store, admin, g.names[round], rounds.Amendment{Rules: &rules})
	return g.started(playedRescore{id: r.ID, from: round, to: round, prices: []float64{g.price[round], rules.Lambda}}, err)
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
	promised := make([]string, len(teams))
	for _, row := range preview.Leaderboard.Rows {
		if row.New != nil {
			promised[row.New.Rank-1] = boardLine(row.New.Submission, row.New.Score)
		}
	}
	if got := g.lines(r.to); strings.Join(got, "") != strings.Join(promised, "") {
		g.fail("re-score %d gave %v, and its preview had %v", r.id, got, promised)
	}
	for _, s := range seen.Submissions {
		i := slices.IndexFunc(preview.Submissions, func(now rescore.Submission) bool { return now.ID == s.ID })
		if s.New.Score != nil && r.prices == nil && (i < 0 || side(preview.Submissions[i].New) != side(s.New)) {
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

func (g *game) enact(r *playedRescore, state contest.RescoreState, price int) {
	if r.state = state; r.prices != nil {
		g.price[r.to], g.moved = r.prices[price], g.moved || r.to == mainRound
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
