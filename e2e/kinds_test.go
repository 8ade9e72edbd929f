package e2e

import (
	"fmt"
	"strings"
	"testing"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

const kindsOverlap = `SELECT EXISTS (SELECT FROM attempts a JOIN shards public ON public.id = a.shard, attempts b JOIN shards sealed ON sealed.id = b.shard
	WHERE sealed.sealed AND NOT public.sealed AND (a.started_at, a.ended_at) OVERLAPS (b.started_at, b.ended_at))`

// The daemon must not have run anything yet.
func theHostRunsPublicAndSealedMLPsInTurns(t *testing.T, d *testbed.Daemon, p *natsPipeline) {
	d.CreateRound("one", patientRules(), "--public=full:0", "--sealed=full:11")
	db := databaseOf(t, d.Site)
	for i := range 3 {
		p.submit(fmt.Sprint(i), fmt.Sprint("team-", i), "one", testbed.Entry(t, fmt.Sprintf("time.sleep(%d / 8)", i)))
	}
	for i := range 3 {
		p.graded(fmt.Sprint(i))
	}
	db.expect("false", kindsOverlap)
	db.expect("false", `SELECT h.sealed FROM attempts a JOIN shards h ON h.id = a.shard ORDER BY a.started_at LIMIT 1`)
}

func TestLocksCarryNothingEvenWhereKindsAreMixed(t *testing.T) {
	d := testbed.StartDaemon(t, "grading.mlps=mixed")
	d.CreateRound("one", patientRules(), "--public=full:0", "--sealed=full:1")
	// Each worker holds a shared lock, and learns of the other if it cannot have the file to itself.
	entry := testbed.Entry(t, "import fcntl", "file = open(os.__file__)", "fcntl.flock(file, fcntl.LOCK_SH)", "time.sleep(1.5)",
		"fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)", "print('alone')", "time.sleep(1)")
	var r report.Report
	d.JSON(&r, "submit", entry, "--round=one", "--participant=team-a", "--wait")
	databaseOf(t, d.Site).expect("true", kindsOverlap)
	if mlp := r.Results.MLPs[0]; strings.TrimSpace(mlp.Output) != "alone" {
		t.Errorf("the public worker saw its neighbour: %+v", mlp)
	}
}

func TestHostGivenToOneKindRunsNoOther(t *testing.T) {
	t.Parallel()
	services := startServices(t)
	open := services.site("open", "grading.mlps=public", "grading.cores=0").Start()
	open.CreateRound("one", testbed.Rules(), "--public=full:0", "--sealed=full:1")
	p, db := services.pipeline(), databaseOf(t, open.Site)
	p.submit("first", "team-a", "one", examplePath("zeros"))
	db.await("done", `SELECT state FROM shards WHERE NOT sealed`)
	expectText(t, open.Run("queue"), "no host that takes work runs sealed MLPs")

	services.site("closed", "grading.mlps=sealed", "grading.cores=1", "serving.enabled=false").Start()
	p.submit("second", "team-a", "one", examplePath("zeros"))
	p.graded("first")
	p.graded("second")
	db.expect("closed true,open false", `SELECT string_agg(DISTINCT a.host || ' ' || h.sealed, ',') FROM attempts a JOIN shards h ON h.id = a.shard`)
}
