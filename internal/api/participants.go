package api

import (
	"context"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/standing"
)

const participantsPage = "/admin/participants"

// Participant is part of a request about one. The name is in the body, since a path would end up in logs.
type Participant struct {
	Name string `json:"participant" cli:"arg" doc:"the participant's name"`
}

// A ParticipantRequest is an admin's act on a participant.
type ParticipantRequest struct {
	Participant
	Reason
}

// A BanRequest is one whose reason the participant is told.
type BanRequest struct {
	Participant
	ToldReason
}

type banned struct {
	Name string `json:"banned"`
}

var _ = declare(Spec{
	Route:   "POST /participants/ban",
	Summary: "Disqualify all of a participant's submissions, and refuse new ones",
	Command: "ban NAME",
	Example: `graderd ban team-x --why "it is a second account"`,
	Forms:   []Form{{"/admin/participants/ban", participantsPage}},
}, func(ctx context.Context, c *Caller, r BanRequest) (banned, error) {
	name, err := contest.PersonName(r.Name)
	if err != nil {
		return banned{}, err
	}
	return banned{name}, standing.Ban(ctx, c.Store, c.act(r.Why), name)
}).then(func(_ BanRequest, b banned) Outcome { return said("The participant %s is banned.", b.Name) })

type unbanned struct {
	Name string `json:"unbanned"`
}

var _ = declare(Spec{
	Route:   "POST /participants/unban",
	Summary: "Lift a ban, and bring back the scores that it took",
	Command: "unban NAME",
	Example: `graderd unban team-x --why "the appeal was upheld"`,
	Forms:   []Form{{"/admin/participants/unban", participantsPage}},
}, func(ctx context.Context, c *Caller, r ParticipantRequest) (unbanned, error) {
	name, err := contest.PersonName(r.Name)
	if err != nil {
		return unbanned{}, err
	}
	return unbanned{name}, standing.Unban(ctx, c.Store, c.act(r.Why), name)
}).then(func(_ ParticipantRequest, u unbanned) Outcome {
	return said("The participant %s is no longer banned.", u.Name)
})

type erased struct {
	Submissions int `json:"erased_submissions"`
}

var _ = declare(Spec{
	Route:   "POST /participants/erase",
	Summary: "Delete a participant's submissions, output, tokens and name. This cannot be undone",
	Command: "erase NAME",
	Example: `graderd erase team-x --why "at their request"`,
	Forms:   []Form{{"/admin/participants/erase", participantsPage}},
}, func(ctx context.Context, c *Caller, r ParticipantRequest) (erased, error) {
	name, err := contest.PersonName(r.Name)
	if err != nil {
		return erased{}, err
	}
	submissions, err := people.Erase(ctx, c.Store, c.act(r.Why), name)
	return erased{submissions}, err
}).then(func(r ParticipantRequest, _ erased) Outcome {
	return Outcome{Text: "The participant " + r.Name + " is erased.", Page: "/admin/audit"}
})

// ListBans lists who is banned.
var ListBans = declare(Spec{
	Route:   "GET /bans",
	Summary: "List who is banned",
}, func(ctx context.Context, c *Caller, page Page) (List[contest.Ban], error) {
	all, err := c.Store.Bans(ctx)
	return pageOf(page, all), err
})
