package queue

import (
	"context"
	"errors"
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
	// A bucket is kept in a stream whose name has this prefix.
	bucketPrefix = "OBJ_"

	submitSubject = "graderd.submit"
	workPrefix    = "graderd.work."
	eventsPrefix  = "graderd.events."
)

// Retention is how long NATS keeps events and uploads.
const Retention = 14 * 24 * time.Hour

const maxMessageBytes = 64 << 10

// Prepare makes whatever stream, bucket or consumer is missing, and gives each its configured replicas and size.
// It refuses a server that is too old, and a size that cannot work.
func (q *Queue) Prepare(ctx context.Context) error {
	if err := q.Connected(); err != nil {
		return err
	}
	if err := checkServerVersion(q.js().Conn().ConnectedServerVersion()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	// A full stream refuses new messages, so that their sender still has them.
	for _, config := range []jetstream.StreamConfig{
		{
			Name: submissionsStream, Subjects: []string{submitSubject}, Retention: jetstream.WorkQueuePolicy,
			MaxMsgSize: maxMessageBytes, Discard: jetstream.DiscardNew,
		},
		// A shard has a subject of its own, which takes no second message. So two hosts cannot offer it twice.
		{
			Name: workStream, Subjects: []string{workPrefix + "*.*"}, Retention: jetstream.WorkQueuePolicy,
			MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true,
		},
		{Name: eventsStream, Subjects: []string{eventsPrefix + "*"}, MaxAge: Retention, Discard: jetstream.DiscardNew},
	} {
		if err := q.ensureStream(ctx, config); err != nil {
			return err
		}
	}
	for _, config := range []jetstream.ObjectStoreConfig{{Bucket: uploadsBucket, TTL: Retention}, {Bucket: filesBucket}} {
		if err := q.ensureBucket(ctx, config); err != nil {
			return err
		}
	}
	// The pipeline may not make consumers: one that it named itself could deliver to any subject.
	_, err := q.consumer(ctx, eventsStream, jetstream.ConsumerConfig{Durable: "pipeline"})
	return err
}

func (q *Queue) ensureStream(ctx context.Context, config jetstream.StreamConfig) error {
	config.Replicas = q.options.Replicas
	config.MaxBytes = q.sizeOf(config.Name)
	err := q.update(ctx, config.Name, config.Discard)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = q.js().CreateStream(ctx, config)
	}
	contest.Doing(&err, "prepare the stream %s", config.Name)
	return q.explainSize(err)
}

func (q *Queue) ensureBucket(ctx context.Context, config jetstream.ObjectStoreConfig) error {
	stream := bucketPrefix + config.Bucket
	config.Replicas = q.options.Replicas
	config.MaxBytes = q.sizeOf(stream)
	err := q.update(ctx, stream, jetstream.DiscardNew)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = q.js().CreateObjectStore(ctx, config)
	}
	contest.Doing(&err, "prepare the stream %s", stream)
	return q.explainSize(err)
}

// update never lowers the number of replicas, so that one host's stale setting cannot weaken the cluster.
// A host that is given no size leaves the stream's alone.
func (q *Queue) update(ctx context.Context, name string, whenFull jetstream.DiscardPolicy) error {
	stream, err := q.js().Stream(ctx, name)
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	config := info.Config
	config.Replicas = max(config.Replicas, q.options.Replicas)
	if size := q.sizeOf(name); size > 0 && size != config.MaxBytes {
		if err := q.checkResize(info, size); err != nil {
			return err
		}
		config.MaxBytes, config.Discard = size, whenFull
	}
	if config.Replicas == info.Config.Replicas && config.MaxBytes == info.Config.MaxBytes {
		return nil
	}
	_, err = q.js().UpdateStream(ctx, config)
	return err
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
