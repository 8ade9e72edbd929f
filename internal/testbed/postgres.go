package testbed

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"graderd/internal/embedded"
)

var postgres *embedded.Postgres // set once a test has asked for it

var startPostgres = sync.OnceValue(func() (err error) {
	postgres, err = embedded.StartPostgres(context.Background(), sharedDir+"/state", sharedDir+"/run", zap.NewNop())
	return err
})

// Database returns the URL of a new, empty database.
func Database(t testing.TB) string {
	t.Helper()
	Must(t, startPostgres())
	name := "test_" + strings.ToLower(rand.Text())
	conn, err := pgx.Connect(t.Context(), postgres.URL)
	Must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "CREATE DATABASE "+name)
	Must(t, err)
	return strings.Replace(postgres.URL, "@/postgres?", "@/"+name+"?", 1)
}
