// Package queue is all of graderd's use of NATS JetStream. Nothing here is the only copy of
// anything that has been acknowledged: what is lost is made again from PostgreSQL and hosts' caches.
package queue

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"graderd/internal/contest"
)

const (
	// callTimeout bounds one request. One that a failing node swallowed is never answered.
	callTimeout = 5 * time.Second
	// fetchWait is how long one request for a message stays open.
	fetchWait = 2 * time.Second
	// ackWait is how soon a message comes again after its host has gone silent.
	ackWait = 5 * time.Second
	// mostHosts may wait for a message at once. NATS's default is 512.
	mostHosts = 10_000
)

// Options say how to reach NATS.
type Options struct {
	URL                       string // one or more, with commas between
	CredentialsFile           string
	CAFile, CertFile, KeyFile string
	Replicas                  int
	StorageBytes              int64 // the size of all streams and buckets together, or 0 for no limit
}

// A Queue is a connection that is made again, for ever, whenever it is lost.
type Queue struct {
	options Options
	log     *zap.Logger

	mu     sync.Mutex
	stream jetstream.JetStream
	closed bool
}

// Connect does not wait for a server to answer.
func Connect(o Options, log *zap.Logger) (*Queue, error) {
	q := &Queue{options: o, log: log}
	return q, q.dial()
}

// js replaces a connection that the library has given up, as it does after any error that it does not know.
func (q *Queue) js() jetstream.JetStream {
	q.mu.Lock()
	defer q.mu.Unlock()
	if conn := q.stream.Conn(); conn.IsClosed() && !q.closed {
		q.log.Warn("connecting to NATS anew", zap.Error(errors.Join(conn.LastError(), q.dial())))
	}
	return q.stream
}

func (q *Queue) dial() error {
	o, log := q.options, q.log
	options := []nats.Option{
		nats.Name("graderd"), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(250 * time.Millisecond), nats.PingInterval(5 * time.Second),
		// A publish fails while there is no connection, and so cannot arrive long after its caller gave up.
		nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS reports an error", zap.Error(err)) }),
	}
	if o.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(o.CredentialsFile))
	}
	if o.CAFile != "" {
		options = append(options, nats.RootCAs(o.CAFile))
	}
	if o.CertFile != "" {
		options = append(options, nats.ClientCert(o.CertFile, o.KeyFile))
	}
	conn, err := nats.Connect(o.URL, options...)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		err = errors.New("nats.url is not a valid URL; percent-encode any special character of its password")
	}
	if err != nil {
		return contest.Refuse("connect to NATS: %w", err)
	}
	q.stream, err = jetstream.New(conn, jetstream.WithDefaultTimeout(callTimeout))
	return err
}

// Close ends the connection.
func (q *Queue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.stream.Conn().Close()
}

// Connected says why there is no connection, if there is none.
func (q *Queue) Connected() error {
	conn := q.js().Conn()
	if conn.IsConnected() {
		return nil
	}
	if err := conn.LastError(); err != nil {
		return fmt.Errorf("not connected to NATS: %w", err)
	}
	return errors.New("not connected to NATS")
}

func (q *Queue) publish(ctx context.Context, subject string, data []byte) (err error) {
	defer contest.Doing(&err, "publish on %s", subject)
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err = q.js().Publish(ctx, subject, data)
	return explainFull(err)
}

// A Delivery is a message that comes again unless it is acknowledged.
type Delivery struct {
	Data     []byte
	StoredAt time.Time
	Count    int // of deliveries so far, this one included
	message  jetstream.Msg
}

// Ack says that the message's effect is committed. If that is lost, the message only comes again.
func (d *Delivery) Ack() { _ = d.message.Ack() }

// Later has the message delivered again after a pause.
func (d *Delivery) Later(pause time.Duration) { _ = d.message.NakWithDelay(pause) }

// Hold keeps the message from being delivered again until ctx ends.
func (d *Delivery) Hold(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(ackWait / 4):
			_ = d.message.InProgress()
		}
	}
}

// next asks for one message, so that none waits here while its timer runs. It is nil if none came.
func (q *Queue) next(ctx context.Context, stream string, config jetstream.ConsumerConfig) (_ *Delivery, err error) {
	defer contest.Doing(&err, "fetch from the stream %s", stream)
	config.AckWait, config.MaxAckPending, config.MaxWaiting = ackWait, -1, mostHosts
	consumer, err := q.consumer(ctx, stream, config)
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, fetchWait)
	defer cancel()
	message, err := consumer.Next(jetstream.FetchContext(waiting))
	if errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	meta, err := message.Metadata()
	if err != nil {
		return nil, err
	}
	return &Delivery{message.Data(), meta.Timestamp, int(meta.NumDelivered), message}, nil
}
