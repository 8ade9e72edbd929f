package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"graderd/internal/contest"
)

const (
	// ownerKey holds the id of the contest whose files a bucket has, and the bucket's URL.
	ownerKey = "contest"
	// writeLife is how long a write vouches for the next. Each probe's would leave a version behind.
	writeLife = 10 * time.Minute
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
	// OfHosts has the storage.url of each running host.
	OfHosts []string
}

// mayUse takes a bucket's URL, and the content of its ownerKey.
func (f bucketFacts) mayUse(url, owner string) error {
	id, copiedFrom, _ := strings.Cut(owner, " ")
	switch {
	case owner != "" && id != f.ID:
		return fmt.Errorf("%s has the files of another database; give storage.url a prefix of its own", url)
	case url == f.URL:
		return nil
	case f.URL != "" && slices.Contains(f.OfHosts, f.URL):
		return fmt.Errorf("the running hosts keep files in %s, and not in %s; correct storage.url, or stop them first", f.URL, url)
	case f.InUse && copiedFrom != f.URL:
		return fmt.Errorf("this contest has files in %s, and not in %s; correct storage.url, or first copy them all", f.URL, url)
	case len(f.OfHosts) > 0 && !slices.Contains(f.OfHosts, url):
		return fmt.Errorf("no running host has the storage.url %s; set it in their settings, and restart them", url)
	}
	return nil
}

// ProbeBucket reports whether this Store has the contest's bucket, if there is one, and whether that works.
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
	}
	url := s.bucket.URL()
	owner, err := s.bucketOwner(ctx)
	if err != nil {
		return err
	}
	if err := f.mayUse(url, owner); err != nil {
		return err
	}
	if last := s.bucketWritten.Load(); last == nil || time.Since(*last) > writeLife {
		if err := s.put(ctx, "probe", strings.NewReader("ok"), 2); err != nil {
			return err
		}
	}
	// The database goes first, so that a crash between the two leaves a bucket that passes.
	if err := exec(ctx, s, "SetBucketURL", args{"url": url}); err != nil {
		return err
	}
	if ours := f.ID + " " + url; owner != ours {
		err = s.put(ctx, ownerKey, strings.NewReader(ours), int64(len(ours)))
	}
	s.bucketOurs.Store(err == nil)
	return err
}

func (s *Store) put(ctx context.Context, key string, content io.Reader, size int64) error {
	if err := s.bucket.Put(ctx, key, content, size); err != nil {
		s.bucketWritten.Store(nil)
		return err
	}
	s.bucketWritten.Store(new(time.Now()))
	return nil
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
	owner, err := io.ReadAll(io.LimitReader(content, 2000))
	return string(owner), err
}

// ownBucket comes before any change to the bucket.
func (s *Store) ownBucket(ctx context.Context) error {
	if s.bucketOurs.Load() {
		return nil
	}
	return s.ProbeBucket(ctx)
}
