// Package blob keeps files under their SHA-256, so that no caller needs to know where they live.
package blob

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"graderd/internal/filecache"
)

// ErrNotFound means that there is no file of that hash.
var ErrNotFound = errors.New("no such file")

// A Store is a place for files.
type Store struct{ place }

type place interface {
	// Put stores a file whose hash the caller has checked, unless it is there.
	Put(ctx context.Context, sha256 string, content io.Reader, size int64) error
	Has(ctx context.Context, sha256 string) (bool, error)
	// Delete does not mind a file that is gone.
	Delete(ctx context.Context, sha256 string) error
	open(ctx context.Context, sha256 string) io.ReadCloser
}

// Open reads a file. If its content has another hash, the last read fails with filecache.ErrCorrupt.
func (s Store) Open(ctx context.Context, sum string) (io.ReadCloser, error) {
	has, err := s.Has(ctx, sum)
	if err != nil {
		return nil, err
	}
	if !has {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, sum)
	}
	return &checked{s.open(ctx, sum), sum, sha256.New()}, nil
}

// Read passes an open file to use.
func (s Store) Read(ctx context.Context, sum string, use func(io.Reader) error) error {
	content, err := s.Open(ctx, sum)
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}

// Copy writes a file to w.
func (s Store) Copy(ctx context.Context, sum string, w io.Writer) error {
	return s.Read(ctx, sum, func(content io.Reader) error {
		_, err := io.Copy(w, content)
		return err
	})
}

type checked struct {
	io.ReadCloser
	want string
	hash hash.Hash
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.hash.Write(p[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(c.hash.Sum(nil)) != c.want {
		err = fmt.Errorf("%w, %s", filecache.ErrCorrupt, c.want)
	}
	return n, err
}
