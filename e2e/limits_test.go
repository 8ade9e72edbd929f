package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"graderd/internal/testbed"
)

func TestLimitsHoldAcrossRestarts(t *testing.T) {
	t.Parallel()
	services := startServices(t)
	site := services.site("only", "grading.enabled=false")
	d := site.Start()
	d.CreateRound("open", testbed.Rules(), "--public=full:0")
	d.CreateRound("ending", testbed.Rules(), "--public=full:0", "--sealed=full:1")
	db, p := databaseOf(t, site), services.pipeline()
	archive := p.upload(archiveOf(t, examplePath("zeros")))
	send := func(id int, round string) {
		message := submitMessage(fmt.Sprint("s", id), "team-a", round, archive)
		message["aicrowd_id"] = id
		p.publish(message)
	}

	send(1, "open")
	p.await("s1", "accepted")
	db.await("0", `SELECT count(*) FROM events WHERE aicrowd_due IS NOT NULL OR NOT published`)
	if out := d.Try("token", "create", "Team-\u200bA"); out.Status != 0 || !strings.Contains(out.Stderr, `"Team-\u200bA" differs from "team-a"`) {
		t.Errorf("token create: %+v", out)
	}
	for _, line := range [][]string{{"round", "close", "open", "--at", ""}, {"rescore", "start", "--from=open", "--to=open", "--ids="}, {"cancel", "s1", "--only="}} {
		if out := d.Try(line...); out.Status != 2 {
			t.Errorf("%q: %+v", line, out)
		}
	}

	d.Stop(syscall.SIGTERM)
	_, err := db.Exec(t.Context(), `UPDATE events SET created_at = now() - interval '15 days'`)
	testbed.Must(t, err)
	// A message is stored in time, and the round closes before any daemon has read it.
	send(2, "ending")
	site.Run("round", "close", "ending")
	expectText(t, site.Try("round", "unseal", "ending").Stderr, "has yet to take in 1 submission sent in time")

	aicrowd := startAIcrowd(t, map[string][]int{"3": {400, 400}, "4": {403}})
	site.Set("aicrowd.url="+aicrowd.url, "aicrowd.key=the-key")
	d = site.Start()
	if event := p.await("s2", "accepted", "rejected"); event.Rejection != nil {
		t.Errorf("the message that was sent in time: %+v", event)
	}
	db.await("0", `SELECT count(*) FROM events WHERE submission = 's1'`)

	send(3, "open")
	send(4, "open")
	db.await("s4", `SELECT string_agg(submission, ',') FROM events WHERE aicrowd_due = 'infinity'`)
	d.Run("cancel", "s4", "--only=updates")
	db.expect("queued", `SELECT state FROM gradings WHERE submission = 's4'`)
	d.Run("disqualify", "s4", "--why=it reads __dict__")
	if event := p.await("s4", "failed"); event.Summary.Disqualification.Why != "it reads __dict__" {
		t.Errorf("the pipeline was told %+v", event.Summary)
	}
	_, last := aicrowd.await(t, "4", "failed")
	expectText(t, last.Get("grading_message"), "disqualified this submission: it reads &#95;&#95;dict")
	d.Run("reinstate", "s4")
	aicrowd.await(t, "3", "submitted")
	if stale := aicrowd.updatesOf("1"); stale != nil {
		t.Errorf("AIcrowd was sent %v, from before it was set up", stale)
	}
}
