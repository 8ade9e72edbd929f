package queue

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func connect(t *testing.T) *Queue {
	q, err := Connect(Options{URL: testbed.StartNATS(t, 1, "").URL("graderd"), Replicas: 1}, zap.NewNop())
	testbed.Must(t, err)
	t.Cleanup(q.Close)
	testbed.Eventually(t, "NATS is prepared", func() bool { return q.Prepare(t.Context()) == nil })
	return q
}

// offer makes these the only ones that are out.
func (q *Queue) offer(t *testing.T, offers ...Offer) {
	t.Helper()
	testbed.Must(t, q.SetOffers(t.Context(), func() ([]Offer, error) { return offers, nil }))
}

// takeOffer asks until one comes, as a host does, and acknowledges it.
func (q *Queue) takeOffer(t *testing.T, lane Lane) (shard int64) {
	t.Helper()
	var offer *Delivery
	testbed.Eventually(t, "an offer comes", func() bool {
		var err error
		shard, offer, err = q.NextOffer(t.Context(), lane)
		testbed.Must(t, err)
		return offer != nil
	})
	testbed.Must(t, offer.message.DoubleAck(t.Context()))
	return shard
}

func TestShardIsOfferedOnceUntilItIsTakenOrNoLongerDue(t *testing.T) {
	q := connect(t)
	narrow, wide, sealed := Lane{Cores: 1}, Lane{Cores: 2}, Lane{Cores: 1, Sealed: true}
	q.offer(t, Offer{narrow, 6}, Offer{narrow, 7}, Offer{narrow, 7}, Offer{sealed, 5})
	q.offer(t, Offer{narrow, 7}, Offer{narrow, 8}, Offer{wide, 9})
	expect := func(lane Lane, want int64) {
		t.Helper()
		if shard := q.takeOffer(t, lane); shard != want {
			t.Fatalf("got shard %d, want %d", shard, want)
		}
	}
	expect(wide, 9)
	expect(narrow, 7)
	expect(narrow, 8)
	q.offer(t, Offer{sealed, 10}, Offer{narrow, 7})
	expect(narrow, 7)
	expect(sealed, 10)
}

func TestLongObjectNameIsRefusedBeforeItCostsTheConnection(t *testing.T) {
	q := connect(t)
	err := q.Uploads().Read(t.Context(), strings.Repeat("x", 5000), func(io.Reader) error { return nil })
	if !contest.IsRefusal(err) {
		t.Errorf("got %v", err)
	}
}

func TestConnectionThatTheLibraryGivesUpIsMadeAnew(t *testing.T) {
	q := connect(t)
	first := q.js().Conn()
	_ = first.Publish(strings.Repeat("x", 5000), nil) // the server answers with an error that ends the connection
	testbed.Eventually(t, "the connection is closed", first.IsClosed)
	testbed.Eventually(t, "a message goes out", func() bool { return q.Submit(t.Context(), nil) == nil })
}

func TestReadingAnObjectStopsWhenCancelled(t *testing.T) {
	q := connect(t)
	content := strings.Repeat("x", 3*chunkBytes)
	testbed.Must(t, q.Files().Put(t.Context(), "name", strings.NewReader(content), int64(len(content))))
	ctx, cancel := context.WithCancel(t.Context())
	err := q.Files().Read(ctx, "name", func(r io.Reader) error {
		cancel()
		// Another goroutine passes the cancellation on, and a fast reader could finish first.
		var err error
		testbed.Eventually(t, "reading fails", func() bool {
			_, err = r.Read(make([]byte, 1))
			return err != nil
		})
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
