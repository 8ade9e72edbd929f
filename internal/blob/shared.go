package blob

import (
	"context"
	"errors"
	"fmt"
	"io"

	"graderd/internal/contest"
	"graderd/queue"
	"graderd/store"
)

// Shared holds weights and runtime images by their SHA-256: in the bucket if there is one, and else in NATS.
// It also finds those that NATS has from before the bucket.
type Shared struct {
	Store *store.Store
	Queue *queue.Queue
}

// Put stores a file whose hash the caller has checked.
func (s Shared) Put(ctx context.Context, sum string, content io.Reader, size int64) error {
	if !s.Store.HasBucket() {
		return s.Queue.Files().Put(ctx, sum, content, size)
	}
	_, err := s.Store.Upload(ctx, store.Object{Kind: store.SharedFiles, Name: sum, Size: size}, content)
	return err
}

// List gives the set of all that it has.
func (s Shared) List(ctx context.Context) (map[string]bool, error) {
	inNATS, err := s.Queue.Files().List(ctx)
	if err != nil {
		return nil, err
	}
	inBucket, err := s.Store.ListShared(ctx) // last, since files move this way
	all := map[string]bool{}
	for _, sum := range append(inNATS, inBucket...) {
		all[sum] = true
	}
	return all, err
}

// Read passes a file to use, or fails with contest.ErrNoFile. If use finds it corrupt, it is deleted, so that a sound copy can take its place.
func (s Shared) Read(ctx context.Context, sum string, use func(io.Reader) error) error {
	err := s.Queue.Files().Read(ctx, sum, use) // first, since files move from there
	switch {
	case errors.Is(err, contest.ErrCorrupt):
		return errors.Join(err, s.DeleteFromNATS(ctx, sum))
	case !errors.Is(err, queue.ErrNoObject):
		return err
	case !s.Store.HasBucket():
		return fmt.Errorf("%s: %w", sum, contest.ErrNoFile)
	}
	err = s.Store.ReadObject(ctx, store.Object{Kind: store.SharedFiles, Name: sum}, use)
	if errors.Is(err, contest.ErrCorrupt) {
		return errors.Join(err, s.Store.DeleteShared(ctx, sum))
	}
	return err
}

// DeleteFromNATS does not mind a file that is gone.
func (s Shared) DeleteFromNATS(ctx context.Context, sum string) error {
	if err := s.Queue.Files().Delete(ctx, sum); !errors.Is(err, queue.ErrNoObject) {
		return err
	}
	return nil
}
