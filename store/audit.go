package store

import (
	"context"
	"fmt"

	"graderd/internal/contest"
)

// An Act says who does something, and why.
type Act struct {
	Who, Why string
	Detail   string // what it changes, with no participant's name, which erasing would have to find
}

// Changing adds what the act changes.
func (a Act) Changing(format string, values ...any) Act {
	a.Detail = fmt.Sprintf(format, values...)
	return a
}

// Audit records an act in the transaction that carries it out, so that neither happens without the other.
func (t Tx) Audit(ctx context.Context, act Act, action string, subject any) error {
	return exec(ctx, t, "AddAuditEntry", args{"who": act.Who, "action": action, "subject": fmt.Sprint(subject), "detail": act.Detail, "why": act.Why})
}

// An AuditFilter picks entries of the audit log. Every condition that is set must hold.
type AuditFilter struct {
	Who    string
	Action string // or its first words
	About  string // a word or a phrase in the subject, the detail or the reason
}

// Audit lists what admins did, latest first.
func (s *Store) Audit(ctx context.Context, f AuditFilter, page Page) ([]contest.AuditEntry, error) {
	return list[contest.AuditEntry](ctx, s, "Audit", args{"who": f.Who, "action": f.Action, "about": f.About, "offset": page.Offset, "limit": page.Limit})
}

// ForgetNominations deletes what the audit log has of one person's choices about a submission.
func (t Tx) ForgetNominations(ctx context.Context, who, submission string) error {
	return exec(ctx, t, "ForgetNominations", args{"who": who, "submission": submission})
}
