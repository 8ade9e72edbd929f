package store

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"graderd/internal/contest"
)

// Each statement of the .sql files follows a line "-- name: NAME", and has named arguments such as @round.
// Columns go into the struct fields of the same name. States are literals, since the planner matches only those to a partial index.
//
//go:embed *.sql
var sqlFiles embed.FS

type statement struct {
	sql    string // with numbered arguments
	params []any  // their names
	// byIndex is set by ":index" after the name, for a statement that reads the head of a queue. A queue fills faster than
	// its statistics follow. Told that it is short, the planner would read all of it, and keep that plan.
	byIndex bool
}

var statements = func() map[string]statement {
	all := map[string]statement{}
	files, _ := fs.Glob(sqlFiles, "*.sql") // the pattern is valid
	for _, file := range files {
		text, _ := sqlFiles.ReadFile(file) // it is embedded
		for _, block := range strings.Split(string(text), "-- name: ")[1:] {
			heading, sql, _ := strings.Cut(block, "\n")
			name, byIndex := strings.CutSuffix(heading, " :index")
			names := pgx.NamedArgs{}
			for _, param := range regexp.MustCompile(`@(\w+)`).FindAllStringSubmatch(sql, -1) {
				names[param[1]] = param[1]
			}
			sql, params, _ := names.RewriteQuery(context.Background(), nil, sql, nil) // only a strict one can fail
			all[name] = statement{sql, params, byIndex}
		}
	}
	return all
}()

// args are a statement's arguments by name.
type args map[string]any

// cleaned is an argument without the text that PostgreSQL refuses.
func cleaned(arg any) any {
	switch arg := arg.(type) {
	case string:
		return contest.CleanText(arg)
	case []string:
		texts := make([]string, len(arg))
		for i, text := range arg {
			texts[i] = contest.CleanText(text)
		}
		return texts
	}
	return arg
}

// nulEscapes passes over an escaped backslash, which starts no escape.
var nulEscapes = strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`)

// marshal does for JSON what cleaned does for text. Package json already mends broken UTF-8.
func marshal(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	return []byte(nulEscapes.Replace(string(data))), err
}

func cleanJSON(_ context.Context, conn *pgx.Conn) error {
	codec := &pgtype.JSONBCodec{Marshal: marshal, Unmarshal: json.Unmarshal}
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "jsonb", OID: pgtype.JSONBOID, Codec: codec})
	return nil
}

// A batch is statements that go to the server together.
type batch struct{ pgx.Batch }

func (b *batch) add(name string, a args) *pgx.QueuedQuery {
	s, known := statements[name]
	var values []any
	for _, param := range s.params {
		if arg, given := a[param.(string)]; given {
			values = append(values, cleaned(arg))
		}
	}
	if !known || len(values) != len(s.params) || len(values) != len(a) {
		panic("store has no statement " + name + " with these arguments")
	}
	if s.byIndex {
		b.add("PreferIndexes", nil)
		defer b.add("ResetPlanner", nil)
	}
	return b.Queue(s.sql, values...)
}

// A runner is Queries, or a type that embeds it.
type runner interface {
	send(ctx context.Context, name string, b *batch) error
}

func (q Queries) send(ctx context.Context, name string, b *batch) error {
	if err := q.db.SendBatch(ctx, &b.Batch).Close(); err != nil {
		return fmt.Errorf("query %s: %w", name, err)
	}
	return nil
}

// read passes a statement's rows to use.
func read(ctx context.Context, q runner, name string, a args, use func(pgx.Rows) error) error {
	var b batch
	b.add(name, a).Query(use)
	return q.send(ctx, name, &b)
}

// affected runs a statement and returns how many rows it changed.
func affected(ctx context.Context, q runner, name string, a args) (n int, err error) {
	err = read(ctx, q, name, a, func(rows pgx.Rows) error {
		rows.Close()
		n = int(rows.CommandTag().RowsAffected())
		return rows.Err()
	})
	return n, err
}

func exec(ctx context.Context, q runner, name string, a args) error {
	_, err := affected(ctx, q, name, a)
	return err
}

func collect[T any](ctx context.Context, q runner, name string, a args, scan pgx.RowToFunc[T]) (all []T, err error) {
	err = read(ctx, q, name, a, func(rows pgx.Rows) error {
		all, err = pgx.CollectRows(rows, scan)
		return err
	})
	return all, err
}

// into is list for a statement of a batch.
func into[T any](all *[]T) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*all, err = pgx.CollectRows(rows, pgx.RowToStructByNameLax[T])
		return err
	}
}

// list reads rows into structs.
func list[T any](ctx context.Context, q runner, name string, a args) ([]T, error) {
	return collect(ctx, q, name, a, pgx.RowToStructByNameLax[T])
}

// values reads rows of one column.
func values[T any](ctx context.Context, q runner, name string, a args) ([]T, error) {
	return collect(ctx, q, name, a, pgx.RowTo[T])
}

// one is list for a single row.
func one[T any](ctx context.Context, q runner, name string, a args) (T, error) {
	return first(list[T](ctx, q, name, a))
}

// value reads one row of one column.
func value[T any](ctx context.Context, q runner, name string, a args) (T, error) {
	return first(values[T](ctx, q, name, a))
}

func first[T any](rows []T, err error) (row T, _ error) {
	switch {
	case err != nil:
		return row, err
	case len(rows) == 0:
		return row, pgx.ErrNoRows
	}
	return rows[0], nil
}

// ifNone replaces the error of a row that is missing.
func ifNone(err, instead error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return instead
	}
	return err
}
