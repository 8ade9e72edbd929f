package e2e

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"graderd/internal/testbed"
)

var record = flag.String("record", "", "keep what this version stores, as testdata/releases/`NAME`")

var recordedViews = []string{
	"leaderboard spring", "leaderboard final", "leaderboard encore --admin", "nominations spring", "round show spring", "rescore show 2", "rescore show 3", "rescore show 4",
	"report a1 --admin", "report a2 --round final", "report a-trial", "report b1", "report b2 --admin", "report c1 --admin", "report d1", "list --round spring",
}

// playFinishedContest leaves the round "spring", an unsealed final of it, and a sealed one.
func playFinishedContest(t *testing.T, d *testbed.Daemon) {
	rules := testbed.Rules()
	d.CreateRound("spring", rules, "--public=full:2-3", "--sealed=full:4-5", "--nominations=1")
	d.CreateRound("final", rules, "--final", "--sealed=full:6-9")
	d.CreateRound("encore", rules, "--final", "--sealed=full:10")
	submit := func(id, entry string, flags ...string) {
		d.Run(append([]string{"submit", entry, "--round=spring", "--participant=team-" + id[:1], "--id=" + id, "--wait"}, flags...)...)
	}
	constant := func(value string) string {
		return testbed.Entry(t, "return fnp.full((mlp.depth, mlp.width), "+value+")")
	}
	submit("a1", examplePath("covariance_propagation"))
	submit("a2", examplePath("mean_propagation"))
	submit("a-trial", examplePath("zeros"), "--trial")
	submit("b1", constant("0.5"))
	submit("b2", constant("0.1"))
	submit("c1", constant("0.4"))
	submit("d1", constant("0.3"))
	submit("e1", constant("2.0"))
	d.Run("withdraw", "b1")
	d.Run("nominate", "a2")
	d.Run("disqualify", "c1", "--why=it breaks rule 4")
	d.Run("ban", "team-d", "--why=it is a second account")
	d.Run("review", "clear", "a2", "--why=it is sound")

	rules.Lambda = 1e10
	d.Run("round", "amend", "spring", "--rules", testbed.RulesFile(t, rules), "--drop=3", "--wait", "--why=Python was too cheap")
	d.Run("rescore", "apply", "2")
	d.Run("round", "amend", "spring", "--drop=0", "--wait", "--why=a mistake")
	d.Run("rescore", "apply", "3")
	d.Run("rescore", "revert", "3")
	d.Run("round", "close", "spring")
	d.Run("rescore", "start", "--from=spring", "--to=final", "--nominated", "--wait")
	d.Run("rescore", "apply", "4")
	d.Run("rescore", "start", "--from=spring", "--to=encore", "--nominated", "--wait")
	d.Run("rescore", "apply", "5")
	d.Run("round", "unseal", "spring")
	d.Run("round", "unseal", "final")
}

// recordRelease keeps a contest that has something in every table, with work and a message still waiting.
func recordRelease(t *testing.T, dir string) {
	testbed.Must(t, os.MkdirAll(dir, 0o755))
	keep := func(name, content string) {
		content = strings.ReplaceAll(content, filepath.Dir(testbed.Dataset(t)), "/srv") // it was a temporary folder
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
	playFinishedContest(t, d)
	d.Run("publish", "final", "--output", filepath.Join(dir, "published"))
	testbed.Must(t, os.Mkdir(filepath.Join(dir, "views"), 0o755))
	for _, command := range recordedViews {
		keep(filepath.Join("views", strings.ReplaceAll(command, " ", "_")+".json"), d.Try(append(strings.Fields(command), "--json")...).Stdout)
	}
	d.Stop(syscall.SIGTERM)

	site.Set("grading.enabled=false")
	site.Start().Run("submit", examplePath("zeros"), "--round=one", "--participant=team-b", "--id=queued")

	// A host that takes nothing leaves a shard on offer.
	db := databaseOf(t, site)
	_, err := db.Exec(t.Context(), `UPDATE hosts SET cores = 1, name = 'idle'`)
	testbed.Must(t, err)
	db.await("true", `SELECT bool_or(state NOT IN ('waiting', 'done', 'cancelled')) FROM shards`)
	dump := testbed.Succeed(t, exec.Command("pg_dump", "--no-owner", string(site.Config.Postgres.URL)))
	// Not every psql knows the line that restricts it.
	dump = regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`).ReplaceAllString(dump, "")
	keep("database.sql", dump)

	archive := archiveOf(t, examplePath("zeros"))
	message, _ := json.MarshalIndent(submitMessage("message", "team-c", "one", map[string]any{"object": hashOf(archive), "sha256": hashOf(archive)}), "", "  ")
	keep("archive.tar.gz", string(archive))
	keep("message.json", string(message))
	commentedOut := regexp.MustCompile(`(?m)^#(\w+ = )`)
	keep("graderd.toml", commentedOut.ReplaceAllString(readText(t, testbed.Path("configs", "graderd.toml")), "$1"))
}
