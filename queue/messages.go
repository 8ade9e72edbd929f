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

// An Offer tells the hosts that serve a lane of a shard.
type Offer struct {
	Lane  Lane
	Shard int64
}

// SetOffers publishes those that are due and not out, and removes the others.
// It asks what is due after it has seen what is out, so that it removes no newer offer of another host's.
func (q *Queue) SetOffers(ctx context.Context, due func() ([]Offer, error)) error {
	looking, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stream, err := q.js().Stream(looking, workStream)
	if err != nil {
		return err
	}
	info, err := stream.Info(looking, jetstream.WithSubjectFilter(workPrefix+">"))
	if err != nil {
		return err
	}
	offers, err := due()
	if err != nil {
		return err
	}
	out := info.State.Subjects
	for _, offer := range offers {
		subject := fmt.Sprintf("%s%s.%d", workPrefix, offer.Lane.token(), offer.Shard)
		if out[subject] > 0 {
			delete(out, subject)
			continue
		}
		err := q.publish(ctx, subject, strconv.AppendInt(nil, offer.Shard, 10))
		if refused, ok := errors.AsType[*jetstream.APIError](err); err != nil && (!ok || refused.ErrorCode != subjectIsFull) {
			return err
		}
	}
	for subject := range out {
		// A host may have taken it just now. If it stays, the next call finds it.
		if stale, err := stream.GetLastMsgForSubject(ctx, subject); err == nil {
			_ = stream.DeleteMsg(ctx, stale.Sequence)
		}
	}
	return nil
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
