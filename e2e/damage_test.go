//go:build long

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"graderd/internal/host"
	"graderd/internal/report"
	"graderd/internal/testbed"
)

func TestDamagedFilesAreFetchedAgainAndChangeNoScore(t *testing.T) {
	t.Parallel()
	services := startServices(t)
	front := services.site("front", "grading.enabled=false").Start()
	front.CreateRound("one", patientRules(), "--public=full:0-1")
	db := databaseOf(t, front.Site)
	db.await("1", `SELECT count(*) FROM images`)

	site := services.site("worker", "serving.enabled=false")
	testbed.Must(t, os.Remove(filepath.Join(site.Config.CacheDir, "images")))
	image := testbed.CopyImage(t, host.ImageOf(front.Config), string(host.ImageOf(site.Config)))
	testbed.Must(t, testbed.Damage(image.Archive()))
	worker := site.Start()
	worker.AwaitLog("fetching the runtime image")
	testbed.Must(t, image.Check())

	graded := func(args ...string) string {
		var r report.Report
		front.JSON(&r, args...)
		return outcomes(r)
	}
	submit := []string{"submit", examplePath("mean_propagation"), "--round=one", "--participant=team-a", "--wait"}
	want := graded(submit...)
	weights := db.text(`SELECT weights FROM mlps WHERE position = 0`)
	testbed.Must(t, testbed.Damage(filepath.Join(site.Config.CacheDir, "files", weights)))
	testbed.Must(t, os.Truncate(filepath.Join(site.Config.CacheDir, "files", db.text(`SELECT archive FROM submissions`)), 100))
	testbed.Must(t, os.Truncate(filepath.Join(site.Config.CacheDir, "files", db.text(`SELECT weights FROM mlps WHERE position = 1`)), 100))
	if got := graded(submit...); got != want {
		t.Errorf("with a damaged cache:\n%s\nbefore:\n%s", got, want)
	}
	db.expect("done,done", `SELECT string_agg(ending, ',') FROM `+steadyAttempts+` a`)

	// This file is also the one that `round create` imported.
	grade := []string{"grade", examplePath("mean_propagation"), "--rules", testbed.RulesFile(t, patientRules()), "--dataset", testbed.Dataset(t), "--n-mlps=2"}
	testbed.Must(t, testbed.Damage(filepath.Join(front.Config.CacheDir, "files", weights)))
	if got := graded(grade...); got != want {
		t.Errorf("with a damaged import:\n%s\nbefore:\n%s", got, want)
	}
}
