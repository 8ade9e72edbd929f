package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// ClearTakenOffers removes the offers that were acknowledged but are still stored, as happens when the server's disk
// is full. A server on its own never removes or delivers them, and their shards could not be offered again.
// Removing one too many does no harm, as the offer is repeated.
func (q *Queue) ClearTakenOffers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stream, err := q.js().Stream(ctx, workStream)
	if err != nil || stream.CachedInfo().State.Msgs == 0 {
		return err
	}
	consumers := stream.ListConsumers(ctx)
	for consumer := range consumers.Info() {
		err = errors.Join(err, clearUpTo(ctx, stream, consumer.Config.FilterSubject, consumer.AckFloor.Stream))
	}
	return errors.Join(err, consumers.Err())
}

func clearUpTo(ctx context.Context, stream jetstream.Stream, subjects string, last uint64) error {
	for next := stream.CachedInfo().State.FirstSeq; next <= last; {
		offer, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(subjects))
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && offer.Sequence > last {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read an offer: %w", err)
		}
		// The server or another host may have removed it just now. If it stays, the next call finds it.
		_ = stream.DeleteMsg(ctx, offer.Sequence)
		next = offer.Sequence + 1
	}
	return nil
}
