package e2e

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

func sampler(t *testing.T, samples, seed int) string {
	return testbed.Entry(t, fmt.Sprintf("x, means = fnp.random.default_rng(%d).standard_normal((%d, 64), dtype=fnp.float32), []", seed, samples),
		"print('for my eyes only')", "for w in mlp.weights:", "    x = fnp.maximum(x @ w, 0)", "    means.append(fnp.mean(x, axis=0))", "return fnp.stack(means)")
}

// TestAWholeContestInABrowser walks one daemon through an admin's tasks. Each step has its own rounds.
func TestAWholeContestInABrowser(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "serving.daily_quota=1") // an import must pass it
	b := openBrowser(t, d)
	organiser := newToken(d, "organiser", "admin")
	b.signIn(organiser)
	b.await("#hosts", "ready")

	anAdminImportsAPastRoundAndAmendsIt(t, d, b)
	anAdminPreviewsAppliesAndRevertsARescore(t, d, b)
	aReplayUnderAnotherFlopscopeShowsWhoseBillsChange(t, d)
	aContestGoesFromNominationsToPublishedResults(t, d, b, organiser)
}

// This stops the daemon.
func aContestGoesFromNominationsToPublishedResults(t *testing.T, d *testbed.Daemon, b *browser, organiser string) {
	const long = "The_Very_Long_Named_Collective_Of_Moment_Propagation_Enthusiasts_And_Their_Friends"
	d.CreateRound("open", testbed.Rules(), "--public=full:0-3", "--nominations=1", "--daily-quota=5")
	d.CreateRound("final", testbed.Rules(), "--final", "--sealed=full:8-11")
	original := sampler(t, 100, 1)
	for _, s := range [][3]string{{"a1", "team-a", original}, {"a2", "team-a", sampler(t, 3, 2)}, {"b1", long, sampler(t, 20, 3)}, {"c1", "team-c", original}} {
		d.Run("submit", s[2], "--round=open", "--id", s[0], "--participant", s[1], "--wait")
	}
	team := newToken(d, "team-a", "participant")
	forGood := func(form, why string) {
		b.do(chromedp.Click(chromedp.CSS(form + " [type=checkbox]")))
		b.enter(chromedp.CSS(form+" [name=why]"), why)
	}

	b.signIn(team)
	b.visit("/rounds/open")
	expectText(t, b.text("#round"), "1 for each participant", "At most 0.4 s")
	b.inspect("round")
	b.visit("/submissions/a1")
	expectText(t, b.text("#nomination"), "It counts, as one of the best")
	b.click("#compare button")
	expectText(t, b.text("#difference")+b.text("#costs"), "4 of 4", "too few MLPs for an interval", "FLOPs in matmul")
	b.inspect("compare")
	b.visit("/submissions/a2")
	b.click("#nomination button")
	b.visit("/submissions/a1")
	b.click("#nomination button")
	expectText(t, b.text("#refusal"), "a2; remove one first")
	b.inspect("nomination")

	b.signIn(organiser)
	b.visit("/admin/rounds/open")
	b.enter("#close [name=why]", "the deadline")
	b.inspect("manage")
	b.visit("/admin/rescores")
	b.choose("[name=from]", "open")
	b.choose("[name=to]", "final")
	b.do(chromedp.Click(chromedp.CSS("#start summary")), chromedp.Click(chromedp.CSS("[name=nominated]")))
	b.enter("#start [name=why]", "the final")
	b.await("[role=status].card", "ready to apply")
	b.enter("#apply [name=why]", "all three ran")
	b.visit("/admin/review?kind=copies")
	expectText(t, b.text(".copies"), "2 teams", "equal archive to a1")
	b.inspect("review")
	b.click(`a[href^="/admin/review/c1"]`)
	expectText(t, b.text("#source"), "default_rng(1)")
	b.inspect("evidence")
	b.enter("#disqualify [name=why]", "it is a copy")
	if rounds := fetchAs(t, team, d.URL+"/api/v1/rounds"); strings.Contains(rounds, "final") {
		t.Errorf("the final shows early: %s", rounds)
	}
	b.visit("/admin/rounds/final")
	forGood("#unseal", "the review is over")
	b.visit("/rounds/final")
	b.inspect("final")
	for _, page := range []string{"audit", "participants"} {
		b.visit("/admin/" + page)
		b.inspect(page)
	}

	// From here on, as people who have only the address.
	remote := []string{"--url", d.URL, "--token", organiser}
	var board report.Leaderboard
	d.JSON(&board, append(remote, "leaderboard", "final")...)
	if len(board.Entries) != 2 || board.Entries[0].Submission != "b1" || board.Entries[1].Submission != "a2" {
		t.Errorf("the final has %+v", board.Entries)
	}
	dir := filepath.Join(testbed.Dir(t), "results")
	digest := strings.Fields(d.Run(append(remote, "publish", "final", "--output", dir, "--why", "the results")...))
	expectText(t, d.Run(append(remote, "audit")...), "team-a", "nominate", "it is a copy", "the review is over", digest[len(digest)-1])
	for _, file := range []string{"results.json", "index.html"} {
		if text := readText(t, filepath.Join(dir, file)); strings.Contains(text, "my eyes") || strings.Contains(text, "default_rng") || strings.Contains(text, "team-c") {
			t.Errorf("%s has output, source or a disqualified team", file)
		}
	}
	b.visit("/admin/queue")
	d.Stop(syscall.SIGTERM)
	b.await("#contact", "No contact with the grader since")
	b.inspect("lost")
	b.follow(chromedp.Navigate("file://" + filepath.Join(dir, "index.html")))
	expectText(t, b.text("#board"), long, "team-a")
	b.inspect("published")

	verify := func() testbed.Output { return testbed.Capture(t, testbed.Unprivileged(t, "graderd", "verify", dir)) }
	if out := verify(); out.Status != 0 || !strings.Contains(out.Stdout, digest[len(digest)-1]) {
		t.Errorf("the sound folder gives %+v", out)
	}
	file := filepath.Join(dir, "predictions", "a2.npy")
	data := []byte(readText(t, file))
	binary.LittleEndian.PutUint32(data[len(data)-4:], math.Float32bits(2))
	testbed.Must(t, os.WriteFile(file, data, 0o644))
	if out := verify(); out.Status != 1 || !strings.Contains(out.Stdout, "submission a2 of team-a, MLP 3: its MSE") {
		t.Errorf("a changed prediction gives %+v", out)
	}
}
