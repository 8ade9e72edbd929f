package testbed

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"graderd/internal/embedded"
)

// shared is the one PostgreSQL of a package's tests.
var shared struct {
	once   sync.Once
	dir    string
	server *embedded.Postgres
	err    error
}

// Main is the TestMain of a package that uses Database.
func Main(m *testing.M) {
	m.Run()
	if shared.server != nil {
		shared.server.Stop()
	}
	_ = os.RemoveAll(shared.dir)
}

// Database returns the URL of a new, empty database.
func Database(t testing.TB) string {
	t.Helper()
	shared.once.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("/tmp", "gt"); shared.err == nil {
			_ = os.Chmod(shared.dir, 0o755)
			shared.server, shared.err = embedded.StartPostgres(context.Background(), shared.dir+"/state", shared.dir+"/run", zap.NewNop())
		}
	})
	Must(t, shared.err)
	name := "test_" + strings.ToLower(rand.Text())
	conn, err := pgx.Connect(t.Context(), shared.server.URL)
	Must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "CREATE DATABASE "+name)
	Must(t, err)
	return strings.Replace(shared.server.URL, "@/postgres?", "@/"+name+"?", 1)
}
