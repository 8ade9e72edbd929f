package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"graderd/internal/contest"
)

// In the database, an archive is cut up so that no host needs a whole one in memory. The last piece is the first that is shorter.
const chunkSize = 1 << 20

// ChangeWithArchive is for a use case that names an archive, whose hash it has checked.
// That is written before the locks are taken, for which every host would wait meanwhile.
func (s *Store) ChangeWithArchive(ctx context.Context, what, sha256 string, archive *io.SectionReader, locks Locks, fn func(Tx) error) error {
	for {
		content := io.NewSectionReader(archive, 0, archive.Size())
		put := func(q Queries) error { return q.addChunks(ctx, sha256, content) }
		var uploaded []Upload
		if s.bucket != nil {
			u, err := s.Upload(ctx, Object{Kind: ArchiveFiles, Name: sha256, Size: archive.Size()}, content)
			if err != nil {
				return fmt.Errorf("%s: %w", what, err)
			}
			uploaded, put = []Upload{u}, nil
		}
		err := s.change(ctx, what, put, locks, func(tx Tx) error {
			if err := tx.Keep(ctx, uploaded...); err != nil {
				return err
			}
			if has, err := tx.HasArchive(ctx, sha256); !has { // another submission had the same, and was deleted
				return cmp.Or(err, errCollected)
			}
			return fn(tx)
		})
		if !errors.Is(err, errCollected) {
			return err
		}
	}
}

// addChunks stores an archive in the database, unless it is there.
func (q Queries) addChunks(ctx context.Context, sha256 string, content io.Reader) error {
	for position := 0; ; position++ {
		chunk, err := io.ReadAll(io.LimitReader(content, chunkSize))
		if err != nil {
			return err
		}
		added, err := affected(ctx, q, "AddChunk", args{"sha256": sha256, "position": position, "data": chunk})
		if err != nil || added == 0 || len(chunk) < chunkSize {
			return err
		}
	}
}

// HasArchive reports whether one is kept, in the database or in the bucket.
func (q Queries) HasArchive(ctx context.Context, sha256 string) (bool, error) {
	return value[bool](ctx, q, "HasArchive", args{"sha256": sha256})
}

// ReadArchive passes one to use, or fails with contest.ErrNoFile. If it has another hash, the last read fails with contest.ErrCorrupt.
func (s *Store) ReadArchive(ctx context.Context, sum string, use func(io.Reader) error) error {
	content := &archiveReader{ctx: ctx, store: s, Object: Object{Kind: ArchiveFiles, Name: sum}}
	if err := content.next(); err != nil {
		return err
	}
	defer func() { content.part.Close() }()
	return use(&checked{content, content.Object, sha256.New()})
}

// CopyArchive writes one to w.
func (s *Store) CopyArchive(ctx context.Context, sum string, w io.Writer) error {
	return s.ReadArchive(ctx, sum, func(content io.Reader) error {
		_, err := io.Copy(w, content)
		return err
	})
}

// An archiveReader reads the pieces that the database has, and the rest from the bucket. So an archive may be moved while it is read.
type archiveReader struct {
	Object
	ctx    context.Context
	store  *Store
	pieces int
	part   io.ReadCloser
	last   bool
}

func (r *archiveReader) Read(p []byte) (int, error) {
	n, err := r.part.Read(p)
	if errors.Is(err, io.EOF) && !r.last {
		err = r.next()
	}
	return n, err
}

func (r *archiveReader) next() error {
	chunk, err := value[[]byte](r.ctx, r.store, "Chunk", args{"sha256": r.Name, "position": r.pieces})
	if err == nil {
		r.part, r.pieces, r.last = io.NopCloser(bytes.NewReader(chunk)), r.pieces+1, len(chunk) < chunkSize
		return nil
	}
	if err := ifNone(err, nil); err != nil {
		return err
	}
	if has, err := r.store.HasArchive(r.ctx, r.Name); !has {
		return cmp.Or(err, fmt.Errorf("%s: %w", r.key(), contest.ErrNoFile))
	}
	rest, err := r.store.openObject(r.ctx, r.Object)
	if err != nil {
		return err
	}
	r.part, r.last = rest, true
	_, err = io.CopyN(io.Discard, rest, int64(r.pieces)*chunkSize)
	return err
}

// WithoutArchives lists those of some submissions whose archives were dropped.
func (q Queries) WithoutArchives(ctx context.Context, submissions []string) ([]string, error) {
	return values[string](ctx, q, "WithoutArchives", args{"submissions": submissions})
}

// DropArchives deletes those of some submissions, but for any that another submission keeps. It returns the bytes that this frees.
func (t Tx) DropArchives(ctx context.Context, submissions []string) (int64, error) {
	if len(submissions) == 0 {
		return 0, nil
	}
	return value[int64](ctx, t, "DropArchives", args{"submissions": submissions})
}
