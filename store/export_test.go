package store

import "github.com/jackc/pgx/v5/pgxpool"

// Statements gives the SQL of each by its name.
func Statements() map[string]string {
	all := map[string]string{}
	for name, s := range statements {
		all[name] = s.sql
	}
	return all
}

func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// NextChange is closed when the Store next hears of a change, or begins to listen.
func (s *Store) NextChange() <-chan struct{} { return s.changes.wait() }
