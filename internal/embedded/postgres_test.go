package embedded_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"graderd/internal/embedded"
	"graderd/internal/testbed"
)

func TestPrivatePostgres(t *testing.T) {
	disk := testbed.NewDisk(t, 128<<20)
	core, logs := observer.New(zap.WarnLevel)
	server, err := embedded.StartPostgres(t.Context(), disk.Dir, testbed.Dir(t), zap.New(core))
	testbed.Must(t, err)
	t.Cleanup(server.Stop)
	db, err := pgxpool.New(t.Context(), server.URL)
	testbed.Must(t, err)
	t.Cleanup(db.Close)
	exec := func(sql string) error {
		_, err := db.Exec(t.Context(), sql)
		return err
	}

	t.Run("keeps its log small", func(t *testing.T) {
		const limit = 4 << 20
		testbed.Must(t, exec(`DO $$ BEGIN FOR i IN 1..1000 LOOP RAISE LOG '%', repeat('x', 10000); END LOOP; END $$`))
		testbed.Eventually(t, "the log is cut, and has its latest line", func() bool {
			// A line that comes during a cut is lost, so each look writes its own.
			testbed.Must(t, exec(`DO $$ BEGIN RAISE LOG 'the %', 'latest'; END $$`))
			now, _ := os.ReadFile(filepath.Join(disk.Dir, "postgres.log"))
			earlier, _ := os.ReadFile(filepath.Join(disk.Dir, "postgres.log.1"))
			cut := len(now) <= limit && len(earlier) <= limit && strings.Contains(string(earlier), "xxxx")
			return cut && strings.Contains(string(earlier)+string(now), "the latest")
		})
	})

	t.Run("comes back after a full disk has ended it", func(t *testing.T) {
		testbed.Must(t, exec(`CREATE TABLE kept AS SELECT 0 AS n`))
		committed := 0
		// The server panics when it has no room for the next file of its write-ahead log.
		for disk.Fill(); exec(`UPDATE kept SET n = n + 1`) == nil; _ = exec(`SELECT pg_switch_wal()`) {
			committed++
		}
		testbed.Eventually(t, "the server has ended twice", func() bool { return logs.FilterMessageSnippet("restarting").Len() >= 2 })
		disk.Free()
		var n int
		testbed.Eventually(t, "the server answers", func() bool { return db.QueryRow(t.Context(), `SELECT n FROM kept`).Scan(&n) == nil })
		if committed == 0 || n != committed {
			t.Errorf("%d changes were committed, and %d are there", committed, n)
		}
		testbed.Must(t, exec(`INSERT INTO kept SELECT generate_series(1, 10000)`))
	})
}
