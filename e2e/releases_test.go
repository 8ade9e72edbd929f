package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/rescore"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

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

			expectSameViews(t, d, dir)
			expectSameCount(t, database)
			var request api.ReportRequest
			request.ID = "graded"
			_, err = client.Call(t.Context(), client.Client{URL: d.URL, Token: readText(t, filepath.Join(dir, "token"))}, api.GetReport, request)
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

// expectSameCount holds what the release had marked and ranked against today's rules, which the next change would apply.
func expectSameCount(t *testing.T, database string) {
	s, err := store.Open(database)
	testbed.Must(t, err)
	defer s.Close()
	all, err := s.Rounds(t.Context())
	testbed.Must(t, err)
	ranked := 0
	for _, round := range all {
		// Under the lock, the daemon grades nothing between the reads.
		testbed.Must(t, s.Change(t.Context(), "count again", func(tx store.Tx) error {
			gradings, gradingsErr := tx.Candidates(t.Context(), round.Name)
			rescores, rescoresErr := tx.RescoresInto(t.Context(), round.Name)
			field, fieldErr := standing.Load(t.Context(), tx.Queries, round, standing.Everyone)
			stored, storedErr := s.Standings(t.Context(), round.Name, store.Page{Limit: 99})
			var applied []int64
			for _, r := range rescores {
				if r.State == contest.RescoreApplied {
					applied = append(applied, r.ID)
				}
			}
			if moves := standing.Reconcile(gradings, standing.Choose(gradings, applied, round.Amendment)); !reflect.DeepEqual(moves, standing.Moves{}) {
				t.Errorf("in %s other gradings would count: %+v", round.Name, moves)
			}
			if !slices.EqualFunc(field.Board(), stored.Best, func(e ranking.Entry, was contest.Standing) bool { return e.Grading == was.Grading.ID }) {
				t.Errorf("%s would have the leaderboard %+v", round.Name, field.Board())
			}
			ranked += len(stored.Best)
			return errors.Join(gradingsErr, rescoresErr, fieldErr, storedErr)
		}))
	}
	if ranked == 0 {
		t.Error("nobody is ranked")
	}
}

// byEarlierMethod matches another value in a field that the releases up to 0007 worked out as published format 1 does.
var byEarlierMethod = regexp.MustCompile(`^leaderboard .*\.entries\.\d+\.(rank_low|rank_high|tied_with_next) is (\d+|true|false),`)

// reworded matches the sentences of the releases up to 0007 that have since been put better.
var reworded = regexp.MustCompile(`MLP\(s\)|1 of 1 MLPs|MLPs no longer count:|This submission was withdrawn\.`)

// expectSameViews repeats the commands whose output a release has recorded. Fields may have been added since.
func expectSameViews(t *testing.T, d *testbed.Daemon, dir string) {
	views := map[string]string{"report graded --admin": filepath.Join(dir, "report.json")}
	files, _ := filepath.Glob(filepath.Join(dir, "views", "*.json"))
	for _, file := range files {
		views[strings.ReplaceAll(strings.TrimSuffix(filepath.Base(file), ".json"), "_", " ")] = file
	}
	for command, file := range views {
		var then, now any
		testbed.Must(t, json.Unmarshal([]byte(readText(t, file)), &then))
		shown := d.Try(append(strings.Fields(command), "--json")...).Stdout
		if filepath.Base(dir) <= "0007" { // its rulebooks did not name their Python
			shown = strings.ReplaceAll(shown, `python = '3.11'\n`, "")
		}
		testbed.Must(t, json.Unmarshal([]byte(shown), &now))
		if listed, ok := then.([]any); ok && strings.HasPrefix(command, "list") { // releases up to 0007 listed by grading
			sent := func(row any) string { return fmt.Sprint(row.(map[string]any)["submitted_at"]) }
			slices.SortStableFunc(listed, func(a, b any) int { return strings.Compare(sent(b), sent(a)) })
		}
		for _, difference := range differences(command, then, now) {
			if filepath.Base(dir) > "0007" || !byEarlierMethod.MatchString(difference) && !reworded.MatchString(difference) {
				t.Error(difference)
			}
		}
	}
}

func TestEarlierReleasesPublishedFoldersVerify(t *testing.T) {
	t.Parallel()
	folders, _ := filepath.Glob(filepath.Join("testdata", "releases", "*", "published"))
	if len(folders) == 0 {
		t.Fatal("no published folder is recorded")
	}
	for _, folder := range folders {
		expectText(t, testbed.NewSite(t).Run("verify", folder), "is sound")
	}
}

// amendRelease judges the recorded gradings again, under unchanged rules and then under a price for residual time.
func amendRelease(t *testing.T, d *testbed.Daemon) {
	rules, db := testbed.Rules(), databaseOf(t, d.Site)
	rules.Name, rules.Python = "renamed", "" // an amendment must change something
	for i, causes := range []string{"[]", "[residual time]"} {
		var started struct{ ID int }
		d.JSON(&started, "round", "amend", "one", "--rules", testbed.RulesFile(t, rules), "--wait")
		p := previewOf(d.Site, started.ID)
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
