package store

import (
	"testing"

	"graderd/internal/contest"
	"graderd/internal/refuse"
)

func TestEveryAdminActionIsAuditedOnceAndNoRefusedOne(t *testing.T) {
	b := newBed(t)
	b.addRound("main", 3, 2, 1)
	b.submit("small", "a-1", "b-1")
	b.park(b.claim())
	get(b.Retry(b.ctx, admin, ""))(t)
	wantError(t, errOf(b.Retry(b.ctx, admin, "")), refuse.ErrNotFound)
	must(t, b.Cancel(b.ctx, admin, "a-1"))
	applied := b.applied("main", 1)
	must(t, b.RevertRescore(b.ctx, admin, applied))
	wantError(t, b.ApplyRescore(b.ctx, admin, applied), refuse.ErrConflict)
	must(t, b.CancelRescore(b.ctx, admin, b.rescore("small", "small", Selection{})))
	must(t, b.Unseal(b.ctx, admin, "main"))
	token, _, err := b.CreateToken(b.ctx, admin, Participant, "team-a")
	must(t, err)
	must(t, b.RevokeToken(b.ctx, admin, token))

	entries := get(b.Audit(b.ctx, all))(t)
	wantLines(t, each(entries, func(e AuditEntry) string { return e.Action + " " + e.Subject }),
		"token revoke 1: team-a", "token create 1: participant team-a", "round unseal main",
		"rescore cancel 2", "rescore start 2: 1 submissions from small to small",
		"rescore revert 1", "rescore apply 1", "rescore start 1: 1 submissions from small to main",
		"cancel a-1", "retry all", "round create small", "round create main")
	for _, e := range entries {
		equal(t, Act{e.Who, e.Why}, admin)
	}
	equal(t, get(b.Audit(b.ctx, Page{1, 2}))(t), entries[1:3])
}

func TestTokenWorksUntilRevokedAndItsSecretIsNotStored(t *testing.T) {
	b := newBed(t)
	id, secret, err := b.CreateToken(b.ctx, admin, Participant, " e\u0301quipe ")
	must(t, err)
	_, other, err := b.CreateToken(b.ctx, admin, Admin, "admin")
	must(t, err)
	token := get(b.Authenticate(b.ctx, secret))(t)
	equal(t, token, Token{ID: id, Role: Participant, Name: "\u00e9quipe", CreatedAt: token.CreatedAt})
	equal(t, get(value[int](b.ctx, b.pool, `SELECT count(*) FROM tokens t, audit a
		WHERE strpos(concat(t, a, encode(t.sha256, 'escape')), $1) > 0`, secret))(t), 0)

	must(t, b.RevokeToken(b.ctx, admin, id))
	for _, wrong := range []string{secret, "", other + "x"} {
		wantError(t, errOf(b.Authenticate(b.ctx, wrong)), refuse.ErrNotFound)
	}
	equal(t, get(b.Authenticate(b.ctx, other))(t).Role, Admin)
	equal(t, each(get(b.Tokens(b.ctx))(t), func(token Token) bool { return token.Revoked }), []bool{true, false})
	wantError(t, b.RevokeToken(b.ctx, admin, 99), refuse.ErrNotFound)
	if _, _, err := b.CreateToken(b.ctx, admin, "root", "team-a"); !contest.IsRefusal(err) {
		t.Errorf("an unknown role: got %v", err)
	}
}
