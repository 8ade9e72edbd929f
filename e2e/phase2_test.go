package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"graderd/internal/publish"
	"graderd/internal/report"
	"graderd/internal/testbed"
)

// TestPhase2IsPlayedByItsOfficialRules uses a page wherever there is one.
func TestPhase2IsPlayedByItsOfficialRules(t *testing.T) {
	t.Parallel()
	testbed.AvoidMidnight(t)
	d := testbed.StartDaemon(t)
	inHours := func(hours time.Duration, layout string) string {
		return time.Now().UTC().Add(hours * time.Hour).Format(layout)
	}
	d.CreateRound("phase2", testbed.Rules(), "--public=full:0", "--sealed=full:1", "--nominations=2", "--daily-quota=3", "--daily-trials=0",
		"--opens", inHours(1, time.RFC3339), "--nominations-close", inHours(24, time.RFC3339))
	d.CreateRound("final", testbed.Rules(), "--final", "--sealed=full:2-7")
	b, organiser := openBrowser(t, d), newToken(d, "organiser", "admin")
	fill := func(form string, fields ...string) {
		t.Helper()
		for i := 0; i < len(fields); i += 2 {
			b.eval(`document.querySelector(%q).value = %q`, form+" [name="+fields[i]+"]", fields[i+1])
		}
		b.eval(`document.querySelectorAll(%q).forEach(box => box.checked = true)`, form+" [type=checkbox][required]")
		b.enter(chromedp.CSS(form+" [name=why]"), "by the rules")
	}

	// The roster is sent twice, the second time with more rows.
	const roster = "Teams of Phase 2\n\nTeam;Member\nalder;1\nalder;2\nbirch;3\ncedar;4\n"
	issued := d.Run("token", "roster", testbed.File(t, "roster.csv", roster))
	b.signIn(organiser)
	b.visit("/admin/tokens")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#roster [type=file]"), []string{testbed.File(t, "roster.csv", roster+"solo;5\nsponsor;6\n")}))
	fill("#roster")
	b.inspect("tokens")
	tokens := map[string]string{}
	for _, line := range regexp.MustCompile(`(\w+)[,\s]+(graderd_[\w-]+)`).FindAllStringSubmatch(issued+b.text("#secrets"), -1) {
		if tokens[line[1]] != "" {
			t.Errorf("%s got two tokens", line[1])
		}
		tokens[line[1]] = line[2]
	}
	ids := map[string]string{}
	try := func(team, name, entry string) testbed.Output {
		out := d.Try("submit", entry, "--round=phase2", "--url", d.URL, "--token", tokens[team], "--wait", "--json")
		var r report.Report
		if out.Status == 0 {
			testbed.Must(t, json.Unmarshal([]byte(out.Stdout), &r))
			ids[name] = r.Submission.ID
		}
		return out
	}
	submit := func(team, name, entry string) {
		t.Helper()
		if out := try(team, name, entry); out.Status != 0 {
			t.Fatalf("%s of %s: %+v", name, team, out)
		}
	}

	// The schedule.
	expectText(t, try("alder", "early", examplePath("zeros")).Stderr, "opens at")
	b.visit("/admin/rounds/phase2")
	fill("#settings", "opens", inHours(-1, "2006-01-02T15:04"))
	b.visit("/rounds/phase2")
	expectText(t, strings.ToLower(b.text("#round")), "opens", "deadline", "nominations close")
	b.inspect("schedule")

	// The sponsor's entry is far the best. Those of alder and birch differ only in their seeds.
	submit("sponsor", "best", sampler(t, 150, 1))
	submit("alder", "alder", sampler(t, 12, 2))
	submit("birch", "birch", sampler(t, 12, 3))
	submit("cedar", "cedar-good", sampler(t, 100, 4))
	submit("cedar", "cedar-poor", examplePath("zeros"))
	submit("solo", "solo", sampler(t, 100, 5))

	b.visit("/admin/participants")
	fill("#merge", "participant", "solo", "into", "cedar")
	b.await("#participants", "earlier solo")
	expectText(t, try("solo", "fourth", examplePath("zeros")).Stderr, `"cedar" has made 3 submissions today`)

	// After an outage, one team gets an hour and a submission more.
	b.visit("/admin/rounds/phase2")
	fill("#close")
	b.visit("/admin/participants")
	fill("#grant", "participant", "cedar", "submissions", "1", "until", inHours(1, "2006-01-02T15:04"))
	b.await("#participants", "1 further submission and time until")
	expectText(t, b.text("#done"), "cedar has 1 further")
	b.inspect("teams")
	expectText(t, try("alder", "late", examplePath("zeros")).Stderr, "closed at")
	submit("solo", "cedar-last", sampler(t, 1, 6))
	b.visit("/admin/rounds/phase2")
	expectText(t, b.text("main"), "A participant may submit to round phase2 until")
	d.Run("participant", "grant", "cedar", "--round=phase2", "--end")

	// A team that nominates one, after the close, gets only that one.
	b.signIn(tokens["solo"])
	b.visit("/submissions/" + ids["cedar-last"])
	b.click("#nominate button")
	b.await("#nomination", "Nominated")
	b.signIn(organiser)
	expectText(t, d.Try("rescore", "start", "--from=phase2", "--to=final", "--nominated").Stderr, "takes nominations until")
	d.Run("round", "set", "phase2", "--nominations-close=now")
	expectText(t, d.Try("nominate", ids["cedar-good"], "--url", d.URL, "--token", tokens["cedar"]).Stderr, "closed at")
	b.visit("/submissions/" + ids["cedar-poor"])
	b.inspect("late-choice")
	fill("#nominate")

	b.visit("/admin/rounds/final")
	b.click(`a[href*="fill=rescores"]`)
	fill("#start", "from", "phase2")
	b.await("[role=status].card", "ready to apply")
	fill("#apply")

	tied := ids["alder"] + "," + ids["birch"]
	b.visit("/admin/rounds/final")
	expectText(t, b.text("#ties"), ids["alder"], "would need about")
	b.inspect("ties")
	extended := d.Try("round", "extend", "final", "--dataset", testbed.Dataset(t), "--sealed=full:8-11", "--ids", tied, "--wait", "--json")
	expectText(t, extended.Stderr, "would need about")
	var started struct{ ID int64 }
	testbed.Must(t, json.Unmarshal([]byte(extended.Stdout), &started))
	databaseOf(t, d.Site).expect("2", `SELECT count(*) FROM shards h JOIN gradings g ON g.id = h.grading WHERE g.rescore = $1 AND h.first >= 6`, started.ID)
	b.visit(fmt.Sprint("/admin/rescores/", started.ID))
	fill("#apply")
	b.visit("/admin/rounds/final")
	fill("#tie", "ids", tied)
	b.visit("/admin/participants")
	fill("#prize", "participant", "sponsor")
	b.visit("/admin/rounds/final")
	fill("#unseal")
	b.visit("/rounds/final")
	expectText(t, b.text("main"), "not eligible for a prize", "tie-break", "ran 4 MLPs more", "share a rank")
	b.inspect("shared-rank")

	dir := filepath.Join(testbed.Dir(t), "results")
	d.Run("publish", "final", "--output", dir)
	testbed.Succeed(t, testbed.Unprivileged(t, "graderd", "verify", dir))
	var results publish.Results
	testbed.Must(t, json.Unmarshal([]byte(readText(t, filepath.Join(dir, "results.json"))), &results))
	var lines []string
	for _, e := range results.Entries {
		lines = append(lines, fmt.Sprintf("%s: rank %d, prize %d, %d MLPs", e.Participant, e.Rank, e.PrizeRank, len(e.Results)))
	}
	slices.Sort(lines)
	want := "alder: rank 2, prize 1, 10 MLPs; birch: rank 2, prize 1, 10 MLPs; cedar: rank 4, prize 3, 6 MLPs; sponsor: rank 1, prize 0, 6 MLPs"
	if got := strings.Join(lines, "; "); got != want || results.Entries[3].Submission != ids["cedar-last"] {
		t.Errorf("the results are %s, and end with %s", got, results.Entries[len(lines)-1].Submission)
	}
	b.follow(chromedp.Navigate("file://" + filepath.Join(dir, "index.html")))
	expectText(t, b.text("body"), "not eligible for a prize", "rank 1 for the prizes", "share a rank")
	b.inspect("published-ties")
}
