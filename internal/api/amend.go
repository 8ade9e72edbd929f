package api

import (
	"context"
	"net/http"

	"graderd/internal/contest"
	"graderd/internal/rounds"
	"graderd/internal/rulebook"
	"graderd/internal/runtimes"
)

// An AmendRequest describes an amendment.
type AmendRequest struct {
	RoundName
	Rules      string   `json:"rules,omitzero" cli:"-" doc:"a whole rulebook, as TOML"`
	Drop       []string `json:"drop,omitzero" doc:"the MLPS that no longer count: splits, ranges such as full:7-9, or numbers in the round"`
	Why        string   `json:"why" maxLength:"500" doc:"the REASON, which the round's page shows to everyone once it is applied"`
	ShownRules string   `form:"shown_rules" json:"-"` // the rulebook that was edited
	// Truth cannot be sent, since a dataset is on an admin's own host.
	Truth rounds.Bake `json:"-"`
}

// An Amending is the re-score of an amendment.
type Amending struct {
	contest.Rescore
	Amended contest.Round `json:"-"` // as it would be
}

// Amend starts an amendment.
var Amend = declare(Spec{
	Route:   "POST /rounds/{name}/amend",
	Status:  http.StatusCreated,
	Summary: "Start a re-score that changes a round's rules, drops MLPs or replaces their truth",
	Details: "Only `graderd round amend`, on one of the grader's hosts, can replace the truth.",
	Forms:   onManagePage("amend"),
}, func(ctx context.Context, c *Caller, r AmendRequest) (Amending, error) {
	rules, err := c.parseRules(ctx, r.Rules)
	if err != nil {
		return Amending{}, err
	}
	shown, err := c.parseRules(ctx, r.ShownRules)
	if err != nil {
		return Amending{}, err
	}
	rescore, amended, err := rounds.Amend(ctx, c.Store, c.act(r.Why), r.Round, rounds.Amendment{Rules: rules, Shown: shown, Drop: r.Drop, Truth: r.Truth})
	return Amending{rescore, amended}, err
}).then(func(_ AmendRequest, a Amending) Outcome { return started(a.Rescore) })

// parseRules gives nil for no text.
func (s *Service) parseRules(ctx context.Context, text string) (*contest.Rulebook, error) {
	if text == "" {
		return nil, nil
	}
	known, err := s.runtimes(ctx)
	if err != nil {
		return nil, err
	}
	rules, err := rulebook.Parse([]byte(text), runtimes.Versions(known))
	if err != nil {
		return nil, contest.Refuse("the rulebook: %w", err)
	}
	return &rules, nil
}
