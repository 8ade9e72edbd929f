package queue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	probeStream  = "GRADERD_PROBE"
	probeSubject = "graderd.probe"
	// probeBytes is several pages, since a full disk still takes what fits in a file's last one.
	probeBytes = 16 << 10
)

// ProbeWrite reports whether NATS can store a message, and whether each of graderd's streams and buckets would.
// It keeps nothing, and no consumer sees it.
func (q *Queue) ProbeWrite(ctx context.Context) error {
	if err := q.Connected(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for _, name := range []string{submissionsStream, workStream, eventsStream, bucketPrefix + uploadsBucket, bucketPrefix + filesBucket} {
		stream, err := q.js().Stream(ctx, name)
		if err == nil {
			err = lastingFailure(ctx, stream)
		}
		if err != nil {
			return fmt.Errorf("write to the NATS stream %s: %w", name, err)
		}
	}
	if err := q.storeProbe(ctx); err != nil {
		return fmt.Errorf("write to NATS: %w", err)
	}
	return nil
}

func (q *Queue) storeProbe(ctx context.Context) error {
	config := jetstream.StreamConfig{Name: probeStream, Subjects: []string{probeSubject}, MaxMsgs: 1, MaxMsgSize: 2 * probeBytes}
	if err := q.ensureStream(ctx, config); err != nil {
		return err
	}
	stream, err := q.js().Stream(ctx, probeStream)
	if err != nil {
		return err
	}
	// The next probe makes it anew. Or else an earlier probe's failure would pass for the server's until a restart.
	if err := lastingFailure(ctx, stream); err != nil {
		return errors.Join(err, q.js().DeleteStream(ctx, probeStream))
	}
	if err := q.publish(ctx, probeSubject, make([]byte, probeBytes)); err != nil {
		return err
	}
	return stream.Purge(ctx)
}

// lastingFailure returns the failed write after which a stream refuses all others, until its server is restarted.
// A stream's description does not show that, but the answer to deleting a message does, even one that cannot exist.
func lastingFailure(ctx context.Context, stream jetstream.Stream) error {
	if stream.CachedInfo().Config.Replicas > 1 {
		return nil // a node that has given up leaves the lead to another
	}
	err := stream.DeleteMsg(ctx, math.MaxInt64)
	if errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) && strings.Contains(err.Error(), "stream store EOF") {
		return nil
	}
	return err
}
