package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"graderd/internal/contest"
)

// A secret is 128 random bits, so a fast hash is enough.
func hashSecret(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))
	return hash[:]
}

// AddToken stores only a hash of its secret.
func (t Tx) AddToken(ctx context.Context, role contest.Role, name, secret string) (id int64, err error) {
	if role != contest.RoleParticipant {
		return value[int64](ctx, t, "AddToken", args{"sha256": hashSecret(secret), "role": role, "name": name})
	}
	if name, err = t.CurrentName(ctx, name); err != nil {
		return 0, err
	}
	if err := exec(ctx, t, "AddParticipant", args{"name": name}); err != nil {
		return 0, err
	}
	return value[int64](ctx, t, "AddParticipantToken", args{"sha256": hashSecret(secret), "name": name})
}

// RevokeToken returns its name.
func (t Tx) RevokeToken(ctx context.Context, id int64) (string, error) {
	name, err := value[string](ctx, t, "RevokeToken", args{"id": id})
	return name, ifNone(err, contest.NoToken(id))
}

// Authenticate finds the token that has a secret, unless it is revoked.
func (s *Store) Authenticate(ctx context.Context, secret string) (contest.Token, error) {
	token, err := one[contest.Token](ctx, s, "Authenticate", args{"sha256": hashSecret(secret)})
	return token, ifNone(err, contest.ErrUnknownToken)
}

// Tokens lists all tokens.
func (q Queries) Tokens(ctx context.Context) ([]contest.Token, error) {
	return list[contest.Token](ctx, q, "Tokens", nil)
}

// A TokenIndex knows the tokens that were valid when it was made. A nil one knows none.
type TokenIndex struct{ byHash map[string]int64 }

// IndexTokens reads every valid token.
func (s *Store) IndexTokens(ctx context.Context) (*TokenIndex, error) {
	byHash, err := value[map[string]int64](ctx, s, "IndexTokens", nil)
	return &TokenIndex{byHash}, err
}

// Find returns the id of the token that has a secret, or 0.
func (x *TokenIndex) Find(secret string) int64 {
	if x == nil {
		return 0
	}
	return x.byHash[hex.EncodeToString(hashSecret(secret))]
}

// A Grant lets whoever has its key make one submission in a token's name. Only a hash of the key is stored.
type Grant struct {
	contest.Token
	Round      string
	Submission int64
}

// CreateGrant returns the key of a grant that lasts for a while.
func (s *Store) CreateGrant(ctx context.Context, g Grant, life time.Duration) (key string, err error) {
	key = rand.Text()
	return key, exec(ctx, s, "CreateGrant", args{"sha256": hashSecret(key), "token": g.ID, "round": g.Round, "submission": g.Submission, "life": life})
}

// Grant finds the one that has a key, unless it has expired or its token is revoked.
func (s *Store) Grant(ctx context.Context, key string) (Grant, error) {
	g, err := one[Grant](ctx, s, "Grant", args{"sha256": hashSecret(key)})
	return g, ifNone(err, contest.ErrUnknownGrant)
}
