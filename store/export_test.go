package store

import "github.com/jackc/pgx/v5/pgxpool"

const (
	ChunkSize   = chunkSize
	MaxRefusals = maxRefusals
)

func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// NextChange is closed when the Store next hears of a change, or begins to listen.
func (s *Store) NextChange() <-chan struct{} { return s.changes.wait() }
