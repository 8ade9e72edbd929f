package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// A Publication is a folder of results that was written.
type Publication struct {
	Digest   string
	Content  string // a hash of all but what it Replaces
	Replaces string // a Digest, or empty
	Board    string // the version of the leaderboard, if that is known
}

// LastPublication is zero for a round that has none.
func (q Queries) LastPublication(ctx context.Context, round string) (_ Publication, err error) {
	defer doing(&err, "look for a publication of round %.100q", round)
	last, err := one[Publication](ctx, q.db, `SELECT digest, content, replaces, board FROM publications WHERE round = $1 ORDER BY id DESC LIMIT 1`, round)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return last, err
}

// AddPublication makes one the round's last.
func (t Tx) AddPublication(ctx context.Context, round string, p Publication) error {
	return exec(ctx, t.db, `INSERT INTO publications (round, digest, content, replaces, board) VALUES ($1, $2, $3, $4, $5)`,
		round, p.Digest, p.Content, p.Replaces, p.Board)
}
