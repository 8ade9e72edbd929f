package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/migrations"
)

// A Layout is what a backup must know of the database beside its rows.
type Layout struct {
	Schema    int64
	Tables    []string
	Sequences map[string]int64
}

// A Snapshot is the contest at one moment. No file that it names is deleted from the bucket while it lasts.
type Snapshot struct {
	Layout
	tx pgx.Tx
}

// Snapshot may last for hours, and holds no other work up.
func (s *Store) Snapshot(ctx context.Context, use func(Snapshot) error) (err error) {
	defer contest.Doing(&err, "read the contest")
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		var b batch
		b.add("ShareLock", args{"key": collectLock})
		b.add("AllowIdling", nil)
		if err := (Queries{tx}).send(ctx, "Snapshot", &b); err != nil {
			return err
		}
		layout, err := one[Layout](ctx, Queries{tx}, "Layout", nil)
		if err != nil {
			return err
		}
		return use(Snapshot{layout, tx})
	})
}

// CopyTable writes its rows in PostgreSQL's text format, which every later version reads.
func (s Snapshot) CopyTable(ctx context.Context, table string, w io.Writer) (err error) {
	defer contest.Doing(&err, "copy the table %s", table)
	_, err = s.tx.Conn().PgConn().CopyTo(ctx, w, "COPY "+pgx.Identifier{table}.Sanitize()+" TO STDOUT")
	return err
}

// Weights lists those of every round.
func (s Snapshot) Weights(ctx context.Context) ([]string, error) {
	return values[string](ctx, Queries{s.tx}, "Weights", nil)
}

// EachObject passes the archives and predictions of the bucket to use.
func (s Snapshot) EachObject(ctx context.Context, use func(Object) error) error {
	for last := (Object{}); ; {
		some, err := list[Object](ctx, Queries{s.tx}, "KeptObjects", args{"kind": last.Kind, "name": last.Name, "limit": 1000})
		if len(some) == 0 {
			return err
		}
		for _, last = range some {
			if err := use(last); err != nil {
				return err
			}
		}
	}
}

// KnowsSchema refuses that of a later graderd.
func KnowsSchema(version int64) error {
	known, _ := fs.Glob(migrations.Files, "*.sql") // the pattern is valid
	if version > int64(len(known)) {
		return contest.Refuse("the backup has schema version %d, but this graderd knows only up to %d; upgrade graderd", version, len(known))
	}
	return nil
}

// PrepareRestore gives a blank database the schema of a backup. It refuses one that holds a contest, or that a host is using.
func (s *Store) PrepareRestore(ctx context.Context, schema int64) error {
	if err := s.migrateTo(ctx, schema); err != nil {
		return err
	}
	return s.requireBlank(ctx, schema)
}

func (q Queries) requireBlank(ctx context.Context, schema int64) error {
	hosts, err := values[string](ctx, q, "LivingHosts", nil)
	if err != nil {
		return err
	}
	blank, err := value[bool](ctx, q, "IsBlank", nil)
	if err != nil {
		return err
	}
	layout, err := one[Layout](ctx, q, "Layout", nil)
	switch {
	case err != nil:
		return err
	case !blank || layout.Schema != schema:
		return contest.Refuse("the database is not empty; restore into a new state_dir, or with postgres.url into a new database")
	case len(hosts) > 0:
		return contest.Refuse("graderd runs on %s; stop it there first", strings.Join(hosts, ", "))
	}
	return nil
}

// A Restoration is the transaction that fills a blank database.
type Restoration struct {
	Tx
	store *Store
}

// Restore gets each table's rows from open, and then lets finish add the files. It changes nothing unless all of that works.
func (s *Store) Restore(ctx context.Context, from Layout, open func(table string) (io.ReadCloser, error), finish func(Restoration) error) error {
	return s.Change(ctx, "restore the database", func(tx Tx) error {
		if err := cmp.Or(exec(ctx, tx, "AllowIdling", nil), tx.requireBlank(ctx, from.Schema)); err != nil {
			return err
		}
		if err := tx.loadTables(ctx, open); err != nil {
			return err
		}
		var b batch
		for name, last := range from.Sequences {
			b.add("SetSequence", args{"name": name, "value": last})
		}
		b.add("EndLeases", nil)
		if err := tx.send(ctx, "Restore", &b); err != nil {
			return err
		}
		return finish(Restoration{tx, s})
	})
}

// loadTables works without the foreign keys, which form circles, and has them all checked at the end.
func (t Tx) loadTables(ctx context.Context, open func(table string) (io.ReadCloser, error)) error {
	layout, err := one[Layout](ctx, t, "Layout", nil)
	if err != nil {
		return err
	}
	keys, err := list[struct{ Drop, Add string }](ctx, t, "ForeignKeys", nil)
	if err != nil {
		return err
	}
	var before, after []string
	for _, key := range keys {
		before, after = append(before, key.Drop), append(after, key.Add)
	}
	for _, table := range layout.Tables {
		name := pgx.Identifier{table}.Sanitize()
		before, after = append(before, "TRUNCATE "+name), append(after, "ANALYZE "+name)
	}
	if _, err := t.tx.Exec(ctx, strings.Join(before, ";")); err != nil {
		return err
	}
	for _, table := range layout.Tables {
		rows, err := open(table)
		if err == nil {
			_, err = t.tx.Conn().PgConn().CopyFrom(ctx, rows, "COPY "+pgx.Identifier{table}.Sanitize()+" FROM STDIN")
			rows.Close()
		}
		if err != nil {
			return fmt.Errorf("load the table %s: %w", table, err)
		}
	}
	_, err = t.tx.Exec(ctx, strings.Join(after, ";"))
	return err
}

// AddObject stores a file that was in a bucket: in this Store's, or if it has none in the database.
func (r Restoration) AddObject(ctx context.Context, o Object, content io.Reader) error {
	if r.store.HasBucket() {
		u, err := r.store.Upload(ctx, o, content)
		if err != nil {
			return err
		}
		return r.Keep(ctx, u)
	}
	if o.Kind == ArchiveFiles {
		return r.addChunks(ctx, o.Name, content)
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return exec(ctx, r, "SetPredictionData", args{"name": o.Name, "final_layer": o.Kind == FinalLayerFiles, "data": data})
}
