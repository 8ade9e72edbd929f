package api

import (
	"context"
	"errors"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rounds"
)

// RoundName is part of a request about a round.
type RoundName struct {
	Round string `path:"name" json:"-" doc:"the round's name"`
}

func (c *Caller) mayKnow(round contest.Round) bool { return c.isAdmin() || !round.Secret() }

// findRound answers alike for a round that is missing and one that the caller may not know of.
func (c *Caller) findRound(ctx context.Context, name string) (contest.Round, error) {
	round, err := c.Store.Round(ctx, name)
	if errors.Is(err, contest.ErrNotFound) || err == nil && !c.mayKnow(round) {
		return contest.Round{}, contest.RefuseAs(contest.ErrNotFound, "there is no round %.100q", name)
	}
	if err != nil {
		return round, err
	}
	return c.ownRound(ctx, round)
}

// ownRound gives a participant the deadlines that hold for them.
func (c *Caller) ownRound(ctx context.Context, round contest.Round) (contest.Round, error) {
	if c.Token.Role != contest.RoleParticipant {
		return round, nil
	}
	return c.Store.RoundFor(ctx, round, c.Token.Name)
}

func roundView(round contest.Round, audience report.Audience) report.Round {
	view := report.NewRound(round)
	if audience == report.Admin {
		view.Definition = &round
	}
	return view
}

// A RoundsRequest asks for the rounds.
type RoundsRequest struct {
	Viewer
	Page
}

// ListRounds lists the rounds.
var ListRounds = declare(Spec{
	Route:   "GET /rounds",
	Access:  Anyone,
	Summary: "List the rounds, oldest first",
	Details: "Only an admin's token finds a hidden round, or a final that is still sealed.",
}, func(ctx context.Context, c *Caller, r RoundsRequest) (List[report.Round], error) {
	audience, err := c.audience(r.Viewer)
	if err != nil {
		return List[report.Round]{}, err
	}
	all, err := c.Store.Rounds(ctx)
	var views []report.Round
	for _, round := range all {
		if round, err = c.ownRound(ctx, round); err != nil {
			break
		}
		if c.mayKnow(round) {
			views = append(views, roundView(round, audience))
		}
	}
	return pageOf(r.Page, views), err
})

// A RoundRequest asks for one round.
type RoundRequest struct {
	RoundName
	Viewer
}

// GetRound shows a round with its amendments.
var GetRound = declare(Spec{
	Route:   "GET /rounds/{name}",
	Access:  Anyone,
	Summary: "Show a round's suite and rulebook",
}, func(ctx context.Context, c *Caller, r RoundRequest) (report.Round, error) {
	audience, err := c.audience(r.Viewer)
	if err != nil {
		return report.Round{}, err
	}
	return c.showRound(ctx, r.Round, audience)
})

func (c *Caller) showRound(ctx context.Context, name string, audience report.Audience) (report.Round, error) {
	round, err := c.findRound(ctx, name)
	if err != nil {
		return report.Round{}, err
	}
	amendments, err := c.Store.Amendments(ctx, name)
	if err != nil {
		return report.Round{}, err
	}
	view := roundView(round, audience)
	view.Amendments = report.Amendments(amendments)
	if audience == report.Admin {
		view.Warnings, err = rounds.Warnings(ctx, c.Store.Queries, name)
	}
	return view, err
}

// changedRound is the round as it is after a change, with what the admin should be told of that among its warnings.
func (c *Caller) changedRound(ctx context.Context, name string, notes []string) (report.Round, error) {
	round, err := c.showRound(ctx, name, report.Admin)
	notes = slices.DeleteFunc(notes, func(note string) bool { return slices.Contains(round.Warnings, note) })
	round.Warnings = append(notes, round.Warnings...)
	return round, err
}

// CheckRound lists a round's problems.
var CheckRound = declare(Spec{
	Route:   "GET /rounds/{name}/check",
	Summary: "List what stands between a round and sound results",
	Details: "Filling a final, unsealing and publishing refuse by the same list.",
}, func(ctx context.Context, c *Caller, r RoundName) (rounds.Report, error) {
	return rounds.Check(ctx, c.Store, c.Inbox, r.Round)
})

// onManagePage is the form of an operation on a round.
func onManagePage(action string) []Form {
	const page = "/admin/rounds/{name}"
	return []Form{{page + "/" + action, page}}
}
