package scripted

import (
	"fmt"
	"slices"
	"time"

	"graderd/internal/contest"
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
	{"nomination window", func(g *game) (string, error) {
		return g.closeNominations(pick(g.random, nil, moment(0), moment(time.Hour)))
	}},
	{"late choice", (*game).chooseLate},
	{"grant", func(g *game) (string, error) { return g.grant(g.anyTeam(), moment(pick(g.random, 0, time.Hour))) }},
	{"rename", (*game).rename},
	{"merge", (*game).mergeAny},
	{"prize", (*game).setPrize},
	{"extend", (*game).extend},
	{"tie", (*game).tieAny},
	{"fill", (*game).fill},
	{"unseal", func(g *game) (string, error) { return g.unsealRound(pick(g.random, mainRound, finalRound, finalRound)) }},
	{"publish", func(g *game) (string, error) { return g.publish(pick(g.random, mainRound, finalRound)) }},
}

// Entries are sent under these names, whatever becomes of their teams.
var senders = []string{"a", "b", "c", "d"}

func (g *game) anyTeam() *modelTeam { return g.teams[pick(g.random, senders...)] }

// moment is a time from now, as PostgreSQL keeps it.
func moment(after time.Duration) *time.Time {
	return new(time.Now().Add(after).Truncate(time.Microsecond))
}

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
	for _, p := range g.inLine {
		g.touched[p.team] = g.touched[p.team] || those(p.modelEntry)
	}
}

// reopen often lets a participant's act through that would be too late.
func (g *game) reopen() {
	if passed(g.closes, time.Now()) && g.random.IntN(3) > 0 {
		g.do("open", g.open)
	}
}

func (g *game) open() (string, error) { return g.setDeadline(rounds.Deadline{Open: true}) }

func (g *game) submit() (string, error) {
	g.reopen()
	sender := pick(g.random, senders...)
	e := &modelEntry{team: g.teams[sender], sent: *moment(0), residual: pick(g.random, 0, 0.125, 0.25, 0.375), invalid: g.random.IntN(15) == 0}
	e.id = fmt.Sprint(sender, len(g.log))
	for i := range e.miss {
		e.miss[i] = float64(2 + g.random.IntN(3))
	}
	var failure *contest.Failure
	if e.invalid {
		failure = &contest.Failure{Reason: contest.InvalidSubmission}
		e.id += "slow" // so that it fails in any re-score too
	}
	err := g.accept(contest.Submission{ID: e.id, Participant: sender, Round: g.names[mainRound], Archive: e.id, SubmittedAt: e.sent}, 0, failure)
	if takes := !g.closedFor(e.team, e.sent) && !e.team.banned && !g.unsealed[mainRound]; takes != (err == nil) {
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
	return g.nominate(e, false, !g.choicesAreFinal(e.team))
}

func (g *game) chooseLate() (string, error) {
	e := pick(g.random, g.entries...)
	return g.nominate(e, true, !g.choicesAreFinal(e.team) || !g.unsealed[finalRound])
}

func (g *game) nominate(e *modelEntry, byAdmin, inTime bool) (string, error) {
	err := standing.Nominate(g.ctx, g.Store, admin, standing.Nomination{Submission: e.id, Remove: e.chosen, ByAdmin: byAdmin})
	if !e.chosen && !e.invalid && (inTime && g.mayChoose(e)) != (err == nil) || err == nil && !inTime {
		g.fail("the model would have decided otherwise than %v", err)
	}
	if err == nil {
		g.toggleChoice(e)
	}
	return fmt.Sprint(e.id, " ", e.chosen), err
}

func (g *game) withdraw() (string, error) {
	g.reopen()
	e := pick(g.random, g.entries...)
	err := standing.Withdraw(g.ctx, g.Store, store.Act{Who: e.team.name}, e.id)
	if err == nil && !e.withdrawn && (g.closedFor(e.team, time.Now()) || g.choicesAreFinal(e.team)) {
		g.fail("%s was withdrawn after the deadline", e.id)
	}
	e.withdrawn = e.withdrawn || err == nil
	return e.id, err
}

// noteBar comes before an entry is marked as disqualified or banned.
func (g *game) noteBar(e *modelEntry) {
	if e.disqualified || e.team.banned && !e.withdrawn {
		return
	}
	e.since, e.scoredIn = time.Now(), -1
	if g.text(fmt.Sprintf(`SELECT full_score > 0 AND g.amendment = r.amendment FROM gradings g JOIN rounds r ON r.name = g.round
		WHERE current AND NOT r.final AND submission = '%s'`, e.id)) == "true" {
		e.scoredIn = g.epoch
	}
}

func (g *game) mark(e *modelEntry, disqualified bool, err error) (string, error) {
	if err == nil {
		g.noteBar(e)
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

func (g *game) closeAt() (string, error) {
	at := pick(g.random, nil, nil, moment(time.Hour), &g.entries[len(g.entries)-1].sent)
	return g.setDeadline(rounds.Deadline{At: at, Unrank: g.random.IntN(2) == 0})
}

func (g *game) setDeadline(d rounds.Deadline) (string, error) {
	_, err := rounds.SetDeadline(g.ctx, g.Store, admin, g.names[mainRound], d)
	if err != nil {
		return "", err
	}
	if d.Open || d.At != nil {
		g.closes = d.At
	} else if now := moment(0); !passed(g.closes, *now) {
		g.closes = now
	}
	g.deadlinesMoved(d.Unrank)
	return fmt.Sprint(g.closes), nil
}

func (g *game) deadlinesMoved(unrank bool) {
	late, inTime := g.applyDeadlines()
	if len(late) > 0 && !unrank {
		g.fail("that unranked %s unasked", late[0].id)
	}
	g.touch(func(e *modelEntry) bool { return slices.Contains(inTime, e) })
}

func (g *game) closeNominations(at *time.Time) (string, error) {
	err := rounds.Set(g.ctx, g.Store, admin, g.names[mainRound], func(s contest.Settings) (contest.Settings, error) {
		s.NominationsCloseAt = at
		return s, nil
	})
	if err == nil {
		g.nominationsClose = at
	}
	return fmt.Sprint(at), err
}

func (g *game) unsealRound(round int) (string, error) {
	err := rounds.Unseal(g.ctx, g.Store, noMessages, admin, g.names[round])
	if err == nil && !g.unsealed[round] {
		for _, team := range g.teams {
			if !g.closedFor(team, time.Now()) || g.places > 0 && !g.choicesAreFinal(team) {
				g.fail("%s can still submit or nominate", team.name)
			}
		}
		if g.model.unseal(round); round == finalRound {
			g.final = g.onBoard(finalRound)
		}
	}
	return g.names[round], err
}
