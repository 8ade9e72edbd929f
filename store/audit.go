package store

import (
	"context"
	"fmt"

	"graderd/internal/contest"

	"github.com/jackc/pgx/v5"
)

// An Act says which admin does something, and why.
type Act struct{ Who, Why string }

// record goes in the action's own transaction, so that neither happens without the other.
func (a Act) record(ctx context.Context, tx pgx.Tx, action string, subject any) error {
	return exec(ctx, tx, `INSERT INTO audit (who, action, subject, why) VALUES ($1, $2, $3, $4)`, a.Who, action, fmt.Sprint(subject), a.Why)
}

// An AuditFilter picks entries of the audit log. Every condition that is set must hold.
type AuditFilter struct {
	Who    string
	Action string // or its first words
	About  string // a word or a phrase in the subject, the detail or the reason
}

// Audit lists what admins did, latest first.
func (s *Store) Audit(ctx context.Context, f AuditFilter, page Page) (_ []contest.AuditEntry, err error) {
	defer doing(&err, "read the audit log")
	return list[contest.AuditEntry](ctx, s.pool, `SELECT at, who, action, subject, '', why FROM audit
		WHERE $3 IN ('', who) AND starts_with(action, $4) AND strpos(lower(subject || ' ' || why), lower($5)) > 0 ORDER BY id DESC OFFSET $1 LIMIT $2`,
		page.Offset, page.Limit, f.Who, f.Action, f.About)
}

// Audit records an act in the transaction that carries it out.
func (t Tx) Audit(ctx context.Context, act Act, action string, subject any) error {
	return act.record(ctx, t.tx, action, subject)
}

// ForgetNominations deletes what the audit log has of one person's choices about a submission.
func (t Tx) ForgetNominations(ctx context.Context, who, submission string) error {
	return exec(ctx, t.db, `DELETE FROM audit WHERE action IN ('nominate', 'nominate remove') AND subject = $1 AND who = $2`, submission, who)
}
