package queue

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"graderd/internal/embedded"
	"graderd/internal/testbed"
)

// A smallNATS is a Queue whose server has a small disk.
type smallNATS struct {
	*Queue
	*testbed.Disk
	t    *testing.T
	logs *observer.ObservedLogs // of a private server
}

const smallDisk = 32 << 20

func (s *smallNATS) startPrivate() {
	core, logs := observer.New(zap.WarnLevel)
	server, err := embedded.StartNATS(s.t.Context(), s.Dir, "127.0.0.1:0", zap.New(core))
	testbed.Must(s.t, err)
	s.t.Cleanup(server.Stop)
	s.logs = logs
	s.connect(server.URL)
}

func (s *smallNATS) connect(url string) {
	q, err := Connect(Options{URL: url, Replicas: 1}, zap.NewNop())
	testbed.Must(s.t, err)
	s.t.Cleanup(q.Close)
	s.Queue = q
	testbed.Eventually(s.t, "NATS is prepared", func() bool { return q.Prepare(s.t.Context()) == nil })
}

func newSmallNATS(t *testing.T) *smallNATS {
	t.Parallel()
	return &smallNATS{t: t, Disk: testbed.NewDisk(t, smallDisk)}
}

// shortWait is for calls that may fail, since a stream that cannot write never answers.
const shortWait = 300 * time.Millisecond

func (s *smallNATS) try(call func(context.Context) error) error { return s.tryFor(shortWait, call) }

func (s *smallNATS) tryFor(wait time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(s.t.Context(), wait)
	defer cancel()
	return call(ctx)
}

// eventually gives each try longer, as a busy host may never answer within shortWait.
func (s *smallNATS) eventually(what string, call func(context.Context) error) {
	s.t.Helper()
	wait := shortWait
	testbed.Eventually(s.t, what, func() bool {
		err := s.tryFor(wait, call)
		wait += shortWait / 6
		return err == nil
	})
}

// breakBucket writes to a full disk until the bucket has given up. A try alone may end before the server has written.
func (s *smallNATS) breakBucket(b Bucket) {
	s.t.Helper()
	wait := shortWait
	testbed.Eventually(s.t, b.name+" gives up", func() bool {
		_ = s.tryFor(wait, s.put(b, "x", chunkBytes))
		wait += shortWait / 6
		said := fmt.Sprint(s.ProbeWrite(s.t.Context()))
		return strings.Contains(said, b.name) && strings.Contains(said, "no space left")
	})
}

func (s *smallNATS) put(b Bucket, name string, size int) func(context.Context) error {
	return func(ctx context.Context) error {
		return b.Put(ctx, name, bytes.NewReader(contentOf(name, size)), int64(size))
	}
}

func contentOf(name string, size int) []byte { return bytes.Repeat([]byte(name), size)[:size] }

func (s *smallNATS) expectObject(b Bucket, name string, size int) {
	s.t.Helper()
	testbed.Must(s.t, b.Read(s.t.Context(), name, func(r io.Reader) error {
		content, err := io.ReadAll(r)
		if !bytes.Equal(content, contentOf(name, size)) {
			s.t.Errorf("the object %s has changed", name)
		}
		return err
	}))
}

// drain returns and acknowledges a stream's messages, up to one that reads "last".
func (s *smallNATS) drain(next func(context.Context) (*Delivery, error)) map[string]bool {
	s.t.Helper()
	got := map[string]bool{}
	for !got["last"] {
		testbed.Eventually(s.t, "a message comes", func() bool {
			d, _ := next(s.t.Context())
			if d != nil {
				got[strings.TrimSpace(string(d.Data))] = true
				d.Ack()
			}
			return d != nil
		})
	}
	return got
}

func TestPrivateNATSRecoversFromAFullDiskAndLosesNothing(t *testing.T) {
	s := newSmallNATS(t)
	s.startPrivate()
	epoch, err := s.EventsEpoch(t.Context())
	testbed.Must(t, err)
	streams := map[string]func(context.Context, []byte) error{
		"submission": s.Submit,
		"event":      func(ctx context.Context, data []byte) error { return s.PublishEvent(ctx, "id", data) },
	}
	buckets := []Bucket{s.Uploads(), s.Files()}
	var acknowledged []string
	const outages, objectBytes = 3, chunkBytes + 1
	for outage := range outages {
		for _, b := range buckets {
			s.eventually(b.name+" takes an object", s.put(b, fmt.Sprint("kept-", outage), objectBytes))
		}
		s.Fill()
		for kind, publish := range streams {
			// The first few fit in the last page of the stream's file, and one is cut short.
			for i := 0; ; i++ {
				name := fmt.Sprint(kind, "-", outage, "-", i)
				if s.try(func(ctx context.Context) error { return publish(ctx, fmt.Appendf(nil, "%-*s", 300+211*outage, name)) }) != nil {
					break
				}
				acknowledged = append(acknowledged, name)
			}
		}
		for _, b := range buckets {
			if s.try(s.put(b, "refused", objectBytes)) == nil {
				t.Errorf("%s took an object on a full disk", b.name)
			}
		}
		if s.try(s.ProbeWrite) == nil {
			t.Error("the probe passed on a full disk")
		}
		s.expectObject(s.Files(), "kept-0", objectBytes)
		s.Free()
		s.eventually("the probe passes", s.ProbeWrite)
		for kind, publish := range streams {
			name := fmt.Sprint(kind, "-", outage)
			testbed.Must(t, publish(t.Context(), []byte(name)))
			acknowledged = append(acknowledged, name)
		}
	}

	for _, publish := range streams {
		testbed.Must(t, publish(t.Context(), []byte("last")))
	}
	submissions := s.drain(s.NextSubmission)
	events := s.drain(func(ctx context.Context) (*Delivery, error) {
		return s.next(ctx, eventsStream, jetstream.ConsumerConfig{Durable: "pipeline"})
	})
	for _, name := range acknowledged {
		if !submissions[name] && !events[name] {
			t.Errorf("%s was acknowledged and is lost", name)
		}
	}
	for _, b := range buckets {
		testbed.Must(t, s.put(b, "refused", objectBytes)(t.Context()))
		s.expectObject(b, "refused", objectBytes)
		for outage := range outages {
			s.expectObject(b, fmt.Sprint("kept-", outage), objectBytes)
		}
	}
	if now, err := s.EventsEpoch(t.Context()); now != epoch {
		t.Errorf("the events' stream was made anew (%v)", err)
	}
}

func TestOfferTakenOnAFullDiskCanBeMadeAgain(t *testing.T) {
	s := newSmallNATS(t)
	s.startPrivate()
	// Taking an offer writes 30 bytes, so these do not all fit in a file's last page.
	const shards = 200
	var all []Offer
	for shard := range int64(shards) {
		all = append(all, Offer{Lane{Cores: 1}, 1 + shard})
	}
	take := func() int64 { return s.takeOffer(t, Lane{Cores: 1}) }
	s.offer(t, all...)
	take() // makes the consumer
	s.Fill()
	for range shards - 1 {
		take()
	}
	if err := s.ProbeWrite(t.Context()); err == nil || !strings.Contains(err.Error(), workStream) {
		t.Fatalf("the probe says %v", err)
	}
	s.Free()
	s.eventually("the probe passes", s.ProbeWrite)

	all = append(all, Offer{Lane{Cores: 1}, shards + 1})
	s.offer(t, all...)
	testbed.Must(t, s.ClearTakenOffers(t.Context()))
	s.offer(t, all...)
	taken := map[int64]bool{}
	for range all {
		taken[take()] = true
	}
	if len(taken) != len(all) {
		t.Errorf("%d of %d shards were offered", len(taken), len(all))
	}
}

func TestNATSThatStartsOnAFullDiskUsesTheRoomThatIsMadeLater(t *testing.T) {
	s := newSmallNATS(t)
	spare := filepath.Join(s.Dir, "spare")
	testbed.Must(t, os.WriteFile(spare, make([]byte, 2<<20), 0o600))
	s.Fill()
	core, logs := observer.New(zap.WarnLevel)
	go func() {
		testbed.Eventually(t, "the server waits", func() bool { return logs.FilterMessageSnippet("waits").Len() > 0 })
		_ = os.Remove(spare)
	}()
	server, err := embedded.StartNATS(t.Context(), s.Dir, "127.0.0.1:0", zap.New(core))
	testbed.Must(t, err)
	t.Cleanup(server.Stop)
	s.connect(server.URL)
	s.Free()
	testbed.Must(t, s.put(s.Files(), "x", smallDisk/4)(t.Context()))
}

func TestClientCannotMakeThePrivateNATSRestart(t *testing.T) {
	s := newSmallNATS(t)
	s.startPrivate()
	const text = "Filestore [X] Critical write error: no space left on device"
	if _, err := nats.Connect(s.js().Conn().ConnectedAddr(), nats.Name(text), nats.UserInfo(text, "wrong")); err == nil {
		t.Fatal("a wrong password was accepted")
	}
	// A real failure comes second, so it is the cause of the restart only if the first was none.
	s.Fill()
	_ = s.try(s.ProbeWrite)
	s.breakBucket(s.Files())
	s.Free()
	restarts := func() []observer.LoggedEntry { return s.logs.FilterMessageSnippet("restarting").All() }
	testbed.Eventually(t, "the server restarts", func() bool { return len(restarts()) > 0 })
	if cause := fmt.Sprint(restarts()[0].ContextMap()); s.logs.FilterMessageSnippet(text).Len() == 0 || strings.Contains(cause, text) {
		t.Errorf("the cause is %s, in %v", cause, s.logs.All())
	}
}

func TestProbeOfAnOutsideNATSFailsOnlyWhileWritesDo(t *testing.T) {
	s := newSmallNATS(t)
	cluster := testbed.StartNATS(t, 1, "")
	node := cluster[0]
	node.Stop(syscall.SIGKILL)
	store := filepath.Join(node.Dir, "store")
	testbed.Must(t, os.RemoveAll(store))
	testbed.Must(t, os.Symlink(s.Dir, store))
	node.Start()
	s.connect(cluster.URL("graderd"))

	testbed.Must(t, s.ProbeWrite(t.Context()))
	before := s.Used()
	for range 100 {
		testbed.Must(t, s.ProbeWrite(t.Context()))
	}
	if grown := s.Used() - before; grown > 4*probeBytes {
		t.Errorf("100 probes kept %d bytes", grown)
	}
	s.Fill()
	for range 5 {
		if s.try(s.ProbeWrite) == nil {
			t.Error("the probe passed on a full disk")
		}
	}
	s.Free()
	s.eventually("the probe passes", s.ProbeWrite)

	s.Fill()
	s.breakBucket(s.Uploads())
	s.Free()
	if err := s.ProbeWrite(t.Context()); err == nil || !strings.Contains(err.Error(), uploadsBucket) || !strings.Contains(err.Error(), "no space left") {
		t.Errorf("with a bucket that has given up, the probe says %v", err)
	}
	node.Stop(syscall.SIGINT)
	node.Start()
	s.eventually("the probe passes", s.ProbeWrite)
}

func TestProbeOfAClusterPassesWhileMostNodesRun(t *testing.T) {
	t.Parallel()
	cluster := testbed.StartNATS(t, 3, "")
	q, err := Connect(Options{URL: cluster.URL("graderd"), Replicas: 3}, zap.NewNop())
	testbed.Must(t, err)
	t.Cleanup(q.Close)
	s := &smallNATS{Queue: q, t: t}
	s.eventually("NATS is prepared", q.Prepare)
	s.eventually("the probe passes", q.ProbeWrite)
	cluster[0].Stop(syscall.SIGINT)
	s.eventually("the probe passes without one node", q.ProbeWrite)
	cluster[1].Stop(syscall.SIGKILL)
	if s.try(q.ProbeWrite) == nil {
		t.Error("the probe passed with one node of three")
	}
}
