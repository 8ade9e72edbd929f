package store

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"graderd/internal/contest"
)

const (
	insufficientPrivilege = "42501"
	noUsableSchema        = "3F000"
)

// explainRights names the mend if a migration failed because the user may not make or change tables.
// From PostgreSQL 15, only a database's owner may create in its schema public.
func explainRights(err error, config *pgx.ConnConfig) error {
	denied, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || denied.Code != insufficientPrivilege && denied.Code != noUsableSchema {
		return err
	}
	user := pgx.Identifier{config.User}.Sanitize()
	database := user
	if config.Database != "" {
		database = pgx.Identifier{config.Database}.Sanitize()
	}
	mend := fmt.Sprintf("`ALTER DATABASE %s OWNER TO %s`, or in that database `GRANT USAGE, CREATE ON SCHEMA public TO %[2]s`", database, user)
	return contest.Refuse("the PostgreSQL user %s may not make or change graderd's tables (%s). As a superuser, run %s. "+
		"Tables that are there already must belong to that user too", user, denied.Message, mend)
}
