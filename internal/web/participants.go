package web

import (
	"slices"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
)

type participantsPage struct {
	api.List[contest.Participant]
	Bans   []contest.Ban
	Rounds []report.Round // in which a participant can be granted more
}

func (c *call) participantsPage() (p participantsPage, err error) {
	if p.List, err = ask(c, api.ListParticipants, api.Page{}); err != nil {
		return p, err
	}
	bans, err := api.ListBans.Call(c.ctx, c.caller(), everything)
	if err != nil {
		return p, err
	}
	rounds, err := c.allRounds()
	p.Bans, p.Rounds = bans.Items, slices.DeleteFunc(rounds, func(r report.Round) bool { return r.Final || r.Unsealed })
	return p, err
}
