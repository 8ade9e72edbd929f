package store_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/testbed"
	"graderd/store"
)

// together runs n calls at once, and returns their errors.
func together(n int, fn func(i int) error) []error {
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { errs[i] = fn(i) })
	}
	group.Wait()
	return errs
}

func TestHostsMigrateAnEmptyDatabaseAtOnce(t *testing.T) {
	t.Parallel()
	url := testbed.Database(t)
	stores := []*store.Store{open(t, url), open(t, url), open(t, url), open(t, url)}
	must(t, errors.Join(together(len(stores), func(i int) error { return stores[i].Migrate(t.Context()) })...))
	versions := get(values[int](t.Context(), stores[0].Pool(), `SELECT version_id FROM goose_db_version WHERE version_id <= 1 ORDER BY 1`))(t)
	equal(t, versions, []int{0, 1})
}

func TestOlderProgramRefusesNewerSchema(t *testing.T) {
	b := newBed(t)
	must(t, b.Migrate(b.ctx))
	b.sql(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	wantRefusal(t, b.Migrate(b.ctx), "schema version 9999")
}

func TestBadURLIsRefusedWithoutItsPassword(t *testing.T) {
	_, err := store.Open("postgres://user:hunter2@host:port/db")
	wantRefusal(t, err, "postgres.url")
	equal(t, strings.Contains(err.Error(), "hunter2"), false)
}

func TestPingTellsWhetherTheDatabaseAnswers(t *testing.T) {
	must(t, open(t, testbed.Database(t)).Ping(t.Context()))
	if open(t, "host="+t.TempDir()).Ping(t.Context()) == nil {
		t.Error("an empty folder answered")
	}
}

// brokenAfter reads as so many zeros, and then fails.
type brokenAfter int64

func (n brokenAfter) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= int64(n) {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func TestInterruptedArchiveLeavesNothing(t *testing.T) {
	b := newBed(t)
	const chunk = 1 << 20
	cut := io.NewSectionReader(brokenAfter(chunk), 0, 2*chunk)
	wantError(t, b.intake(0).Accept(b.ctx, b.submission("main", "a-1"), cut, nil), io.ErrClosedPipe)
	equal(t, get(b.HasArchive(b.ctx, "hash"))(t), false)
}

func TestLatestImageOfARecipeWins(t *testing.T) {
	b := newBed(t)
	equal(t, get(b.Image(b.ctx, "recipe"))(t), "")
	must(t, errors.Join(b.SetImage(b.ctx, "recipe", "one"), b.SetImage(b.ctx, "recipe", "two")))
	equal(t, get(b.Image(b.ctx, "recipe"))(t), "two")
}

func TestWatchHearsOfChanges(t *testing.T) {
	b := newBed(t)
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	var group sync.WaitGroup
	defer group.Wait()
	defer cancel()
	listening := b.NextChange()
	group.Go(func() { b.Listen(ctx) })
	<-listening

	changes := []func(){
		func() { b.submit("main", "a-1") },
		func() {
			b.sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`)
		},
		func() { must(t, b.SetHost(ctx, contest.Host{Name: "new"}, term)) },
	}
	must(t, b.Watch(ctx, time.Hour, func() (bool, error) {
		if len(changes) == 0 {
			return true, nil
		}
		changes[0]()
		changes = changes[1:]
		return false, nil
	}))
	cancel()
	wantError(t, b.Watch(ctx, time.Hour, func() (bool, error) { return false, nil }), context.Canceled)
}

func TestWatchChecksEachPeriodWithoutListen(t *testing.T) {
	checks := 0
	must(t, new(store.Store).Watch(t.Context(), time.Millisecond, func() (bool, error) {
		checks++
		return checks == 3, nil
	}))
	equal(t, checks, 3)
}
