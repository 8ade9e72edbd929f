package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"graderd/internal/testbed"
)

// awaitReadiness waits until /readyz answers with the status and the text.
func awaitReadiness(t *testing.T, d *testbed.Daemon, want int, text string) {
	t.Helper()
	testbed.Eventually(t, "/readyz says "+text, func() bool {
		status, why := fetchURL(t, d.MonitorURL+"/readyz")
		return status == want && strings.Contains(why, text)
	})
}

func TestDaemonIsNotReadyOnAFullDiskAndRecoversUnaided(t *testing.T) {
	t.Parallel()
	state, cache := testbed.NewDisk(t, 160<<20), testbed.NewDisk(t, 16<<20)
	d := testbed.StartDaemon(t, "grading.enabled=false", "state_dir="+state.Dir, "cache_dir="+cache.Dir)
	d.CreateRound("one", testbed.Rules(), "--public", "full:0")
	p := connectPipeline(t, privateNATS(t, d.Site, "pipeline"))
	archive := p.upload(archiveOf(t, examplePath("zeros")))
	awaitReadiness(t, d, http.StatusOK, "ok")

	// Intake cannot check an archive now, so these messages wait in NATS through what follows.
	cache.Fill()
	awaitReadiness(t, d, http.StatusServiceUnavailable, cache.Dir+": no space left")
	ids := strings.Fields("a b c d e f")
	for _, id := range ids {
		p.publish(submitMessage(id, "team-"+id, "one", archive))
	}
	d.AwaitLog("could not take a submission in")

	state.Fill()
	uploads, err := p.js.ObjectStore(t.Context(), "graderd-uploads")
	testbed.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := uploads.PutBytes(ctx, "refused", make([]byte, 1<<20)); err == nil {
		t.Fatal("a full disk took an upload")
	}
	cache.Free()
	testbed.Eventually(t, "/readyz names both servers", func() bool {
		state.Fill() // a trial write that was under way has given its room back
		_, why := fetchURL(t, d.MonitorURL+"/readyz")
		return strings.Contains(why, "write to PostgreSQL") && strings.Contains(why, "write to the NATS stream")
	})
	// A message has only so many deliveries in which to find its archive, and our outage must not use them up.
	_, js := connectNATS(t, privateNATS(t, d.Site, "graderd"))
	intake, err := js.Consumer(t.Context(), "GRADERD_SUBMISSIONS", "intake")
	testbed.Must(t, err)
	if n := intake.CachedInfo().Delivered.Consumer; n > 4 {
		t.Errorf("four intakes took %d deliveries while no write worked", n)
	}

	state.Free()
	awaitReadiness(t, d, http.StatusOK, "ok")
	p.submit("after", "team-a", "one", examplePath("monte_carlo"))
	for _, id := range append(ids, "after") {
		if event := p.await(id, "accepted", "rejected"); event.Type != "accepted" {
			t.Errorf("%s: %+v", id, event.Rejection)
		}
	}
}
