package e2e

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"graderd/internal/contest"
	"graderd/internal/embedded"
	"graderd/internal/outbox"
	"graderd/internal/submission"
	"graderd/internal/testbed"
)

// A natsPipeline does what the AIcrowd pipeline does, with its rights and no code of graderd's.
type natsPipeline struct {
	t      *testing.T
	conn   *nats.Conn
	js     jetstream.JetStream
	schema *jsonschema.Schema
	events map[string][]outbox.Event // by submission, as they came
}

func privateNATS(t *testing.T, site *testbed.Site, user string) string {
	url, err := os.ReadFile(embedded.NATSURLFile(site.Config.StateDir, user))
	testbed.Must(t, err)
	return string(url)
}

func connectNATS(t *testing.T, url string, options ...nats.Option) (*nats.Conn, jetstream.JetStream) {
	conn, err := nats.Connect(url, append(options, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.RetryOnFailedConnect(true))...)
	testbed.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	testbed.Must(t, err)
	return conn, js
}

func connectPipeline(t *testing.T, url string, options ...nats.Option) *natsPipeline {
	p := &natsPipeline{t: t, schema: messageSchema(t, "event"), events: map[string][]outbox.Event{}}
	p.conn, p.js = connectNATS(t, url, append(options, nats.CustomInboxPrefix("_INBOX_pipeline"))...)
	return p
}

func messageSchema(t *testing.T, name string) *jsonschema.Schema {
	schema, err := jsonschema.NewCompiler().Compile(testbed.Path("docs", "schemas", name+".json"))
	testbed.Must(t, err)
	return schema
}

func conforms(schema *jsonschema.Schema, data []byte) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return schema.Validate(document)
}

func archiveOf(t *testing.T, path string) []byte {
	var archive bytes.Buffer
	testbed.Must(t, submission.Pack(path, &archive))
	return archive.Bytes()
}

func examplePath(name string) string { return testbed.Path("examples", name) }

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// persist repeats a call to NATS through an outage, as a pipeline must.
func (p *natsPipeline) persist(what string, call func(ctx context.Context) error) {
	p.t.Helper()
	testbed.Eventually(p.t, what, func() bool {
		ctx, cancel := context.WithTimeout(p.t.Context(), 3*time.Second)
		defer cancel()
		return call(ctx) == nil
	})
}

// upload returns the message's archive field.
func (p *natsPipeline) upload(archive []byte) map[string]any {
	p.t.Helper()
	p.persist("an archive is uploaded", func(ctx context.Context) error {
		uploads, err := p.js.ObjectStore(ctx, "graderd-uploads")
		if err == nil {
			_, err = uploads.PutBytes(ctx, hashOf(archive), archive)
		}
		return err
	})
	return map[string]any{"object": hashOf(archive), "sha256": hashOf(archive)}
}

func submitMessage(id, participant, round string, archive map[string]any) map[string]any {
	return map[string]any{"version": 1, "id": id, "participant": participant, "round": round, "archive": archive}
}

// publish takes bytes as they are, and anything else as JSON.
func (p *natsPipeline) publish(message any) {
	p.t.Helper()
	data, raw := message.([]byte)
	if !raw {
		data, _ = json.Marshal(message)
	}
	p.persist("a message is acknowledged", func(ctx context.Context) error {
		_, err := p.js.Publish(ctx, "graderd.submit", data)
		return err
	})
}

func (p *natsPipeline) submit(id, participant, round, path string) {
	p.t.Helper()
	p.publish(submitMessage(id, participant, round, p.upload(archiveOf(p.t, path))))
}

// await reads events, and checks each against the schema, until the submission has one of the types.
func (p *natsPipeline) await(id string, types ...contest.EventType) outbox.Event {
	p.t.Helper()
	for deadline := time.Now().Add(testbed.Patience); time.Now().Before(deadline); p.receive() {
		if i := slices.IndexFunc(p.events[id], func(e outbox.Event) bool { return slices.Contains(types, e.Type) }); i >= 0 {
			return p.events[id][i]
		}
	}
	p.t.Fatalf("submission %q had no event of %v, but %+v", id, types, p.events[id])
	return outbox.Event{}
}

func (p *natsPipeline) receive() {
	p.t.Helper()
	var consumer jetstream.Consumer
	p.persist("the pipeline's consumer is there", func(ctx context.Context) (err error) {
		consumer, err = p.js.Consumer(ctx, "GRADERD_EVENTS", "pipeline")
		return err
	})
	message, err := consumer.Next(jetstream.FetchMaxWait(time.Second))
	if err != nil {
		return
	}
	testbed.Must(p.t, conforms(p.schema, message.Data()))
	var event outbox.Event
	testbed.Must(p.t, json.Unmarshal(message.Data(), &event))
	if want := "graderd.events." + cmp.Or(event.ID, "_"); message.Subject() != want {
		p.t.Errorf("an event came on %s, not %s", message.Subject(), want)
	}
	p.events[event.ID] = append(p.events[event.ID], event)
	_ = message.Ack()
}

// graded waits for a submission's end, which must be a score.
func (p *natsPipeline) graded(id string) outbox.Event {
	p.t.Helper()
	event := p.await(id, "graded", "failed", "rejected")
	if event.Type != "graded" {
		p.t.Fatalf("submission %s was not graded: %+v %+v", id, event.Summary, event.Rejection)
	}
	return event
}

func (p *natsPipeline) types(id string) (types []contest.EventType) {
	for _, event := range p.events[id] {
		types = append(types, event.Type)
	}
	return types
}

// A sqlDatabase reads the rows that graderd has written.
type sqlDatabase struct {
	t *testing.T
	*pgxpool.Pool
}

func databaseOf(t *testing.T, site *testbed.Site) sqlDatabase {
	pool, err := pgxpool.New(t.Context(), cmp.Or(string(site.Config.Postgres.URL), embedded.PostgresURL(site.Config.RunDir)))
	testbed.Must(t, err)
	t.Cleanup(pool.Close)
	return sqlDatabase{t, pool}
}

// text is the one value of a query, as text. It waits out a restart of the server.
func (db sqlDatabase) text(query string, args ...any) (value string) {
	db.t.Helper()
	testbed.Eventually(db.t, "the database answers", func() bool {
		err := db.QueryRow(db.t.Context(), "SELECT coalesce(("+query+")::text, '')", args...).Scan(&value)
		if failed, ok := err.(interface{ SQLState() string }); ok && failed.SQLState()[:2] == "42" {
			db.t.Fatal(err)
		}
		return err == nil
	})
	return value
}

func (db sqlDatabase) expect(want, query string, args ...any) {
	db.t.Helper()
	if got := db.text(query, args...); got != want {
		db.t.Errorf("%s\ngave %q, want %q", query, got, want)
	}
}

func (db sqlDatabase) await(want, query string, args ...any) {
	db.t.Helper()
	testbed.Eventually(db.t, query+" gives "+want, func() bool { return db.text(query, args...) == want })
}

func fetchURL(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	testbed.Must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	testbed.Must(t, err)
	return response.StatusCode, string(data)
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// holdAt keeps every transaction from writing to a table, until release.
func holdAt(t *testing.T, db sqlDatabase, table string) (release func()) {
	lock, err := db.Begin(t.Context())
	testbed.Must(t, err)
	release = func() { _ = lock.Rollback(t.Context()) }
	t.Cleanup(release)
	_, err = lock.Exec(t.Context(), "LOCK "+table+" IN SHARE MODE")
	testbed.Must(t, err)
	return release
}

func (db sqlDatabase) awaitHeld() {
	db.await("true", `SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'relation'`)
}
