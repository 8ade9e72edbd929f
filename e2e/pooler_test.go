package e2e

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"graderd/internal/testbed"
)

func TestAHostMigratesGradesAndDrainsThroughPgBouncer(t *testing.T) {
	t.Parallel()
	database, nats := testbed.Database(t), "nats.url="+testbed.StartNATS(t, 1, "").URL("graderd")
	pooled := testbed.Pool(t, database)
	worker := testbed.StartDaemon(t, "name=worker", "postgres.url="+pooled, nats, "serving.enabled=false")
	front := testbed.StartDaemon(t, "name=front", "postgres.url="+database, nats, "grading.enabled=false")
	front.CreateRound("one", patientRules(), "--public=full:0", "--sealed=full:1")
	front.Run("submit", examplePath("zeros"), "--round=one", "--participant=team-a", "--wait")
	worker.Run("hosts", "drain", "--this", "--wait")
	databaseOf(t, front.Site).expect("graded 0", `SELECT state || ' ' || (SELECT count(*) FROM pg_locks l JOIN pg_stat_activity a USING (pid)
		WHERE locktype = 'advisory' AND a.state = 'idle' AND datname = current_database()) FROM gradings`)

	conn, err := pgx.Connect(t.Context(), pooled)
	testbed.Must(t, err)
	defer conn.Close(t.Context())
	var settings string
	testbed.Must(t, conn.QueryRow(t.Context(), `SELECT current_setting('idle_in_transaction_session_timeout') || ' ' || current_setting('jit')`).Scan(&settings))
	if settings != "15s off" {
		t.Errorf("a pooled connection has the settings %q", settings)
	}
}
