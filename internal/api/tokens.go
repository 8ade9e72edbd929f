package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/report"
)

const tokensPage = "/admin/tokens"

// A TokensRequest picks tokens.
type TokensRequest struct {
	Name string `query:"name" doc:"only those with this TEXT in their name"`
	Page
}

// ListTokens lists them without their secrets.
var ListTokens = declare(Spec{
	Route:   "GET /tokens",
	Summary: "List the tokens, without their secrets",
}, func(ctx context.Context, c *Caller, r TokensRequest) (List[contest.Token], error) {
	all, err := c.Store.Tokens(ctx)
	all = slices.DeleteFunc(all, func(t contest.Token) bool { return !strings.Contains(strings.ToLower(t.Name), strings.ToLower(r.Name)) })
	return pageOf(r.Page, all), err
})

// A TokenRequest asks for a new token.
type TokenRequest struct {
	Name string       `json:"name" cli:"arg" doc:"a participant's is the one that they submit under"`
	Role contest.Role `json:"role,omitzero" enum:"participant,pipeline,admin" doc:"the ROLE: participant (the default), pipeline or admin"`
	Reason
}

// A CreatedToken is shown this once.
type CreatedToken struct {
	contest.NewToken
	Warnings []string `json:"warnings,omitempty" doc:"of names that a reader could take for its name"`
}

// CreateToken issues one.
var CreateToken = declare(Spec{
	Route:   "POST /tokens",
	Status:  http.StatusCreated,
	Summary: "Issue a token, which is shown only this once. A participant's name is the one that they submit under",
	Forms:   []Form{{tokensPage + "/create", tokensPage}},
}, func(ctx context.Context, c *Caller, r TokenRequest) (t CreatedToken, err error) {
	t.Role = cmp.Or(r.Role, contest.RoleParticipant)
	t.Name, err = contest.PersonName(r.Name)
	if err == nil && t.Role == contest.RoleParticipant {
		t.Name, err = c.Store.CurrentName(ctx, t.Name)
	}
	if err != nil {
		return t, err
	}
	// Nothing may fail once the secret exists.
	if t.Warnings, err = people.Lookalikes(ctx, c.Store, t.Name); err != nil {
		return t, err
	}
	t.ID, t.Secret, err = people.CreateToken(ctx, c.Store, c.act(r.Why), t.Role, t.Name)
	return t, err
}).then(func(_ TokenRequest, t CreatedToken) Outcome {
	text := fmt.Sprintf("Token %d is for the %s %s. It is shown only this once.", t.ID, t.Role, t.Name)
	return Outcome{Text: text, Warnings: t.Warnings, Secrets: report.NewTokens{t.NewToken}}
})

// A RevokeRequest ends a token.
type RevokeRequest struct {
	ID int64 `json:"id" cli:"arg" minimum:"1" doc:"the token's number"`
	Reason
}

type revoked struct {
	ID int64 `json:"revoked"`
}

var _ = declare(Spec{
	Route:   "POST /tokens/revoke",
	Summary: "Revoke a token, with effect from its next request",
	Command: "token revoke ID",
	Example: `graderd token revoke 3 --why "it was posted in a forum"`,
	Forms:   []Form{{tokensPage + "/revoke", tokensPage}},
}, func(ctx context.Context, c *Caller, r RevokeRequest) (revoked, error) {
	return revoked{r.ID}, people.RevokeToken(ctx, c.Store, c.act(r.Why), r.ID)
}).then(func(r RevokeRequest, _ revoked) Outcome { return said("Token %d is revoked.", r.ID) })

// A RosterRequest brings a list of participants.
type RosterRequest struct {
	Replace bool   `query:"replace" doc:"issue a token to everyone on the roster, and revoke those that they have"`
	Why     string `query:"why" required:"true" maxLength:"500" doc:"the REASON, for the audit log"`
	CSV     io.Reader
}

func (r *RosterRequest) upload() *File {
	return &File{&r.CSV, "roster", "text/csv", people.MaxRosterBytes, "A CSV file with a column team, participant or name."}
}

// An IssuedRoster has the tokens that are new.
type IssuedRoster struct {
	people.Issued
	Ignored  []string `json:"ignored_columns,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// IssueRoster issues many tokens at once.
var IssueRoster = declare(Spec{
	Route:   "POST /tokens/roster",
	Summary: "Issue a token to each participant in a CSV file who has never had one",
	Details: "A file with a bad row changes nothing. Sending the same again issues nothing.",
	Forms:   []Form{{tokensPage + "/roster", tokensPage}},
}, func(ctx context.Context, c *Caller, r RosterRequest) (none IssuedRoster, err error) {
	data, err := io.ReadAll(io.LimitReader(r.CSV, people.MaxRosterBytes+1))
	if err != nil {
		return none, err
	}
	roster, err := people.ReadRoster(data)
	if err != nil {
		return none, err
	}
	warnings, err := people.Lookalikes(ctx, c.Store, roster.Names...)
	if err != nil {
		return none, err
	}
	issued, err := roster.Issue(ctx, c.Store, c.act(r.Why), r.Replace)
	for _, name := range issued.Revoked {
		warnings = append(warnings, fmt.Sprintf("%+q gets no token, since all of theirs were revoked. `graderd token create` issues another.", name))
	}
	return IssuedRoster{issued, roster.Ignored, warnings}, err
}).then(func(_ RosterRequest, r IssuedRoster) Outcome {
	text := fmt.Sprintf("Issued %s. Had one already: %d.", english.Plural(len(r.Tokens), "token", ""), len(r.Kept))
	if n := len(r.Tokens); n > 0 { // a sheet's footer would otherwise become a team unseen
		text += fmt.Sprintf(" The last new one is for %q.", r.Tokens[n-1].Name)
	}
	if len(r.Ignored) > 0 {
		text += fmt.Sprintf(" These columns are not used: %.300s.", strings.Join(r.Ignored, ", "))
	}
	return Outcome{Text: text, Warnings: r.Warnings, Secrets: r.Tokens}
})
