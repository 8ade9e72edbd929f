package store

import (
	"context"
	"crypto/rand"
	"time"

	"graderd/internal/contest"
)

// A Grant lets whoever has its key make one submission in a token's name. Only a hash of the key is stored.
type Grant struct {
	contest.Token
	Round      string
	Submission int64
}

// CreateGrant returns the key of a grant that lasts for a while.
func (s *Store) CreateGrant(ctx context.Context, g Grant, life time.Duration) (key string, err error) {
	defer doing(&err, "grant an upload")
	key = rand.Text()
	return key, exec(ctx, s.pool, `WITH expired AS (DELETE FROM grants WHERE sha256 IN (SELECT sha256 FROM grants WHERE expires_at < now() FOR UPDATE SKIP LOCKED))
		INSERT INTO grants VALUES ($1, $2, $3, $4, now() + $5::interval)`, hashSecret(key), g.ID, g.Round, g.Submission, life)
}

// Grant finds the one that has a key, unless it has expired or its token is revoked.
func (s *Store) Grant(ctx context.Context, key string) (_ Grant, err error) {
	defer doing(&err, "look a grant up")
	g, err := one[Grant](ctx, s.pool, `SELECT t.id, t.role, t.name, t.created_at, t.revoked, g.round, g.submission FROM grants g JOIN tokens t ON t.id = g.token
		WHERE g.sha256 = $1 AND g.expires_at > now() AND NOT t.revoked`, hashSecret(key))
	return g, found(err, "the upload's key is wrong or too old")
}
