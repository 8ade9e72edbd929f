package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"graderd/internal/contest"
)

const (
	// ownerKey holds the id of the contest whose files a bucket has.
	ownerKey = "contest"
	// bucketPatience is for a call that moves no data. It ends before idleLimit does.
	bucketPatience = 10 * time.Second
)

// A Bucket holds files by key. Package blob has the one for S3.
type Bucket interface {
	URL() string
	Put(ctx context.Context, key string, content io.Reader, size int64) error
	// Open fails with contest.ErrNoFile for a key that it lacks.
	Open(ctx context.Context, key string) (io.ReadCloser, error)
	// Delete does not mind a file that is gone.
	Delete(ctx context.Context, key string) error
	// List gives what follows a prefix in each key that has it.
	List(ctx context.Context, prefix string) ([]string, error)
}

// UseBucket makes new files go there. It must come before any other call.
func (s *Store) UseBucket(b Bucket) { s.bucket = b }

// HasBucket reports whether new files go to one.
func (s *Store) HasBucket() bool { return s.bucket != nil }

type bucketFacts struct {
	ID, URL string // as it was last seen
	InUse   bool
	// Unknown is set if hosts are running, and none of them has a bucket.
	Unknown bool
}

// ProbeBucket reports whether this Store has the contest's bucket, if there is one, and whether that takes a write.
func (s *Store) ProbeBucket(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, bucketPatience)
	defer cancel()
	f, err := one[bucketFacts](ctx, s, "BucketFacts", nil)
	switch {
	case err != nil:
		return fmt.Errorf("reach PostgreSQL: %w", err)
	case s.bucket == nil && f.InUse:
		return fmt.Errorf("this contest has files in %s; set storage.url", f.URL)
	case s.bucket == nil:
		return nil
	case f.Unknown && !f.InUse:
		return errors.New("no running host has storage.url; set it in their settings, and restart them")
	}
	owner, err := s.bucketOwner(ctx)
	switch {
	case err != nil:
		return err
	case owner == "" && f.InUse && f.URL != s.bucket.URL():
		return fmt.Errorf("this contest has files in %s, and not in %s; correct storage.url, or first copy them all", f.URL, s.bucket.URL())
	case owner != "" && owner != f.ID:
		return fmt.Errorf("%s has the files of another database; give storage.url a prefix of its own", s.bucket.URL())
	}
	if err := s.bucket.Put(ctx, ownerKey, strings.NewReader(f.ID), int64(len(f.ID))); err != nil {
		return err
	}
	err = exec(ctx, s, "SetBucketURL", args{"url": s.bucket.URL()})
	s.bucketOurs.Store(err == nil)
	return err
}

// bucketOwner is empty for a new bucket.
func (s *Store) bucketOwner(ctx context.Context) (string, error) {
	content, err := s.bucket.Open(ctx, ownerKey)
	if errors.Is(err, contest.ErrNoFile) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer content.Close()
	id, err := io.ReadAll(io.LimitReader(content, 100))
	return string(id), err
}

// ownBucket comes before any change to the bucket.
func (s *Store) ownBucket(ctx context.Context) error {
	if s.bucketOurs.Load() {
		return nil
	}
	return s.ProbeBucket(ctx)
}
