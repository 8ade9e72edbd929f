package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"graderd/internal/contest"
)

// A querier is the pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// query is the way in for all text, which it rids of what PostgreSQL refuses. The rows carry any error.
func query(ctx context.Context, q querier, sql string, args ...any) pgx.Rows {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = contest.CleanText(arg)
		case []string:
			texts := slices.Clone(arg)
			for j, text := range texts {
				texts[j] = contest.CleanText(text)
			}
			args[i] = texts
		}
	}
	rows, _ := q.Query(ctx, sql, args...)
	return rows
}

// nulEscapes passes over an escaped backslash, which starts no escape.
var nulEscapes = strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`)

// cleanJSON does for jsonb what query does for text. Package json already mends broken UTF-8.
func cleanJSON(_ context.Context, conn *pgx.Conn) error {
	marshal := func(v any) ([]byte, error) {
		data, err := json.Marshal(v)
		return []byte(nulEscapes.Replace(string(data))), err
	}
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "jsonb", OID: pgtype.JSONBOID, Codec: &pgtype.JSONBCodec{Marshal: marshal, Unmarshal: json.Unmarshal}})
	return nil
}

// affected runs a statement and returns how many rows it changed.
func affected(ctx context.Context, q querier, sql string, args ...any) (int, error) {
	rows := query(ctx, q, sql, args...)
	rows.Close()
	return int(rows.CommandTag().RowsAffected()), rows.Err()
}

func exec(ctx context.Context, q querier, sql string, args ...any) error {
	_, err := affected(ctx, q, sql, args...)
	return err
}

// list reads rows into structs, by the order of their fields.
func list[T any](ctx context.Context, q querier, sql string, args ...any) ([]T, error) {
	return pgx.CollectRows(query(ctx, q, sql, args...), pgx.RowToStructByPos[T])
}

// one is list for a single row.
func one[T any](ctx context.Context, q querier, sql string, args ...any) (T, error) {
	return pgx.CollectOneRow(query(ctx, q, sql, args...), pgx.RowToStructByPos[T])
}

// values reads rows of one column.
func values[T any](ctx context.Context, q querier, sql string, args ...any) ([]T, error) {
	return pgx.CollectRows(query(ctx, q, sql, args...), pgx.RowTo[T])
}

// value reads one row of one column.
func value[T any](ctx context.Context, q querier, sql string, args ...any) (T, error) {
	return pgx.CollectOneRow(query(ctx, q, sql, args...), pgx.RowTo[T])
}

// found turns the absence of a row into a refusal.
func found(err error, format string, args ...any) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return contest.RefuseAs(contest.ErrNotFound, format, args...)
	}
	return err
}
