package queue

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"go.uber.org/zap"

	"graderd/configs"
	"graderd/internal/contest"
	"graderd/internal/testbed"
)

// An operatorNATS is a server in operator mode, with one account for graderd and the pipeline.
type operatorNATS struct {
	t       *testing.T
	url     string
	account nkeys.KeyPair
}

func newKey(t *testing.T, kind nkeys.PrefixByte) (pair nkeys.KeyPair, public string) {
	pair, err := nkeys.CreatePair(kind)
	testbed.Must(t, err)
	public, err = pair.PublicKey()
	testbed.Must(t, err)
	return pair, public
}

func sign(t *testing.T, claims jwt.Claims, issuer nkeys.KeyPair) string {
	token, err := claims.Encode(issuer)
	testbed.Must(t, err)
	return token
}

func startOperatorNATS(t *testing.T, limits jwt.JetStreamLimits) operatorNATS {
	operator, operatorID := newKey(t, nkeys.PrefixByteOperator)
	_, systemID := newKey(t, nkeys.PrefixByteAccount)
	account, accountID := newKey(t, nkeys.PrefixByteAccount)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = limits

	options := &server.Options{NoSigs: true, NoLog: true}
	testbed.Must(t, options.ProcessConfigString(fmt.Sprintf(`
		listen: "127.0.0.1:-1"
		jetstream { store_dir: %q }
		operator: %q
		system_account: %q
		resolver: MEMORY
		resolver_preload { %[3]s: %q, %s: %q }`,
		t.TempDir(), sign(t, jwt.NewOperatorClaims(operatorID), operator),
		systemID, sign(t, jwt.NewAccountClaims(systemID), operator), accountID, sign(t, claims, operator))))
	s, err := server.NewServer(options)
	testbed.Must(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(testbed.Patience) {
		t.Fatal("the server does not listen")
	}
	return operatorNATS{t, s.ClientURL(), account}
}

// credentials makes a user, and returns its .creds file.
func (o operatorNATS) credentials(permissions jwt.Permissions) string {
	user, userID := newKey(o.t, nkeys.PrefixByteUser)
	claims := jwt.NewUserClaims(userID)
	claims.Permissions = permissions
	seed, err := user.Seed()
	testbed.Must(o.t, err)
	content, err := jwt.FormatUserConfig(sign(o.t, claims, o.account), seed)
	testbed.Must(o.t, err)
	return testbed.File(o.t, "user.creds", string(content))
}

// pipelinePermissions are those of configs/nats-users.conf.
func pipelinePermissions(t *testing.T) (p jwt.Permissions) {
	var options server.Options
	testbed.Must(t, options.ProcessConfigString("GRADERD_NATS_PASSWORD: a\nGRADERD_PIPELINE_PASSWORD: b\n"+configs.NATSUsers))
	pipeline := options.Users[1].Permissions
	p.Pub.Allow, p.Sub.Allow = pipeline.Publish.Allow, pipeline.Subscribe.Allow
	return p
}

// dial waits for the connection, and prepares nothing.
func dial(t *testing.T, o Options) *Queue {
	o.Replicas = 1
	q, err := Connect(o, zap.NewNop())
	testbed.Must(t, err)
	t.Cleanup(q.Close)
	testbed.Eventually(t, "NATS is connected", func() bool { return q.Connected() == nil })
	return q
}

func expectError(t *testing.T, err error, refusal bool, says string) {
	t.Helper()
	if err == nil || contest.IsRefusal(err) != refusal || !strings.Contains(err.Error(), says) {
		t.Errorf("got the error %v; want %q in it, and refusal to be %t", err, says, refusal)
	}
}

func TestAnOperatorsAccountThatRequiresSizesWorks(t *testing.T) {
	t.Parallel()
	o := startOperatorNATS(t, jwt.JetStreamLimits{DiskStorage: 400 << 20, DiskMaxStreamBytes: 180 << 20, Streams: 6, Consumer: -1, MaxBytesRequired: true})
	withStorage := func(bytes int64) *Queue {
		return dial(t, Options{URL: o.url, CredentialsFile: o.credentials(jwt.Permissions{}), StorageBytes: bytes})
	}
	expectError(t, withStorage(0).Prepare(t.Context()), true, "set nats.storage_mb")
	expectError(t, withStorage(400<<20).Prepare(t.Context()), true, "nats.storage_mb is 400, so lower that or raise the account's limit")
	expectError(t, withStorage(500<<20).Prepare(t.Context()), false, "nats.storage_mb is 500, so lower that or give the account")

	// Those tries have made the smaller streams, which must now give back what they reserved.
	q := withStorage(300 << 20)
	testbed.Must(t, q.Prepare(t.Context()))
	testbed.Must(t, q.ProbeWrite(t.Context()))

	conn, err := nats.Connect(o.url, nats.UserCredentials(o.credentials(pipelinePermissions(t))), nats.CustomInboxPrefix("_INBOX_pipeline"))
	testbed.Must(t, err)
	defer conn.Close()
	pipeline, err := jetstream.New(conn)
	testbed.Must(t, err)
	uploads, err := pipeline.ObjectStore(t.Context(), uploadsBucket)
	testbed.Must(t, err)
	_, err = uploads.PutString(t.Context(), "archive", "content")
	testbed.Must(t, err)
	_, err = pipeline.Publish(t.Context(), submitSubject, []byte("a submission"))
	testbed.Must(t, err)
	if d, err := q.NextSubmission(t.Context()); d == nil || string(d.Data) != "a submission" {
		t.Errorf("graderd got %+v (%v)", d, err)
	}

	testbed.Must(t, q.PublishEvent(t.Context(), "id", []byte("an event")))
	events, err := pipeline.Consumer(t.Context(), eventsStream, "pipeline")
	testbed.Must(t, err)
	event, err := events.Next()
	testbed.Must(t, err)
	testbed.Must(t, event.DoubleAck(t.Context()))
}

func TestAFullStreamRefusesNewMessagesAndKeepsTheOld(t *testing.T) {
	t.Parallel()
	url := testbed.StartNATS(t, 1, "").URL("graderd")
	withStorage := func(bytes int64) *Queue { return dial(t, Options{URL: url, StorageBytes: bytes}) }
	message := make([]byte, 4000)

	// Earlier releases made their streams with no size, and with the server's default of dropping the oldest.
	unlimited := withStorage(0)
	_, err := unlimited.js().CreateStream(t.Context(), jetstream.StreamConfig{Name: submissionsStream, Subjects: []string{submitSubject}, Retention: jetstream.WorkQueuePolicy})
	testbed.Must(t, err)
	testbed.Must(t, unlimited.Prepare(t.Context()))
	for range 5 {
		testbed.Must(t, unlimited.Submit(t.Context(), message))
	}
	expectError(t, withStorage(1<<20).Prepare(t.Context()), true, "gives the stream GRADERD_SUBMISSIONS 10 KiB, but it holds 20 KiB already")

	q := withStorage(4 << 20)
	testbed.Must(t, q.Prepare(t.Context()))
	testbed.Must(t, unlimited.Prepare(t.Context())) // changes nothing
	for _, c := range []struct {
		stream     string
		held, fits uint64
		publish    func() error
	}{
		{submissionsStream, 5, 10, func() error { return q.Submit(t.Context(), message) }},
		{eventsStream, 0, 72, func() error { return q.PublishEvent(t.Context(), "id", message) }},
	} {
		for range c.fits - c.held {
			testbed.Must(t, c.publish())
		}
		expectError(t, c.publish(), false, "raise nats.storage_mb")
		stream, err := q.js().Stream(t.Context(), c.stream)
		testbed.Must(t, err)
		if state := stream.CachedInfo().State; state.FirstSeq != 1 || state.Msgs != c.fits {
			t.Errorf("%s holds %d messages from number %d; want %d from the first", c.stream, state.Msgs, state.FirstSeq, c.fits)
		}
	}
	put := func(q *Queue) error {
		return q.Files().Put(t.Context(), "large", bytes.NewReader(make([]byte, 3<<20)), 3<<20)
	}
	expectError(t, put(q), false, "raise nats.storage_mb")
	testbed.Must(t, q.Prepare(t.Context())) // a daemon must start, to empty the stream

	larger := withStorage(8 << 20)
	testbed.Must(t, larger.Prepare(t.Context()))
	testbed.Must(t, larger.Submit(t.Context(), message))
	testbed.Must(t, put(larger))
}

func TestAnOldServerIsRefused(t *testing.T) {
	for version, old := range map[string]bool{"2.9.10": true, "2.10.0-beta": true, "2.10.0": false, "2.15.3-RC.1": false, "3.0.0": false, "": false} {
		if err := checkServerVersion(version); (err != nil) != old {
			t.Errorf("version %q gives %v", version, err)
		}
	}

	// A server tells its version in its greeting.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer listener.Close()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, "INFO {\"version\": \"2.9.10\", \"max_payload\": 1048576}\r\n")
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				fmt.Fprint(conn, "PONG\r\n")
			}
		}
	}()
	q := dial(t, Options{URL: "nats://" + listener.Addr().String()})
	expectError(t, q.Prepare(t.Context()), true, "has version 2.9.10, but graderd needs 2.10.0 or later")
}
