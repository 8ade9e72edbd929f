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

// Audit records an act in the transaction that carries it out.
func (t Tx) Audit(ctx context.Context, act Act, action string, subject any) error {
	return act.record(ctx, t.tx, action, subject)
}

// ForgetNominations deletes what the audit log has of one person's choices about a submission.
func (t Tx) ForgetNominations(ctx context.Context, who, submission string) error {
	return exec(ctx, t.db, `DELETE FROM audit WHERE action IN ('nominate', 'nominate remove') AND subject = $1 AND who = $2`, submission, who)
}
