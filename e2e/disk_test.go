package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"graderd/internal/testbed"
)

// awaitReadiness waits until /readyz names all the troubles or, with none, says ready.
func awaitReadiness(t *testing.T, d *testbed.Daemon, troubles ...string) {
	t.Helper()
	testbed.Eventually(t, "/readyz has these troubles: "+strings.Join(troubles, ", "), func() bool {
		status, why := fetchURL(t, d.MonitorURL+"/readyz")
		for _, trouble := range troubles {
			if !strings.Contains(why, trouble) {
				return false
			}
		}
		return (status == http.StatusOK) == (len(troubles) == 0)
	})
}

func TestDaemonIsNotReadyOnAFullDiskAndRecoversUnaided(t *testing.T) {
	t.Parallel()
	state, cache := testbed.NewDisk(t, 160<<20), testbed.NewDisk(t, 16<<20)
	d := testbed.StartDaemon(t, "grading.enabled=false", "state_dir="+state.Dir, "cache_dir="+cache.Dir)
	d.CreateRound("one", testbed.Rules(), "--public", "full:0")
	p := connectPipeline(t, privateNATS(t, d.Site, "pipeline"))
	archive := p.upload(archiveOf(t, examplePath("zeros")))
	awaitReadiness(t, d)

	// Intake cannot check an archive now, so the message waits in NATS through what follows.
	cache.Fill()
	awaitReadiness(t, d, cache.Dir+": no space left")
	p.publish(submitMessage("before", "team-a", "one", archive))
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
	awaitReadiness(t, d, "write to PostgreSQL", "NATS")

	state.Free()
	awaitReadiness(t, d)
	p.submit("after", "team-a", "one", examplePath("monte_carlo"))
	for _, id := range []string{"before", "after"} {
		if event := p.await(id, "accepted", "rejected"); event.Type != "accepted" {
			t.Errorf("%s: %+v", id, event.Rejection)
		}
	}
}
