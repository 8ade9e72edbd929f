package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// An Act says which admin does something, and why.
type Act struct{ Who, Why string }

// An AuditEntry is something that an admin did.
type AuditEntry struct {
	At      time.Time `json:"at"`
	Who     string    `json:"who"`
	Action  string    `json:"action"`
	Subject string    `json:"subject"`
	Why     string    `json:"why"`
}

// record goes in the action's own transaction, so that neither happens without the other.
func (a Act) record(ctx context.Context, tx pgx.Tx, action string, subject any) error {
	return exec(ctx, tx, `INSERT INTO audit (who, action, subject, why) VALUES ($1, $2, $3, $4)`, a.Who, action, fmt.Sprint(subject), a.Why)
}

// Audit lists what admins did, latest first.
func (s *Store) Audit(ctx context.Context, page Page) (_ []AuditEntry, err error) {
	defer doing(&err, "read the audit log")
	return list[AuditEntry](ctx, s.pool,
		`SELECT at, who, action, subject, why FROM audit ORDER BY id DESC OFFSET $1 LIMIT $2`, page.Offset, page.Limit)
}

// Note audits an action that changes nothing in the database.
func (s *Store) Note(ctx context.Context, act Act, action, subject string) (err error) {
	defer doing(&err, "write the audit log")
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return act.record(ctx, tx, action, subject) })
}
