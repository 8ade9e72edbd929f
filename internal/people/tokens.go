// Package people gives out and revokes tokens, and erases participants.
package people

import (
	"context"
	"crypto/rand"
	"fmt"

	"graderd/internal/contest"
	"graderd/store"
)

// CreateToken returns a new token's secret, which cannot be read again.
func CreateToken(ctx context.Context, s *store.Store, act store.Act, role contest.Role, name string) (id int64, secret string, err error) {
	if role != contest.RoleParticipant && role != contest.RolePipeline && role != contest.RoleAdmin {
		return 0, "", contest.Refuse("the role is %.100q; it must be %s, %s or %s", role, contest.RoleParticipant, contest.RolePipeline, contest.RoleAdmin)
	}
	// A participant's token must spell the name as their submissions do.
	if name, err = contest.PersonName(name); err != nil {
		return 0, "", err
	}
	var token contest.NewToken
	err = s.Change(ctx, "create a token", func(tx store.Tx) error {
		token, err = issue(ctx, tx, act, role, name)
		return err
	})
	return token.ID, token.Secret, err
}

func issue(ctx context.Context, tx store.Tx, act store.Act, role contest.Role, name string) (token contest.NewToken, err error) {
	token = contest.NewToken{Role: role, Name: name, Secret: "graderd_" + rand.Text()}
	if token.ID, err = tx.AddToken(ctx, role, name, token.Secret); err != nil {
		return token, err
	}
	return token, tx.Audit(ctx, act, "token create", fmt.Sprintf("%d: %s %s", token.ID, role, name))
}

// RevokeToken takes effect with the next request.
func RevokeToken(ctx context.Context, s *store.Store, act store.Act, id int64) error {
	return s.Change(ctx, fmt.Sprint("revoke token ", id), func(tx store.Tx) error { return revoke(ctx, tx, act, id) })
}

func revoke(ctx context.Context, tx store.Tx, act store.Act, id int64) error {
	name, err := tx.RevokeToken(ctx, id)
	if err != nil {
		return err
	}
	return tx.Audit(ctx, act, "token revoke", fmt.Sprintf("%d: %s", id, name))
}
