package store

// A file gets into the bucket in three steps: a row that has it deleted in a day, the upload, and Keep in the transaction that names it.
// So a crash leaves nothing behind for good, and no row names a file that is not there. Whatever stops naming a file makes it due at once.
// Collect deletes it while it holds its row, so another upload of it waits, and an earlier one can no longer be kept.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"graderd/internal/contest"
)

// transfers is how many files one caller moves at once.
const transfers = 8

// A Kind is a folder of the bucket.
type Kind string

// The kinds of Object.
const (
	ArchiveFiles    Kind = "archives"
	PredictionFiles Kind = "predictions"
	FinalLayerFiles Kind = "final-layers" // what is left of dropped predictions
	// SharedFiles are weights and runtime images. They need no Keep, since Collect looks for itself whether they are used.
	SharedFiles Kind = "shared"
)

// An Object is a file in the bucket.
type Object struct {
	Kind     Kind
	Name     string // its SHA-256, or for a final layer that of its prediction
	Size     int64
	Checksum string // its SHA-256; an upload may leave it out if that is its Name
}

func (o Object) key() string { return string(o.Kind) + "/" + o.Name }

// An Upload is an Object that has been written.
type Upload struct {
	Object
	id int64
}

// errCollected means that a file was deleted before the transaction that was to name it had the lock.
var errCollected = errors.New("the file was deleted meanwhile")

// Upload writes a file even if it is there, which mends a damaged one.
func (s *Store) Upload(ctx context.Context, o Object, content io.Reader) (Upload, error) {
	if err := s.ownBucket(ctx); err != nil {
		return Upload{}, err
	}
	id, err := value[int64](ctx, s, "ExpectObject", args{"kind": o.Kind, "name": o.Name, "size": o.Size, "checksum": o.Checksum, "within": 24 * time.Hour})
	if err != nil {
		return Upload{}, err
	}
	return Upload{o, id}, s.put(ctx, o.key(), content, o.Size)
}

// Keep is for the transaction that names some uploads. If it fails, they must be uploaded again.
func (t Tx) Keep(ctx context.Context, uploads ...Upload) error {
	if len(uploads) == 0 {
		return nil
	}
	var b batch
	for _, u := range uploads {
		b.add("KeepObject", args{"kind": u.Kind, "name": u.Name, "id": u.id}).QueryRow(func(row pgx.Row) error {
			return ifNone(row.Scan(nil), errCollected)
		})
	}
	return t.send(ctx, "KeepObject", &b)
}

// Collect deletes the objects that are due, unless a backup is being written.
func (s *Store) Collect(ctx context.Context) (err error) {
	for more := s.bucket != nil; more && err == nil; {
		if err := s.ownBucket(ctx); err != nil {
			return err
		}
		more, err = s.collectSome(ctx)
	}
	return err
}

func (s *Store) collectSome(ctx context.Context) (found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, bucketPatience)
	defer cancel()
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if free, err := value[bool](ctx, Queries{tx}, "TryLock", args{"key": collectLock}); !free {
			return err
		}
		due, err := list[Object](ctx, Queries{tx}, "TakeDueObjects", args{"limit": 4 * transfers})
		if err != nil {
			return err
		}
		found = len(due) > 0
		_, err = inParallel(ctx, due, func(ctx context.Context, o Object) (any, error) { return nil, s.bucket.Delete(ctx, o.key()) })
		return err
	})
	return found, err
}

// ReadObject passes one to use. If it has another hash, the last read fails with contest.ErrCorrupt.
func (s *Store) ReadObject(ctx context.Context, o Object, use func(io.Reader) error) error {
	content, err := s.openObject(ctx, o)
	if err != nil {
		return err
	}
	defer content.Close()
	return use(&checked{content, o, sha256.New()})
}

func (s *Store) openObject(ctx context.Context, o Object) (io.ReadCloser, error) {
	if s.bucket == nil {
		return nil, fmt.Errorf("%s is in a bucket; set storage.url", o.key())
	}
	return s.bucket.Open(ctx, o.key())
}

func (s *Store) fetch(ctx context.Context, o Object) (data []byte, err error) {
	err = s.ReadObject(ctx, o, func(content io.Reader) error {
		data, err = io.ReadAll(content)
		return err
	})
	return data, err
}

// ListShared asks the bucket itself, if there is one, for the names of its SharedFiles.
func (s *Store) ListShared(ctx context.Context) ([]string, error) {
	if s.bucket == nil {
		return nil, nil
	}
	return s.bucket.List(ctx, Object{Kind: SharedFiles}.key())
}

// DeleteShared is for a damaged one of the SharedFiles.
func (s *Store) DeleteShared(ctx context.Context, name string) error {
	if err := s.ownBucket(ctx); err != nil {
		return err
	}
	return s.bucket.Delete(ctx, Object{Kind: SharedFiles, Name: name}.key())
}

type checked struct {
	io.Reader
	want Object
	hash hash.Hash
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.hash.Write(p[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(c.hash.Sum(nil)) != cmp.Or(c.want.Checksum, c.want.Name) {
		err = fmt.Errorf("%s: %w", c.want.key(), contest.ErrCorrupt)
	}
	return n, err
}

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// inParallel gives the results in the order of the items, or none.
func inParallel[In, Out any](ctx context.Context, items []In, do func(context.Context, In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = do(ctx, item)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}
