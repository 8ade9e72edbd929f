package contest

import "time"

// An AuditEntry is something that an admin did.
type AuditEntry struct {
	At      time.Time `json:"at"`
	Who     string    `json:"who"`
	Action  string    `json:"action"`
	Subject string    `json:"subject"`
	Detail  string    `json:"detail,omitempty"` // what it changed
	Why     string    `json:"why"`
}
