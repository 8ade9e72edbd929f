package contest

import "time"

// A Role is what a token may do.
type Role string

// The roles.
const (
	RoleParticipant Role = "participant"
	RolePipeline    Role = "pipeline"
	RoleAdmin       Role = "admin"
)

// A Token lets someone use the API and the pages. Only a hash of its secret is stored.
type Token struct {
	ID        int64     `json:"id"`
	Role      Role      `json:"role"`
	Name      string    `json:"name"` // a participant's is the name that they submit under
	CreatedAt time.Time `json:"created_at"`
	Revoked   bool      `json:"revoked"`
}

// A NewToken still has its secret, which cannot be read again.
type NewToken struct {
	ID     int64  `json:"id"`
	Role   Role   `json:"role"`
	Name   string `json:"name"`
	Secret string `json:"token"`
}

// A Ban keeps a participant from submitting, and all their submissions off the leaderboards.
type Ban struct {
	Participant string    `json:"participant"`
	Why         string    `json:"why"`
	At          time.Time `json:"at"`
}

// A Participant is a team, or someone who takes part alone.
type Participant struct {
	Name        string   `json:"name"`
	Aliases     []string `json:"aliases" doc:"its names before a rename or a merge, which still act for it"`
	Prize       bool     `json:"prize" doc:"it is eligible for one"`
	Banned      bool     `json:"banned"`
	Submissions int      `json:"submissions" doc:"in all rounds, without trials"`
	Tokens      int      `json:"tokens" doc:"those that are not revoked"`
	Grants      []Grant  `json:"grants"`
	Warnings    []string `json:"warnings,omitempty" db:"-" doc:"of names that a reader could take for it"`
}
