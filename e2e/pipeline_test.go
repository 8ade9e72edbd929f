package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/testbed"
)

// TestThePipeline walks one daemon through all that the pipeline and AIcrowd see of it. Each step has its own rounds and teams.
func TestThePipeline(t *testing.T) {
	t.Parallel()
	aicrowd := startAIcrowd(t, map[string][]int{"1": {403}, "2": {429, 502}})
	d := testbed.StartDaemon(t, "serving.daily_quota=2", "log_level=debug",
		"aicrowd.url="+aicrowd.url, "aicrowd.key_file="+testbed.File(t, "key", "the-key\r\n"))
	p := connectPipeline(t, privateNATS(t, d.Site, "pipeline"))

	countersStartAtZero(t, d)
	aMessageBecomesRowsInPostgreSQL(t, d, p)
	badMessagesAreRejectedByCauseAndBlockNothing(t, d, p)
	aicrowdIsToldInOrderThroughItsFailures(t, d, p, aicrowd)
	adminsActsReachThePipelineAndAIcrowd(t, d, p, aicrowd)
	erasingTakesANameOutOfNATSAndOtherTeamsEvents(t, d, p)
	ctrlCInAShardLeavesNothingAndLosesNothing(t, d, p)
}

func countersStartAtZero(t *testing.T, d *testbed.Daemon) {
	_, metrics := fetchURL(t, d.MonitorURL+"/metrics")
	reasons := messageSchema(t, "event").Properties["rejection"].Properties["reason"].Enum.Values
	for _, outcome := range append(reasons, "accepted") {
		expectText(t, metrics, fmt.Sprintf("graderd_messages_total{outcome=%q} 0\n", outcome))
	}
	for _, ending := range []string{"done", "fault", "handed_back", "lost"} {
		expectText(t, metrics, fmt.Sprintf("graderd_attempts_total{ending=%q} 0\n", ending))
	}
}

func aMessageBecomesRowsInPostgreSQL(t *testing.T, d *testbed.Daemon, p *natsPipeline) {
	d.CreateRound("one", patientRules(), "--public", "full:0-5", "--sealed", "full:6-7")
	db := databaseOf(t, d.Site)

	message := submitMessage("first", "team-a", "one", p.upload(archiveOf(t, examplePath("mean_propagation"))))
	data, _ := json.Marshal(message)
	testbed.Must(t, conforms(messageSchema(t, "submit"), data))
	p.publish(data)
	event := p.graded("first")

	var local report.Report
	d.JSON(&local, "grade", examplePath("mean_propagation"), "--rules", testbed.RulesFile(t, patientRules()), "--dataset", testbed.Dataset(t), "--n-mlps=8")
	var public float64
	for _, mlp := range local.Results.MLPs {
		db.expect("true", `SELECT (reason, flops, final_mse, score, sealed) = ('ok', $2, $3, $4, $5) FROM results WHERE position = $1`,
			mlp.Index, mlp.FLOPs, mlp.FinalMSE, mlp.Score, mlp.Index >= 6)
		if mlp.Index < 6 {
			public += mlp.Score
		}
	}
	db.expect("8", `SELECT count(*) FROM results`)
	if s := event.Summary; *s.Score != public/6 || s.SealedReasons[contest.OK] != 2 {
		t.Errorf("the event has score %v and sealed reasons %v; want %v and 2 ok", *s.Score, s.SealedReasons, public/6)
	}
	if got := slices.Compact(p.types("first")); !slices.Equal(got, []contest.EventType{"accepted", "progress", "graded"}) {
		t.Errorf("the events came as %v", got)
	}
	if status, page := fetchURL(t, event.Link); status != http.StatusOK || !strings.Contains(page, "team-a") {
		t.Errorf("the event's link gave status %d", status)
	}

	t.Run("a duplicate changes nothing, and other content is refused", func(t *testing.T) {
		p.publish(data)
		p.submit("first", "team-a", "one", examplePath("zeros"))
		if reason := p.await("first", "rejected").Rejection.Reason; reason != "id_conflict" {
			t.Errorf("rejected as %s", reason)
		}
		testbed.Eventually(t, "the duplicate is taken", func() bool { return strings.Count(d.Log(), `"msg":"accepted"`) == 2 })
		db.expect("(1,8,1)", `SELECT ((SELECT count(*) FROM gradings), (SELECT count(*) FROM results), (SELECT count(*) FROM events WHERE type = 'accepted'))`)
	})

	t.Run("the Python example enqueues and waits", func(t *testing.T) {
		python := exec.Command(testbed.Path(".venv", "bin", "python"), examplePath("pipeline.py"),
			"77", "one", "team-b", testbed.File(t, "entry.tar.gz", string(archiveOf(t, examplePath("zeros")))))
		python.Env = append(os.Environ(), "NATS_URL="+privateNATS(t, d.Site, "pipeline"))
		expectText(t, testbed.Succeed(t, python), `"type": "graded", "id": "77"`)
	})

	t.Run("the monitor says how things stand", func(t *testing.T) {
		_, metrics := fetchURL(t, d.MonitorURL+"/metrics")
		expectText(t, metrics, "graderd_ready 1\n", "graderd_oldest_waiting_seconds 0\n", `graderd_messages_total{outcome="id_conflict"} 1`)
		if !regexp.MustCompile(`graderd_attempts_total{ending="done"} [1-9]`).MatchString(metrics) {
			t.Errorf("no attempt is counted as done:\n%s", metrics)
		}
		for url, want := range map[string]int{d.MonitorURL + "/healthz": 200, d.MonitorURL + "/readyz": 200, d.URL + "/metrics": 404} {
			if status, _ := fetchURL(t, url); status != want {
				t.Errorf("%s gave %d, want %d", url, status, want)
			}
		}
	})
}

func badMessagesAreRejectedByCauseAndBlockNothing(t *testing.T, d *testbed.Daemon, p *natsPipeline) {
	testbed.AvoidMidnight(t)
	d.CreateRound("small", testbed.Rules(), "--public", "full:0")
	d.CreateRound("closed", testbed.Rules(), "--public", "full:0", "--closed")
	good := p.upload(archiveOf(t, examplePath("zeros")))
	with := func(id, key string, value any) map[string]any {
		message := submitMessage(id, "team-b", "small", good)
		message[key] = value
		return message
	}
	cases := []struct {
		id           string
		message      any
		reason, says string
	}{
		{"", []byte("{\"id\": \x00\xff"), "invalid_message", "not valid JSON"},
		{"v2", with("v2", "version", 2), "invalid_message", "reads version 1"},
		{"typed", with("typed", "round", 7), "invalid_message", "round must be text"},
		{"nameless", with("nameless", "participant", " "), "invalid_message", "participant"},
		{"lost", with("lost", "round", "two"), "unknown_round", `no round "two"`},
		{"absent", with("absent", "archive", map[string]any{"object": "nothing", "sha256": good["sha256"]}), "archive_unavailable", "no such object"},
		{"long", with("long", "archive", map[string]any{"object": strings.Repeat("x", 5000), "sha256": good["sha256"]}), "archive_unavailable", "255 bytes"},
		{"late", with("late", "round", "closed"), "round_closed", "closed at"},
		{"altered", with("altered", "archive", map[string]any{"object": good["object"], "sha256": hashOf(nil)}), "archive_unavailable", "SHA-256 is"},
		{"unlisted", with("unlisted", "archive", map[string]any{"url": "https://127.0.0.1:1/a?secret", "sha256": hashOf(nil)}), "archive_unavailable", "allowed_hosts"},
	}
	for _, c := range cases {
		p.publish(c.message)
	}
	p.publish(submitMessage("broken", "team-c", "small", p.upload([]byte("no archive"))))
	p.publish(fmt.Appendf(nil, "\ufeff{\"version\": 1.0,\r\n\"id\": 42, \"participant\": \"team-c\", \"round\": \"small\", \"note\": null,\r\n\"archive\": {\"object\": %q, \"sha256\": %q}}\r\n",
		good["object"], strings.ToUpper(good["sha256"].(string))))

	p.graded("42")
	if s := p.await("broken", "failed").Summary; s.Failure != contest.InvalidSubmission {
		t.Errorf("a broken archive ended as %+v", s)
	}
	for _, c := range cases {
		if r := p.await(c.id, "rejected").Rejection; r.Reason != c.reason || !strings.Contains(r.Message, c.says) {
			t.Errorf("message %q: %+v; want %s and %q", c.id, r, c.reason, c.says)
		}
	}
	d.Run("submit", examplePath("zeros"), "--round=small", "--participant=team-c") // the broken archive used no quota
	over := d.Try("submit", examplePath("zeros"), "--round=small", "--participant=team-c")
	if over.Status != 2 || !strings.Contains(over.Stderr, "quota is 2") {
		t.Errorf("a third submission: %+v", over)
	}
	if _, err := p.js.Publish(t.Context(), "graderd.submit", make([]byte, 100<<10)); err == nil {
		t.Error("NATS took a message of 100 KiB")
	}
}

func erasingTakesANameOutOfNATSAndOtherTeamsEvents(t *testing.T, d *testbed.Daemon, p *natsPipeline) {
	d.CreateRound("erasing", testbed.Rules(), "--public=full:0-0")
	for id, team := range map[string]string{"original": "zebra", "copy": "other"} {
		p.publish(submitMessage(id, team, "erasing", p.upload([]byte("no archive"))))
		p.await(id, "failed")
	}
	_, js := connectNATS(t, privateNATS(t, d.Site, "graderd"))
	held := func() (text string) {
		for _, name := range []string{"GRADERD_EVENTS", "GRADERD_SUBMISSIONS"} {
			stream, err := js.Stream(t.Context(), name)
			testbed.Must(t, err)
			for seq := range stream.CachedInfo().State.LastSeq {
				if message, err := stream.GetMsg(t.Context(), seq+1); err == nil {
					text += string(message.Data)
				}
			}
		}
		return text
	}
	d.Run("disqualify", "copy", "--why=taken from zebra")
	testbed.Eventually(t, "NATS has the reason", func() bool { return strings.Contains(held(), "taken from zebra") })
	d.Run("erase", "zebra", "--why=on request")
	testbed.Eventually(t, "NATS has the reason without the name", func() bool {
		text := held()
		return strings.Contains(text, "taken from (erased)") && !strings.Contains(text, "zebra")
	})
}

func ctrlCInAShardLeavesNothingAndLosesNothing(t *testing.T, d *testbed.Daemon, p *natsPipeline) {
	before, db := privateNATS(t, d.Site, "pipeline"), databaseOf(t, d.Site)
	p.submit("slow", "team-a", "one", testbed.Entry(t, "time.sleep(0.15)"))
	const attempts = ` FROM ` + steadyAttempts + ` a JOIN shards h ON h.id = a.shard JOIN gradings g ON g.id = h.grading WHERE g.submission = 'slow'`
	db.await("true", `SELECT count(*) > 0`+attempts) // until then, an estimator may be the canary
	testbed.Eventually(t, "an estimator runs", func() bool { return len(testbed.Processes(d.Config, "harness")) > 0 })
	if status := d.Stop(syscall.SIGINT); status != 0 {
		t.Errorf("the daemon ended with status %d", status)
	}
	d.CheckClean()
	d.Start()
	var r report.Report
	d.JSON(&r, "report", "slow", "--wait", "--admin")
	if len(r.Results.MLPs) != 8 || r.Results.Failed != 0 {
		t.Errorf("after the restart: %s", r.Submission.Message)
	}
	db.expect("(t,0)", `SELECT (bool_or(ending = 'handed_back'), count(*) FILTER (WHERE ending = 'fault'))`+attempts)
	if after := privateNATS(t, d.Site, "pipeline"); strings.Split(before, "@")[0] != strings.Split(after, "@")[0] {
		t.Error("the pipeline's password changed")
	}
}
