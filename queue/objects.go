package queue

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"graderd/internal/contest"
)

const (
	// chunkBytes is as much as a message takes, since the server may sync each to disk.
	chunkBytes = 1000 << 10
	// A transfer gets callTimeout, and a second more for every so many bytes.
	slowestRate = 1 << 20
)

// maxObjectName is the most bytes in an object's name. Names go into subjects, and the server
// drops the connection of a client that sends too long a subject.
const maxObjectName = 255

// chunksName matches the part of an object's description, written by its uploader, that goes into a subject.
var chunksName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// ErrNoObject means that a bucket has nothing under a name.
var ErrNoObject = errors.New("no such object")

// A Bucket holds files by name.
type Bucket struct {
	js   jetstream.JetStream
	name string
}

// Uploads is where the pipeline puts archives.
func (q *Queue) Uploads() Bucket { return Bucket{q.js(), uploadsBucket} }

// Files holds weights and runtime images under their SHA-256. The pipeline cannot reach it.
func (q *Queue) Files() Bucket { return Bucket{q.js(), filesBucket} }

func transferTime(size uint64) time.Duration {
	return callTimeout + time.Duration(min(size/slowestRate, 3600))*time.Second
}

// Put stores size bytes under a name, unless it is taken.
func (b Bucket) Put(ctx context.Context, name string, content io.Reader, size int64) (err error) {
	defer contest.Doing(&err, "put %.200q in the bucket %s", name, b.name)
	objects, _, err := b.find(ctx, name)
	if !errors.Is(err, ErrNoObject) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTime(uint64(size)))
	defer cancel()
	_, err = objects.Put(ctx, jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: chunkBytes}}, content)
	return explainFull(err)
}

// List names its objects.
func (b Bucket) List(ctx context.Context) (names []string, err error) {
	all, err := b.list(ctx)
	for _, info := range all {
		names = append(names, info.Name)
	}
	return names, err
}

func (b Bucket) list(ctx context.Context) (_ []*jetstream.ObjectInfo, err error) {
	defer contest.Doing(&err, "list the bucket %s", b.name)
	ctx, cancel := context.WithTimeout(ctx, 4*callTimeout)
	defer cancel()
	objects, err := b.js.ObjectStore(ctx, b.name)
	if err != nil {
		return nil, err
	}
	all, err := objects.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, nil
	}
	return all, err
}

// Delete removes an object.
func (b Bucket) Delete(ctx context.Context, name string) (err error) {
	defer contest.Doing(&err, "delete %.200q from the bucket %s", name, b.name)
	objects, _, err := b.find(ctx, name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return objects.Delete(ctx, name)
}

// Read passes an object's content to use.
func (b Bucket) Read(ctx context.Context, name string, use func(io.Reader) error) error {
	objects, info, err := b.find(ctx, name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTime(info.Size))
	defer cancel()
	content, err := objects.Get(ctx, name)
	if err != nil {
		return err
	}
	// The library's reader notices a deadline but no cancellation, so use reads through a pipe that does.
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		n, err := io.Copy(writer, content)
		if errors.Is(err, jetstream.ErrDigestMismatch) && uint64(n) == info.Size {
			err = nil // every reader checks a hash of its own, and knows what to do about a wrong one
		}
		writer.CloseWithError(err)
		_ = content.Close()
	}()
	return use(reader)
}

func (b Bucket) find(ctx context.Context, name string) (jetstream.ObjectStore, *jetstream.ObjectInfo, error) {
	if len(name) > maxObjectName {
		return nil, nil, contest.Refuse("an object's name may have %d bytes, not %d", maxObjectName, len(name))
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	objects, err := b.js.ObjectStore(ctx, b.name)
	if err != nil {
		return nil, nil, fmt.Errorf("open the bucket %s: %w", b.name, err)
	}
	info, err := objects.GetInfo(ctx, name)
	absent := errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrNameRequired) || errors.Is(err, jetstream.ErrBadObjectMeta)
	// Get would follow a link into any bucket, with our rights.
	if absent || err == nil && (!chunksName.MatchString(info.NUID) || info.Opts != nil && info.Opts.Link != nil) {
		err = fmt.Errorf("%w in %s: %.200q", ErrNoObject, b.name, name)
	}
	return objects, info, err
}

// DeleteWhere removes the objects that it is told to by their SHA-256 and their time, whatever their names.
func (b Bucket) DeleteWhere(ctx context.Context, unwanted func(sha256 string, putAt time.Time) bool) (err error) {
	all, err := b.list(ctx)
	for _, info := range all {
		if sum, _ := jetstream.DecodeObjectDigest(info.Digest); unwanted(hex.EncodeToString(sum), info.ModTime) {
			if failed := b.Delete(ctx, info.Name); !errors.Is(failed, ErrNoObject) && !contest.IsRefusal(failed) {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}
