package queue

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go/jetstream"

	"graderd/internal/contest"
)

// A server reserves all of a stream's size at once, and refuses the stream if its disk or the account has less.
// No default would suit both a small disk and a large contest, so streams have sizes only with Options.StorageBytes.

// percentOfStorage divides Options.StorageBytes. configs/graderd.toml has these shares too.
var percentOfStorage = map[string]int64{
	bucketPrefix + filesBucket:   60,
	bucketPrefix + uploadsBucket: 30,
	eventsStream:                 7,
	submissionsStream:            1,
	workStream:                   1,
	probeStream:                  1,
}

// The server's errors about sizes, which the library does not name.
const (
	sizeRequired     jetstream.ErrorCode = 10113
	sizeAboveLimit   jetstream.ErrorCode = 10122 // the account's limit for one stream
	storageExhausted jetstream.ErrorCode = 10047
)

// sizeOf is 0 for no limit.
func (q *Queue) sizeOf(stream string) int64 {
	return q.options.StorageBytes * percentOfStorage[stream] / 100
}

// checkResize refuses to shrink a stream to near what it holds, since the server would drop the oldest messages to fit.
// The margin is for those that arrive before the change does.
func (q *Queue) checkResize(stream *jetstream.StreamInfo, size int64) error {
	shrinks := stream.Config.MaxBytes <= 0 || size < stream.Config.MaxBytes
	if shrinks && stream.State.Bytes > uint64(size)/10*9 {
		return contest.Refuse("nats.storage_mb is %d, which gives the stream %s %s, but it holds %s already; raise the setting",
			q.options.StorageBytes>>20, stream.Config.Name, humanize.IBytes(uint64(size)), humanize.IBytes(stream.State.Bytes))
	}
	return nil
}

// explainSize names the setting in an error that the setting can mend.
func (q *Queue) explainSize(err error) error {
	answer, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return err
	}
	megabytes := q.options.StorageBytes >> 20
	switch {
	case answer.ErrorCode == sizeRequired:
		return contest.Refuse("the NATS account requires a size for every stream; set nats.storage_mb to the MiB that graderd may reserve there")
	case megabytes == 0:
		return err
	case answer.ErrorCode == sizeAboveLimit:
		return contest.Refuse("%w; nats.storage_mb is %d, so lower that or raise the account's limit", err, megabytes)
	case answer.ErrorCode == storageExhausted: // no refusal, since room may be made while a daemon waits
		return fmt.Errorf("%w; nats.storage_mb is %d, so lower that or give the account and its servers more storage", err, megabytes)
	}
	return err
}

// explainFull names the setting if a stream has refused a message because it has reached its size.
func explainFull(err error) error {
	// The error's code is that of any failure to store.
	if err != nil && strings.Contains(err.Error(), "maximum bytes exceeded") {
		return fmt.Errorf("%w; the stream is full, so raise nats.storage_mb", err)
	}
	return err
}
