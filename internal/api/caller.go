package api

import (
	"context"
	"errors"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/store"
)

// A Service is what the operations work with.
type Service struct {
	Store   *store.Store
	Intake  intake.Intake
	Inbox   rounds.Inbox
	BuiltIn []contest.Runtime // the versions of flopscope that need not be added
	// PromisedWait is the setting serving.promised_wait_s.
	PromisedWait float64

	ranges    knownRanges
	forecasts shards.Forecaster
}

// A Caller is someone who asks a Service for something.
type Caller struct {
	*Service
	Token contest.Token // zero without a valid one
	// Arrived is when the request began. A submission counts as sent then, however long its upload takes.
	Arrived time.Time
	// Local is set for a command that has the database itself. It need give no reasons.
	Local bool
}

// ErrForbidden is the kind of refusal that a caller with another token might not get.
var ErrForbidden = errors.New("forbidden")

// ErrNotAdmin refuses what only admins may do.
var ErrNotAdmin = contest.RefuseAs(ErrForbidden, "this needs an admin's token")

func (c *Caller) isAdmin() bool { return c.Token.Role == contest.RoleAdmin }

func (c *Caller) act(why string) store.Act {
	return store.Act{Who: c.Token.Name, Why: strings.TrimSpace(why)}
}

func (c *Caller) sender() contest.Sender {
	switch c.Token.Role {
	case contest.RoleAdmin:
		return contest.FromAdmin
	case contest.RoleParticipant:
		return contest.FromParticipant
	}
	return contest.FromPipeline
}

func (c *Caller) owns(s contest.Submission) bool {
	return c.Token.Role != contest.RoleParticipant || s.Participant == c.Token.Name
}

// participant is whom a request is about, by their current name: the one it names, who for a participant's token must be its owner.
func (c *Caller) participant(ctx context.Context, named string) (name string, err error) {
	if named != "" {
		if named, err = contest.PersonName(named); err != nil {
			return "", err
		}
		name, err = c.Store.CurrentName(ctx, named)
	}
	switch {
	case err != nil || c.Token.Role != contest.RoleParticipant:
		return name, err
	case name != "" && name != c.Token.Name:
		return "", contest.RefuseAs(ErrForbidden, "this token is for %q, not %q", c.Token.Name, named)
	}
	return c.Token.Name, nil
}

// Viewer is part of a request whose answer has more for admins.
type Viewer struct {
	View string `query:"view" enum:"participant,admin" cli:"-" doc:"admin needs an admin's token, and adds sealed MLPs, audits and the gradings of unapplied re-scores"`
}

// ViewFor asks for the admins' view, or else the participant's.
func ViewFor(admin bool) Viewer {
	if admin {
		return Viewer{"admin"}
	}
	return Viewer{}
}

// audience is the participant's even for an admin, who must ask to see sealed results.
func (c *Caller) audience(v Viewer) (report.Audience, error) {
	switch {
	case v.View != "admin":
		return report.Participant, nil
	case !c.isAdmin():
		return 0, ErrNotAdmin
	}
	return report.Admin, nil
}
