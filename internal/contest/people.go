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

// A Ban keeps a participant from submitting, and all their submissions off the leaderboards.
type Ban struct {
	Participant string    `json:"participant"`
	Why         string    `json:"why"`
	At          time.Time `json:"at"`
}
