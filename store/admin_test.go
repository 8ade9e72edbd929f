package store_test

import (
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

func TestEveryAdminActionIsAuditedOnceAndNoRefusedOne(t *testing.T) {
	b := newBed(t)
	b.addRound("main", 3, 2, 1)
	b.submit("small", "a-1", "b-1")
	b.park(b.claim())
	get(shards.Retry(b.ctx, b.Store, admin, ""))(t)
	wantError(t, errOf(shards.Retry(b.ctx, b.Store, admin, "")), contest.ErrNotFound)
	must(t, standing.Cancel(b.ctx, b.Store, admin, "a-1"))
	applied := b.applied("main", 1)
	must(t, standing.Revert(b.ctx, b.Store, admin, applied))
	wantError(t, standing.Apply(b.ctx, b.Store, admin, applied, ""), contest.ErrConflict)
	must(t, standing.CancelRescore(b.ctx, b.Store, admin, b.rescore("small", "small", contest.Selection{})))
	must(t, b.close("main", new(noon.Add(12*time.Hour))))
	b.unseal("main")
	token, _, err := people.CreateToken(b.ctx, b.Store, admin, contest.RoleParticipant, "team-a")
	must(t, err)
	must(t, people.RevokeToken(b.ctx, b.Store, admin, token))

	entries := get(b.Audit(b.ctx, store.AuditFilter{}, all))(t)
	wantLines(t, each(entries, func(e contest.AuditEntry) string { return e.Action + " " + e.Subject }),
		"token revoke 1: team-a", "token create 1: participant team-a", "round unseal main", "round close main at 2026-03-02T00:00:00Z",
		"rescore cancel 2", "rescore start 2: 1 submission from small to small",
		"rescore revert 1", "rescore apply 1", "rescore start 1: 1 submission from small to main",
		"cancel a-1", "retry all", "round create small", "round create main")
	for _, e := range entries {
		equal(t, store.Act{Who: e.Who, Why: e.Why}, admin)
	}
	equal(t, get(b.Audit(b.ctx, store.AuditFilter{}, store.Page{Offset: 1, Limit: 2}))(t), entries[1:3])
}

func TestTokenWorksUntilRevokedAndItsSecretIsNotStored(t *testing.T) {
	b := newBed(t)
	id, secret, err := people.CreateToken(b.ctx, b.Store, admin, contest.RoleParticipant, " e\u0301quipe ")
	must(t, err)
	_, other, err := people.CreateToken(b.ctx, b.Store, admin, contest.RoleAdmin, "admin")
	must(t, err)
	token := get(b.Authenticate(b.ctx, secret))(t)
	equal(t, token, contest.Token{ID: id, Role: contest.RoleParticipant, Name: "\u00e9quipe", CreatedAt: token.CreatedAt})
	equal(t, get(value[int](b.ctx, b.Pool(), `SELECT count(*) FROM tokens t, audit a
		WHERE strpos(concat(t, a, encode(t.sha256, 'escape')), $1) > 0`, secret))(t), 0)

	must(t, people.RevokeToken(b.ctx, b.Store, admin, id))
	for _, wrong := range []string{secret, "", other + "x"} {
		wantError(t, errOf(b.Authenticate(b.ctx, wrong)), contest.ErrNotFound)
	}
	equal(t, get(b.Authenticate(b.ctx, other))(t).Role, contest.RoleAdmin)
	equal(t, each(get(b.Tokens(b.ctx))(t), func(token contest.Token) bool { return token.Revoked }), []bool{true, false})
	wantError(t, people.RevokeToken(b.ctx, b.Store, admin, 99), contest.ErrNotFound)
	if _, _, err := people.CreateToken(b.ctx, b.Store, admin, "root", "team-a"); !contest.IsRefusal(err) {
		t.Errorf("an unknown role: got %v", err)
	}
}
