//go:build long

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"graderd/internal/publish"
	"graderd/internal/report"
	"graderd/internal/testbed"
)

// The contest begins with no bucket, gets one in an upgrade, and ends on another machine.
func TestAContestOutlastsAnUpgradeAnOutageAndItsMachine(t *testing.T) {
	t.Parallel()
	s3, d := testbed.StartS3(t), testbed.StartDaemon(t, "grading.cores=1")
	d.CreateRound("past", patientRules(), "--public=full:0", "--sealed=full:1")
	d.CreateRound("live", patientRules(), "--public=full:2-9")
	d.Run("submit", examplePath("mean_propagation"), "--round=past", "--participant=team-a", "--wait")
	d.Run("round", "close", "past")
	d.Run("round", "unseal", "past")
	digest := publishedDigest(t, d.Site, "past")

	d = aDrainedUpgradeRunsNoShardTwice(t, d, s3)
	theDashboardsQueriesFindRealMetrics(t, d)
	anOutageOfTheBucketIsNoFault(t, d, s3)
	restored := aBackupComesBackOnAnEmptyMachine(t, d, s3)
	if got := publishedDigest(t, restored.Site, "past"); got != digest {
		t.Errorf("the digest was %s, and is now %s", digest, got)
	}
	aHostWithoutWeightsIsNotReady(t, restored)
}

func publishedDigest(t *testing.T, site *testbed.Site, round string) string {
	var v publish.Verification
	site.JSON(&v, "publish", round, "--output", filepath.Join(testbed.Dir(t), "results"))
	return v.Digest
}

func aDrainedUpgradeRunsNoShardTwice(t *testing.T, d *testbed.Daemon, s3 *testbed.S3) *testbed.Daemon {
	db := databaseOf(t, d.Site)
	// No shard ends until the drain has begun.
	release := holdAt(t, db, "results")
	d.Run("submit", testbed.Entry(t, "time.sleep(0.1)"), "--round=live", "--participant=team-b", "--id=upgraded")
	db.await("true", `SELECT EXISTS (SELECT FROM shards WHERE state = 'running')`)
	drain := d.Command("hosts", "drain", "--this", "--until-restart", "--wait")
	testbed.Must(t, drain.Start())
	db.await("true", `SELECT EXISTS (SELECT FROM drains) OR EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'advisory')`)
	release()
	testbed.Must(t, drain.Wait())
	db.expect("0", `SELECT count(*) FROM shards WHERE state = 'running'`)
	expectText(t, d.Run("hosts"), "drained")
	if out := d.Try("storage", "move"); out.Status != 2 || !strings.Contains(out.Stderr, "storage.url") {
		t.Errorf("moving to no bucket: %+v", out)
	}

	d.Stop(syscall.SIGTERM)
	d.Set(s3.Settings("contest")...)
	d = d.Start()
	expectText(t, d.Run("storage", "move"), "to s3://grader/contest")
	expectText(t, d.Run("report", "upgraded", "--wait"), "8 of 8 MLPs passed")
	expectText(t, d.Run("storage", "move"), "Moved 0 files")
	expectText(t, d.Run("storage"), "of which 0 B are archives", "The bucket s3://grader/contest holds")
	db.expect("0", `SELECT count(*) FROM attempts WHERE ending = 'handed_back'`)
	if weights := s3.List("contest/shared/"); len(weights) != 10 {
		t.Errorf("the bucket has the weights of %d MLPs", len(weights))
	}
	return d
}

func anOutageOfTheBucketIsNoFault(t *testing.T, d *testbed.Daemon, s3 *testbed.S3) {
	d.Run("hosts", "drain", d.Config.Name)
	d.Run("submit", examplePath("zeros"), "--round=live", "--participant=team-c", "--id=outage")
	expectText(t, d.Run("report", "outage"), "No host that takes work fits this round")
	s3.Stop()
	d.Run("hosts", "resume", d.Config.Name)
	d.AwaitLog("this host takes no work", "s3://grader/contest")
	awaitReadiness(t, d, http.StatusServiceUnavailable, "s3://grader/contest")
	if out := d.Try("submit", examplePath("monte_carlo"), "--round=live", "--participant=team-c", "--id=in-nats"); out.Status != 3 {
		t.Errorf("submitting in the outage: %+v", out)
	}
	s3.Start()
	expectText(t, d.Run("report", "outage", "--wait"), "8 of 8 MLPs passed")
	db := databaseOf(t, d.Site)
	db.await("graded", `SELECT state FROM gradings WHERE submission = 'in-nats'`)
	db.expect("0", `SELECT count(*) FROM attempts WHERE ending = 'fault' AND cause LIKE '%s3://%'`)
}

func aBackupComesBackOnAnEmptyMachine(t *testing.T, d *testbed.Daemon, s3 *testbed.S3) *testbed.Daemon {
	file := filepath.Join(testbed.Dir(t), "contest.backup")
	testbed.Must(t, os.RemoveAll(filepath.Join(d.Config.CacheDir, "files")))
	d.Run("submit", testbed.Entry(t, "time.sleep(0.1)", "return fnp.ones((mlp.depth, mlp.width)) * (mlp.seed % 7)"), "--round=live", "--participant=team-d", "--id=under-way")
	d.Run("backup", file)
	var before, after report.Report
	d.JSON(&before, "report", "under-way", "--wait")
	boards := d.Run("leaderboard", "past") + d.Run("leaderboard", "live", "--csv")
	if out := d.Try("restore", file); out.Status != 2 || !strings.Contains(out.Stderr, "another daemon uses") {
		t.Errorf("restoring under a daemon: %+v", out)
	}
	notes := testbed.File(t, "notes.txt", "mine")
	if out := d.Try("backup", notes); out.Status != 2 || readText(t, notes) != "mine" {
		t.Errorf("a backup over another file: %+v", out)
	}
	d.Stop(syscall.SIGTERM)

	site, whole := testbed.NewSite(t, "grading.cores=1"), readText(t, file)
	for what, content := range map[string]string{
		"cut short": whole[:len(whole)-1], "is no backup": "", "is damaged": whole[:len(whole)/2] + string([]byte{whole[len(whole)/2] ^ 1}) + whole[len(whole)/2+1:],
	} {
		out := site.Try("restore", testbed.File(t, "bad.backup", content))
		if _, err := os.Stat(site.Config.StateDir); out.Status != 2 || !strings.Contains(out.Stderr, what) || err == nil {
			t.Errorf("a file that %s: %+v, and for the state folder %v", what, out, err)
		}
	}
	elsewhere := startServices(t).site("elsewhere", s3.Settings("restored")...)
	elsewhere.Run("restore", file)
	expectText(t, elsewhere.Run("storage"), "of which 0 B are archives", "s3://grader/restored")
	elsewhere.Run("archive", "outage", "--output", filepath.Join(testbed.Dir(t), "entry.tar.gz"))
	if out := elsewhere.Try("restore", file); out.Status != 2 || !strings.Contains(out.Stderr, "not empty") {
		t.Errorf("restoring twice: %+v", out)
	}

	s3.Stop()
	site.Run("restore", file)
	restored := site.Start()
	restored.JSON(&after, "report", "under-way", "--wait")
	if got := restored.Run("leaderboard", "past") + restored.Run("leaderboard", "live", "--csv"); got != boards || outcomes(after) != outcomes(before) {
		t.Errorf("the boards were\n%s\nand are now\n%s", boards, got)
	}
	expectText(t, restored.Run("submit", examplePath("zeros"), "--round=live", "--participant=team-e", "--trial", "--wait"), "2 of 2")
	return restored
}

func aHostWithoutWeightsIsNotReady(t *testing.T, d *testbed.Daemon) {
	_, js := connectNATS(t, privateNATS(t, d.Site, "graderd"))
	files, err := js.ObjectStore(t.Context(), "graderd-files")
	testbed.Must(t, err)
	lose := func(round string) {
		sum := databaseOf(t, d.Site).text(`SELECT min(weights) FROM mlps WHERE round = $1`, round)
		testbed.Must(t, os.RemoveAll(filepath.Join(d.Config.CacheDir, "files", sum)))
		testbed.Must(t, files.Delete(t.Context(), sum))
	}
	file := filepath.Join(testbed.Dir(t), "backup")
	d.Run("backup", file)
	lose("past")
	lose("live")
	awaitReadiness(t, d, http.StatusServiceUnavailable, "it lacks weights of round live")
	if out := d.Try("backup", file); out.Status != 1 || !strings.Contains(out.Stderr, "lacks 2 files") || !strings.Contains(out.Stderr, file+".incomplete") {
		t.Errorf("a backup without them: %+v", out)
	}
	d.Run("restore", "--check", file)
	d.CreateRound("live", patientRules(), "--public=full:2-9")
	awaitReadiness(t, d, http.StatusOK, "ok")
}
