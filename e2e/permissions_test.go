package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"graderd/internal/testbed"
)

func TestPipelineCanNeitherReadWeightsNorForgeWork(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "grading.enabled=false")
	d.CreateRound("one", testbed.Rules(), "--public", "full:0", "--sealed", "full:1")
	weights := databaseOf(t, d.Site).text(`SELECT weights FROM mlps WHERE sealed`)
	_, daemon := connectNATS(t, privateNATS(t, d.Site, "graderd"))
	files, err := daemon.ObjectStore(t.Context(), "graderd-files")
	testbed.Must(t, err)
	if content, err := files.GetBytes(t.Context(), weights); err != nil || hashOf(content) != weights {
		t.Fatalf("graderd's own user cannot read the weights: %v", err)
	}

	denials := make(chan error, 1)
	p := connectPipeline(t, privateNATS(t, d.Site, "pipeline"), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denials <- err }))
	denied := func(what string, err error) {
		testbed.Must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		select {
		case err = <-denials:
		case <-ctx.Done():
		}
		if !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("the pipeline may %s: %v", what, err)
		}
	}
	for _, subject := range []string{
		"graderd.work.1.1", "graderd.events.1", "$O.graderd-files.M.x",
		"$JS.API.STREAM.MSG.GET.OBJ_graderd-files", "$JS.API.DIRECT.GET.OBJ_graderd-files", "$JS.API.DIRECT.GET.OBJ_graderd-files.x",
		"$JS.API.CONSUMER.CREATE.OBJ_graderd-files", "$JS.API.CONSUMER.CREATE.OBJ_graderd-uploads", "$JS.API.STREAM.SNAPSHOT.OBJ_graderd-files",
		"$JS.API.STREAM.CREATE.mirror", "$JS.API.STREAM.UPDATE.OBJ_graderd-uploads", "$JS.API.STREAM.DELETE.GRADERD_WORK",
		"$JS.API.CONSUMER.MSG.NEXT.GRADERD_WORK.cores-1", "$JS.API.CONSUMER.MSG.NEXT.GRADERD_SUBMISSIONS.intake",
	} {
		denied("publish on "+subject, p.conn.Publish(subject, []byte("{}")))
	}
	for _, subject := range []string{">", "*.>", "_INBOX.>", "$O.graderd-files.>", "graderd.work.>", "graderd.>"} {
		_, err := p.conn.SubscribeSync(subject)
		denied("subscribe to "+subject, err)
	}

	// An upload that is a link would be followed with graderd's rights.
	link, _ := json.Marshal(map[string]any{
		"name": "link", "bucket": "graderd-uploads", "nuid": "x",
		"options": map[string]any{"link": map[string]any{"bucket": "graderd-files", "name": weights}},
	})
	_, err = p.js.Publish(t.Context(), "$O.graderd-uploads.M."+base64.URLEncoding.EncodeToString([]byte("link")), link)
	testbed.Must(t, err)
	p.publish(submitMessage("link", "team-a", "one", map[string]any{"object": "link", "sha256": weights}))
	if event := p.await("link", "rejected", "accepted"); event.Type != "rejected" {
		t.Error("graderd followed a link to the weights")
	}
}
