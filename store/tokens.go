package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

const selectTokens = `SELECT id, role, name, created_at, revoked FROM tokens `

// A secret is 128 random bits, so a fast hash is enough.
func hashSecret(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))
	return hash[:]
}

// CreateToken returns a new token's secret, which cannot be read again.
func (s *Store) CreateToken(ctx context.Context, act Act, role contest.Role, name string) (id int64, secret string, err error) {
	defer doing(&err, "create a token")
	if role != contest.RoleParticipant && role != contest.RolePipeline && role != contest.RoleAdmin {
		return 0, "", contest.Refuse("the role is %.100q; it must be %s, %s or %s", role, contest.RoleParticipant, contest.RolePipeline, contest.RoleAdmin)
	}
	// A participant's token must spell the name as their submissions do.
	if name, err = contest.PersonName(name); err != nil {
		return 0, "", err
	}
	secret = "graderd_" + rand.Text()
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		id, err = value[int64](ctx, tx, `INSERT INTO tokens (sha256, role, name) VALUES ($1, $2, $3) RETURNING id`, hashSecret(secret), role, name)
		if err != nil {
			return err
		}
		return act.record(ctx, tx, "token create", fmt.Sprintf("%d: %s %s", id, role, name))
	})
	return id, secret, err
}

// Authenticate finds the token that has a secret, unless it is revoked.
func (s *Store) Authenticate(ctx context.Context, secret string) (_ contest.Token, err error) {
	defer doing(&err, "look a token up")
	token, err := one[contest.Token](ctx, s.pool, selectTokens+`WHERE sha256 = $1 AND NOT revoked`, hashSecret(secret))
	return token, found(err, "the token is unknown or revoked")
}

// A TokenIndex knows the tokens that were valid when it was made. A nil one knows none.
type TokenIndex struct{ byHash map[string]int64 }

// IndexTokens reads every valid token.
func (s *Store) IndexTokens(ctx context.Context) (_ *TokenIndex, err error) {
	defer doing(&err, "read the valid tokens")
	byHash, err := value[map[string]int64](ctx, s.pool, `SELECT coalesce(jsonb_object_agg(encode(sha256, 'hex'), id), '{}') FROM tokens WHERE NOT revoked`)
	return &TokenIndex{byHash}, err
}

// Find returns the id of the token that has a secret, or 0.
func (x *TokenIndex) Find(secret string) int64 {
	if x == nil {
		return 0
	}
	return x.byHash[hex.EncodeToString(hashSecret(secret))]
}

// Names lists everyone who has had a token or made a submission.
func (s *Store) Names(ctx context.Context) (_ []string, err error) {
	defer doing(&err, "list the names")
	return values[string](ctx, s.pool, `SELECT name FROM tokens UNION SELECT participant FROM submissions ORDER BY 1`)
}

// Tokens lists all tokens.
func (s *Store) Tokens(ctx context.Context) (_ []contest.Token, err error) {
	defer doing(&err, "list the tokens")
	return list[contest.Token](ctx, s.pool, selectTokens+`ORDER BY id`)
}

// RevokeToken takes effect with the next request.
func (s *Store) RevokeToken(ctx context.Context, act Act, id int64) (err error) {
	defer doing(&err, "revoke token %d", id)
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		name, err := value[string](ctx, tx, `UPDATE tokens SET revoked = true WHERE id = $1 RETURNING name`, id)
		if err != nil {
			return found(err, "there is no token %d", id)
		}
		return act.record(ctx, tx, "token revoke", fmt.Sprintf("%d: %s", id, name))
	})
}
