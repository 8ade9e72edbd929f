package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"graderd/internal/contest"
)

// configs/nats-users.conf and docs/pipeline.md have these names too.
const (
	submissionsStream = "GRADERD_SUBMISSIONS"
	workStream        = "GRADERD_WORK"
	eventsStream      = "GRADERD_EVENTS"
	uploadsBucket     = "graderd-uploads"
	filesBucket       = "graderd-files"

	submitSubject = "graderd.submit"
	workPrefix    = "graderd.work."
	eventsPrefix  = "graderd.events."
)

// Retention is how long NATS keeps events and uploads.
const Retention = 14 * 24 * time.Hour

const maxMessageBytes = 64 << 10

// Prepare makes whatever stream, bucket or consumer is missing, and gives each the configured number of replicas.
func (q *Queue) Prepare(ctx context.Context) error {
	if err := q.Connected(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	for _, config := range []jetstream.StreamConfig{
		{Name: submissionsStream, Subjects: []string{submitSubject}, Retention: jetstream.WorkQueuePolicy, MaxMsgSize: maxMessageBytes},
		// A shard has a subject of its own, which takes no second message. That makes Offer idempotent.
		{
			Name: workStream, Subjects: []string{workPrefix + "*.*"}, Retention: jetstream.WorkQueuePolicy,
			MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true,
		},
		{Name: eventsStream, Subjects: []string{eventsPrefix + "*"}, MaxAge: Retention},
	} {
		config.Replicas = q.options.Replicas
		err := q.ensure(ctx, config.Name, func() error { _, err := q.js().CreateStream(ctx, config); return err })
		if err != nil {
			return err
		}
	}
	for _, config := range []jetstream.ObjectStoreConfig{{Bucket: uploadsBucket, TTL: Retention}, {Bucket: filesBucket}} {
		config.Replicas = q.options.Replicas
		err := q.ensure(ctx, "OBJ_"+config.Bucket, func() error { _, err := q.js().CreateObjectStore(ctx, config); return err })
		if err != nil {
			return err
		}
	}
	// The pipeline may not make consumers: one that it named itself could deliver to any subject.
	_, err := q.consumer(ctx, eventsStream, jetstream.ConsumerConfig{Durable: "pipeline"})
	return err
}

// ensure never lowers the number of replicas, so that one host's stale setting cannot weaken the cluster.
func (q *Queue) ensure(ctx context.Context, name string, create func() error) error {
	stream, err := q.js().Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = create()
	} else if err == nil && stream.CachedInfo().Config.Replicas < q.options.Replicas {
		config := stream.CachedInfo().Config
		config.Replicas = q.options.Replicas
		_, err = q.js().UpdateStream(ctx, config)
	}
	if err != nil {
		return fmt.Errorf("prepare the stream %s: %w", name, err)
	}
	return nil
}

func (q *Queue) consumer(ctx context.Context, stream string, config jetstream.ConsumerConfig) (_ jetstream.Consumer, err error) {
	defer contest.Doing(&err, "find the consumer %s", config.Durable)
	if err := q.Connected(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	consumer, err := q.js().Consumer(ctx, stream, config.Durable)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return q.js().CreateConsumer(ctx, stream, config)
	}
	return consumer, err
}
