package scripted

import (
	"fmt"
	"time"

	"graderd/internal/people"
	"graderd/internal/rounds"
	"graderd/internal/standing"
	"graderd/internal/teams"
)

func (g *game) touchTeam(team *modelTeam) {
	g.touch(func(e *modelEntry) bool { return e.team == team })
}

func (g *game) ban() (string, error) {
	team := g.anyTeam()
	err := standing.Ban(g.ctx, g.Store, admin, team.name)
	if err == nil {
		for _, e := range g.entries {
			if e.team == team {
				g.noteBar(e)
			}
		}
		team.banned = true
		g.touchTeam(team)
	}
	return team.name, err
}

func (g *game) unban() (string, error) {
	team := g.teams[prefer(g, senders, func(name string) bool { return g.teams[name].banned })]
	err := standing.Unban(g.ctx, g.Store, admin, team.name)
	if err == nil {
		team.banned = false
		g.touchTeam(team)
	}
	return team.name, err
}

func (g *game) erase() (string, error) {
	// Too many would leave too little to rank.
	if g.random.IntN(3) > 0 {
		return "", errNothing
	}
	team := g.anyTeam()
	if _, err := people.Erase(g.ctx, g.Store, admin, team.name); err != nil {
		return team.name, err
	}
	for _, e := range g.entries {
		e.erased = e.erased || e.team == team
	}
	for name := range g.teams {
		if g.teams[name] == team {
			g.teams[name] = &modelTeam{name: name}
		}
	}
	g.touchTeam(team)
	return team.name, nil
}

func (g *game) grant(team *modelTeam, until *time.Time) (string, error) {
	_, err := rounds.Grant{Participant: team.name, Round: g.names[mainRound], Until: until}.Give(g.ctx, g.Store, admin)
	if err == nil {
		team.until = until
		g.deadlinesMoved(false)
	}
	return fmt.Sprint(team.name, " ", until), err
}

func (g *game) rename() (string, error) {
	team, name := g.anyTeam(), fmt.Sprint("team", len(g.log))
	subject := team.name + " to " + name
	err := teams.Rename(g.ctx, g.Store, admin, team.name, name)
	if err == nil {
		team.name = name
	}
	return subject, err
}

func (g *game) mergeAny() (string, error) {
	from, into := g.anyTeam(), g.anyTeam()
	_, err := teams.Merge(g.ctx, g.Store, admin, from.name, into.name)
	if err == nil {
		g.merge(from, into, func() { g.deadlinesMoved(false) })
		g.touchTeam(into)
	}
	return from.name + " into " + into.name, err
}

func (g *game) setPrize() (string, error) {
	team := g.anyTeam()
	err := teams.SetPrize(g.ctx, g.Store, admin, team.name, team.ineligible)
	if err == nil {
		team.ineligible = !team.ineligible
	}
	return team.name, err
}
