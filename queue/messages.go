package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// subjectIsFull is the server's answer to a second message on a shard's subject.
const subjectIsFull jetstream.ErrorCode = 10077

// Submit publishes a submission's message, as the pipeline does.
func (q *Queue) Submit(ctx context.Context, message []byte) error {
	return q.publish(ctx, submitSubject, message)
}

// NextSubmission waits a little for a submission's message. It is nil if none came.
func (q *Queue) NextSubmission(ctx context.Context) (*Delivery, error) {
	return q.next(ctx, submissionsStream, jetstream.ConsumerConfig{Durable: "intake"})
}

// A Stored is a message, and when NATS stored it.
type Stored struct {
	Data []byte
	At   time.Time
}

// WaitingSubmissions reads at most so many of the messages that no host has acknowledged, oldest first. It takes none of them.
func (q *Queue) WaitingSubmissions(ctx context.Context, most int) (waiting []Stored, err error) {
	ctx, cancel := context.WithTimeout(ctx, 4*callTimeout)
	defer cancel()
	stream, err := q.js().Stream(ctx, submissionsStream)
	if err != nil {
		return nil, err
	}
	state := stream.CachedInfo().State
	for next := state.FirstSeq; state.Msgs > 0 && next <= state.LastSeq && len(waiting) < most; {
		message, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(submitSubject))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		waiting, next = append(waiting, Stored{message.Data, message.Time}), message.Sequence+1
	}
	return waiting, nil
}

// A Lane holds the offers of the shards that need so many cores, and are of one kind.
type Lane struct {
	Cores  int
	Sealed bool
}

func (l Lane) token() string {
	if l.Sealed {
		return fmt.Sprint(l.Cores, "-sealed")
	}
	return fmt.Sprint(l.Cores)
}

// Offer tells the hosts that serve a lane of a shard, unless an offer of it is still out.
func (q *Queue) Offer(ctx context.Context, lane Lane, shard int64) error {
	err := q.publish(ctx, fmt.Sprintf("%s%s.%d", workPrefix, lane.token(), shard), strconv.AppendInt(nil, shard, 10))
	if refused, ok := errors.AsType[*jetstream.APIError](err); ok && refused.ErrorCode == subjectIsFull {
		return nil
	}
	return err
}

// NextOffer waits a little for a shard of the lane. The Delivery is nil if none came.
// An offer proves nothing: only the database can say that the shard is free.
func (q *Queue) NextOffer(ctx context.Context, lane Lane) (shard int64, d *Delivery, err error) {
	d, err = q.next(ctx, workStream, jetstream.ConsumerConfig{Durable: "cores-" + lane.token(), FilterSubject: workPrefix + lane.token() + ".*"})
	if d != nil {
		shard, _ = strconv.ParseInt(string(d.Data), 10, 64) // no shard has the number 0
	}
	return shard, d, err
}

// PublishEvent sends news of a submission. The id is empty if a rejected message had none.
func (q *Queue) PublishEvent(ctx context.Context, id string, event []byte) error {
	return q.publish(ctx, eventsPrefix+cmp.Or(id, "_"), event)
}

// EventsEpoch is a text that grows, in byte order, whenever the events' stream is made anew.
func (q *Queue) EventsEpoch(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stream, err := q.js().Stream(ctx, eventsStream)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%020d", stream.CachedInfo().Created.UnixMicro()), nil
}

// PurgeEvents removes a submission's events.
func (q *Queue) PurgeEvents(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stream, err := q.js().Stream(ctx, eventsStream)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(eventsPrefix+id))
}
