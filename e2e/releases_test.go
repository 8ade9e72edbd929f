package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"graderd/internal/client"
	"graderd/internal/rescore"
	"graderd/internal/testbed"
)

var record = flag.String("record", "", "keep what this version stores, as testdata/releases/`NAME`")

func TestEarlierReleasesFilesStillOpen(t *testing.T) {
	t.Parallel()
	if *record != "" {
		recordRelease(t, filepath.Join("testdata", "releases", *record))
	}
	releases, _ := filepath.Glob(filepath.Join("testdata", "releases", "*"))
	if len(releases) == 0 {
		t.Fatal("no release is recorded")
	}
	for _, dir := range releases {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			database := testbed.Database(t)
			testbed.Succeed(t, exec.Command("psql", "--quiet", "--set=ON_ERROR_STOP=1", "--file", filepath.Join(dir, "database.sql"), database))
			site := testbed.NewSite(t, "postgres.url="+database)
			// Events go out again for two weeks only, and the recording is older.
			_, err := databaseOf(t, site).Exec(t.Context(), `UPDATE events SET created_at = created_at + (SELECT now() - max(created_at) FROM events)`)
			testbed.Must(t, err)
			site.Env = append(site.Env, "GRADERD_CONFIG="+filepath.Join(dir, "graderd.toml"))
			d := site.Start()
			d.CreateRound("same-weights", testbed.Rules(), "--public=full:0-1")

			var then, now any
			testbed.Must(t, json.Unmarshal([]byte(readText(t, filepath.Join(dir, "report.json"))), &then))
			d.JSON(&now, "report", "graded", "--admin")
			for _, difference := range differences("report", then, now) {
				t.Error(difference)
			}
			_, err = client.Client{URL: d.URL, Token: readText(t, filepath.Join(dir, "token"))}.Report(t.Context(), "graded", "", false)
			testbed.Must(t, err)

			p := connectPipeline(t, privateNATS(t, site, "pipeline"))
			p.upload([]byte(readText(t, filepath.Join(dir, "archive.tar.gz"))))
			p.publish([]byte(readText(t, filepath.Join(dir, "message.json"))))
			for _, id := range []string{"graded", "queued", "message"} {
				p.graded(id)
			}
			amendRelease(t, d)
			d.Run("rescore", "revert", "1")
		})
	}
}

// amendRelease judges the recorded gradings again, under unchanged rules and then under a price for residual time.
func amendRelease(t *testing.T, d *testbed.Daemon) {
	rules, db := testbed.Rules(), databaseOf(t, d.Site)
	for i, causes := range []string{"[]", "[residual time]"} {
		d.Run("round", "amend", "one", "--rules", testbed.RulesFile(t, rules), "--wait")
		p := previewOf(d.Site, 2+i)
		graded := p.Submissions[slices.IndexFunc(p.Submissions, func(s rescore.Submission) bool { return s.ID == "graded" })]
		// The other gradings were made on this host, whose noise can matter at that price.
		db.expect("2", `SELECT reused FROM gradings WHERE submission = 'graded' AND rescore = $1`, p.ID)
		if i == 0 && p.ReusedMLPs != 2*p.Total || fmt.Sprint(graded.Causes) != causes || (*graded.Old.FullScore == *graded.New.FullScore) != (i == 0) {
			t.Errorf("got %+v", p)
		}
		d.Run("rescore", "apply", fmt.Sprint(p.ID))
		defer d.Run("rescore", "revert", fmt.Sprint(p.ID))
		rules.Lambda = 1e10
	}
}

// recordRelease keeps a contest that has something in every table, with work and a message still waiting.
func recordRelease(t *testing.T, dir string) {
	testbed.Must(t, os.MkdirAll(dir, 0o755))
	keep := func(name, content string) {
		testbed.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	site := testbed.NewSite(t, "name=host-1", "postgres.url="+testbed.Database(t))
	d := site.Start()
	d.CreateRound("one", testbed.Rules(), "--public=full:0", "--sealed=full:1")
	d.Run("submit", examplePath("mean_propagation"), "--round=one", "--participant=équipe", "--id=graded", "--wait")
	d.Try("submit", testbed.File(t, "estimator.py", "import numpy"), "--round=one", "--participant=team-b", "--id=failed", "--wait")
	d.Run("rescore", "start", "--from=one", "--to=one", "--wait")
	d.Run("rescore", "apply", "1")
	keep("token", strings.TrimSpace(d.Run("token", "create", "équipe")))
	keep("report.json", d.Run("report", "graded", "--admin", "--json"))
	d.Stop(syscall.SIGTERM)

	site.Set("grading.enabled=false")
	site.Start().Run("submit", examplePath("zeros"), "--round=one", "--participant=team-b", "--id=queued")
	dump := testbed.Succeed(t, exec.Command("pg_dump", "--no-owner", string(site.Config.Postgres.URL)))
	// Not every psql knows the line that restricts it, and the dataset's folder was a temporary one.
	dump = regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`).ReplaceAllString(dump, "")
	keep("database.sql", strings.ReplaceAll(dump, filepath.Dir(testbed.Dataset(t)), "/srv"))

	archive := archiveOf(t, examplePath("zeros"))
	message, _ := json.MarshalIndent(submitMessage("message", "team-c", "one", map[string]any{"object": hashOf(archive), "sha256": hashOf(archive)}), "", "  ")
	keep("archive.tar.gz", string(archive))
	keep("message.json", string(message))
	commentedOut := regexp.MustCompile(`(?m)^#(\w+ = )`)
	keep("graderd.toml", commentedOut.ReplaceAllString(readText(t, testbed.Path("configs", "graderd.toml")), "$1"))
}

func TestOlderBinaryRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	site := testbed.NewSite(t, "postgres.url="+testbed.Database(t))
	site.Run("round", "list")
	_, err := databaseOf(t, site).Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	testbed.Must(t, err)
	for _, command := range []string{"serve", "queue"} {
		if out := site.Try(command); out.Status != 2 || !strings.Contains(out.Stderr, "schema version 9999") {
			t.Errorf("%s: %+v", command, out)
		}
	}
}
