package api

import (
	"context"
	"fmt"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/teams"
)

// ListParticipants lists the teams.
var ListParticipants = declare(Spec{
	Route:   "GET /participants",
	Summary: "List the participants by name, with their earlier names and their grants",
}, func(ctx context.Context, c *Caller, page Page) (List[contest.Participant], error) {
	all, err := c.Store.Participants(ctx, page.lookAhead())
	if err != nil {
		return List[contest.Participant]{}, err
	}
	names, err := people.KnownNames(ctx, c.Store)
	for i, p := range all {
		all[i].Warnings = names.Lookalikes(p.Name)
	}
	return listOf(page, all), err
})

// A changedTeam is a participant after an admin's act.
type changedTeam struct {
	contest.Participant
	Notes []string `json:"notes,omitempty" doc:"what the admin may not have expected"`
}

// onTeams does something with some names in their one spelling, and answers with the participant of the last.
func (c *Caller) onTeams(ctx context.Context, act func(names []string) (notes []string, err error), names ...string) (t changedTeam, err error) {
	for i := range names {
		if names[i], err = contest.PersonName(names[i]); err != nil {
			return t, err
		}
	}
	if t.Notes, err = act(names); err != nil {
		return t, err
	}
	t.Participant, err = c.Store.Participant(ctx, names[len(names)-1])
	return t, err
}

// A RenameRequest gives a participant another name.
type RenameRequest struct {
	Participant
	NewName string `json:"name" cli:"arg" doc:"the new name"`
	Reason
}

var _ = declare(Spec{
	Route:   "POST /participants/rename",
	Summary: "Give a participant another name. The old one goes on acting for them",
	Command: "participant rename OLD NEW",
	Example: `graderd participant rename team-a "The A Team" --why "at their request"`,
	Forms:   []Form{{participantsPage + "/rename", participantsPage}},
}, func(ctx context.Context, c *Caller, r RenameRequest) (changedTeam, error) {
	return c.onTeams(ctx, func(names []string) ([]string, error) {
		if err := teams.Rename(ctx, c.Store, c.act(r.Why), names[0], names[1]); err != nil {
			return nil, err
		}
		return people.Lookalikes(ctx, c.Store, names[1])
	}, r.Name, r.NewName)
}).then(func(r RenameRequest, t changedTeam) Outcome {
	return Outcome{Text: fmt.Sprintf("%s now goes by %s.", r.Name, t.Name), Warnings: t.Notes}
})

// A MergeRequest makes one participant part of another.
type MergeRequest struct {
	Participant
	Into string `json:"into" cli:"arg" doc:"the participant that stays"`
	Reason
}

var _ = declare(Spec{
	Route:   "POST /participants/merge",
	Summary: "Make two participants one team, with one quota, one place and one set of nominees. This cannot be undone",
	Command: "participant merge FROM INTO",
	Example: `graderd participant merge solo-1 team-a --why "they have joined up"`,
	Forms:   []Form{{participantsPage + "/merge", participantsPage}},
}, func(ctx context.Context, c *Caller, r MergeRequest) (changedTeam, error) {
	return c.onTeams(ctx, func(names []string) ([]string, error) {
		return teams.Merge(ctx, c.Store, c.act(r.Why), names[0], names[1])
	}, r.Name, r.Into)
}).then(func(r MergeRequest, t changedTeam) Outcome {
	return Outcome{Text: fmt.Sprintf("%s is part of %s. Its name and its tokens act for the team.", r.Name, t.Name), Warnings: t.Notes}
})

// A GrantRequest gives a participant more submissions or more time.
type GrantRequest struct {
	Participant
	Round       string     `json:"round" doc:"the ROUND"`
	Submissions *int       `json:"submissions,omitzero" doc:"allow N further submissions, for when a day's quota is used up; this replaces any that are left"`
	Until       *time.Time `json:"until,omitzero" doc:"let them submit and nominate until this TIME"`
	End         bool       `json:"end,omitzero" doc:"take back what is left of their grant"`
	Reason
}

var _ = declare(Spec{
	Route:   "POST /participants/grant",
	Summary: "Give one participant more submissions or more time in a round",
	Command: "participant grant NAME",
	Example: `graderd participant grant team-a --round phase2 --submissions 3 --until 2026-08-01T01:00:00Z --why "the grader was down"`,
	Forms:   []Form{{participantsPage + "/grant", participantsPage}},
}, func(ctx context.Context, c *Caller, r GrantRequest) (changedTeam, error) {
	return c.onTeams(ctx, func(names []string) ([]string, error) {
		notes, err := rounds.Grant{Participant: names[0], Round: r.Round, Submissions: r.Submissions, Until: r.Until, End: r.End}.Give(ctx, c.Store, c.act(r.Why))
		if err != nil {
			return nil, err
		}
		leaks, err := rounds.Warnings(ctx, c.Store.Queries, r.Round)
		return append(notes, leaks...), err
	}, r.Name)
}).then(func(r GrantRequest, t changedTeam) Outcome {
	if r.End {
		return Outcome{Text: fmt.Sprintf("The grant of %s in round %s has ended.", t.Name, r.Round), Warnings: t.Notes}
	}
	grants := slices.DeleteFunc(t.Grants, func(g contest.Grant) bool { return g.Round != r.Round })
	return Outcome{Text: fmt.Sprintf("%s has %s.", t.Name, report.Grants(grants)), Warnings: t.Notes}
})

// A PrizeRequest says whether a participant is eligible for one.
type PrizeRequest struct {
	Participant
	Prize *bool `json:"prize" nullable:"false" doc:"whether they are eligible for a prize; they keep their rank either way"`
	Reason
}

var _ = declare(Spec{
	Route:   "POST /participants/set",
	Summary: "Say whether a participant is eligible for a prize",
	Command: "participant set NAME",
	Example: `graderd participant set team-a --prize=false --why "a member works for the sponsor"`,
	Forms:   []Form{{participantsPage + "/set", participantsPage}},
}, func(ctx context.Context, c *Caller, r PrizeRequest) (changedTeam, error) {
	return c.onTeams(ctx, func(names []string) ([]string, error) {
		return nil, teams.SetPrize(ctx, c.Store, c.act(r.Why), names[0], *r.Prize)
	}, r.Name)
}).then(func(_ PrizeRequest, t changedTeam) Outcome {
	if t.Prize {
		return said("%s is eligible for a prize.", t.Name)
	}
	return said("%s keeps its rank, and is not eligible for a prize.", t.Name)
})
