//go:build long

package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"graderd/internal/testbed"
)

func bakeOf(t *testing.T, site *testbed.Site, mlps, width, depth int) string {
	dir := filepath.Join(testbed.Dir(t), "dataset")
	site.Run("dataset", "bake", fmt.Sprint("--n-mlps=", mlps), "--n-samples=100", fmt.Sprint("--width=", width), fmt.Sprint("--depth=", depth), "--split=full", "--output", dir)
	return dir
}

// Half of the contest is weights, and half archives.
func TestAtScaleBackupAndRestoreNeedLittleMemory(t *testing.T) {
	d, rules := testbed.StartDaemon(t, "grading.enabled=false"), patientRules()
	rules.Width, rules.Depth = 1024, 16
	d.Run("round", "create", "large", "--rules", testbed.RulesFile(t, rules), "--dataset", bakeOf(t, d.Site, 16, 1024, 16))
	entry := filepath.Dir(testbed.Entry(t))
	for range 26 {
		data, err := os.Create(filepath.Join(entry, "data.bin"))
		testbed.Must(t, err)
		_, err = io.CopyN(data, rand.Reader, 45<<20)
		testbed.Must(t, err)
		testbed.Must(t, data.Close())
		d.Run("submit", entry, "--round=large", "--participant=team-a")
	}
	testbed.Must(t, os.RemoveAll(filepath.Join(d.Config.CacheDir, "files")))

	file, empty := filepath.Join(testbed.Dir(t), "backup"), testbed.NewSite(t, "grading.enabled=false")
	for _, step := range []struct {
		site *testbed.Site
		name string
	}{{d.Site, "backup"}, {empty, "restore"}} {
		command, began := step.site.Command(step.name, file), time.Now()
		testbed.Succeed(t, command)
		peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss * 1024
		info, err := os.Stat(file)
		testbed.Must(t, err)
		t.Logf("%s of %d MiB: %.0f s, and %d MB of memory", step.name, info.Size()>>20, time.Since(began).Seconds(), peak/1e6)
		if peak > 200e6 || info.Size() < 2<<30 {
			t.Error("that is too much memory, or too small a contest")
		}
	}
	expectText(t, empty.Start().Run("storage"), "large", "26", "1.0 GiB")
}

func TestAtScaleASubmissionAddsLittleToADatabaseWithABucket(t *testing.T) {
	d, rules := testbed.StartDaemon(t, testbed.StartS3(t).Settings("contest")...), patientRules()
	rules.Depth, rules.ShardSize, rules.FLOPBudget = 16, 10, 1e10
	d.Run("round", "create", "one", "--rules", testbed.RulesFile(t, rules), "--dataset", bakeOf(t, d.Site, 100, rules.Width, 16), "--public=full:0-49", "--sealed=full:50-99")
	source, db := readText(t, filepath.Join(examplePath("mean_propagation"), "estimator.py")), databaseOf(t, d.Site)
	sizeAfter := func(from, to int) int {
		for i := from; i < to; i++ { // no two predict the same
			own := fmt.Sprintf("%s\n_first = Estimator.predict\nEstimator.predict = lambda self, mlp, budget: _first(self, mlp, budget) * 1.%03d\n", source, i)
			d.Run("submit", testbed.File(t, "estimator.py", own), "--round=one", fmt.Sprint("--participant=team-", i))
		}
		db.await(fmt.Sprint(to), `SELECT count(*) FROM gradings WHERE state = 'graded'`)
		db.expect(fmt.Sprint(100*to), `SELECT count(*) FROM predictions`)
		size, err := strconv.Atoi(db.text(`SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE schemaname = 'public'`))
		testbed.Must(t, err)
		return size
	}
	before := sizeAfter(0, 3)
	each := (sizeAfter(3, 15) - before) / 12
	t.Logf("%d kB for each submission; in all: %s", each/1000,
		db.text(`SELECT string_agg(relname || ' ' || size / 1000, ', ' ORDER BY size DESC) FROM pg_stat_user_tables, pg_total_relation_size(relid) size WHERE size > 1e5`))
	if each >= 250e3 {
		t.Error("that is too much")
	}
}
