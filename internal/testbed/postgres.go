package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"graderd/internal/embedded"
)

// blankDatabase is the folder of a private PostgreSQL that has only just been made. Copying it is quicker than initdb.
var blankDatabase = sync.OnceValues(func() (string, error) {
	server, err := embedded.StartPostgres(context.Background(), Shared("blank"), Shared("blank-run"), zap.NewNop())
	if err == nil {
		server.Stop()
	}
	return Shared("blank/postgres"), err
})

// seedDatabase gives a state folder a blank database, unless it has one.
func seedDatabase(t testing.TB, stateDir string) {
	if _, err := os.Stat(filepath.Join(stateDir, "postgres")); err != nil {
		blank, err := blankDatabase()
		Must(t, errors.Join(err, os.MkdirAll(stateDir, 0o755)))
		Succeed(t, exec.Command("cp", "--archive", blank, stateDir))
	}
}

var sharedPostgres = sync.OnceValues(func() (*embedded.Postgres, error) {
	ctx := context.Background()
	server, err := embedded.StartPostgres(ctx, Shared("state"), Shared("run"), zap.NewNop())
	if err != nil {
		return nil, err
	}
	onExit(func() error { server.Stop(); return nil })
	conn, err := pgx.Connect(ctx, server.URL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	// No test cuts this server's power.
	_, err = conn.Exec(ctx, "ALTER SYSTEM SET fsync = off")
	_, reloadErr := conn.Exec(ctx, "SELECT pg_reload_conf()")
	return server, errors.Join(err, reloadErr)
})

// DurableDatabase is Database on a server of its own, which syncs its writes as a real one does.
func DurableDatabase(t testing.TB) string {
	t.Helper()
	state := Dir(t)
	seedDatabase(t, state)
	Must(t, os.WriteFile(filepath.Join(state, "postgres", "postgresql.auto.conf"), []byte("max_connections = 300\n"), 0o600))
	server, err := embedded.StartPostgres(t.Context(), state, Dir(t), zap.NewNop())
	Must(t, err)
	t.Cleanup(server.Stop)
	return server.URL
}

// Database returns the URL of a new, empty database.
func Database(t testing.TB) string {
	t.Helper()
	postgres, err := sharedPostgres()
	Must(t, err)
	name := "test_" + strings.ToLower(rand.Text())
	conn, err := pgx.Connect(t.Context(), postgres.URL)
	Must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "CREATE DATABASE "+name)
	Must(t, err)
	return strings.Replace(postgres.URL, "@/postgres?", "@/"+name+"?", 1)
}
