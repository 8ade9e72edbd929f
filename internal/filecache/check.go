package filecache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"graderd/internal/contest"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Checker finds damage in files that are known by their SHA-256. That hash is too slow to take at each use,
// so it notes the length and CRC of a file that has passed it. A wrong or lost note only costs the hash again.
type Checker struct{ dir string }

// NewChecker keeps its notes under cacheDir.
func NewChecker(cacheDir string) Checker { return Checker{filepath.Join(cacheDir, "checksums")} }

// Check fails with contest.ErrCorrupt unless the file can be read and has the SHA-256.
func (c Checker) Check(ctx context.Context, sum, path string) error {
	done := make(chan error, 1)
	go func() { done <- c.check(sum, path) }() // a stalled disk cannot be interrupted
	select {
	case err := <-done:
		if err != nil {
			return fmt.Errorf("%w: %w", contest.ErrCorrupt, err)
		}
		return nil
	case <-ctx.Done():
		return fmt.Errorf("check %s: %w", path, context.Cause(ctx))
	}
}

// Trust says whether a file that is in a cache is taken as it is.
type Trust bool

// Trusting runs a job that checks its files after it has used them, and so need not before. If it finds damage, it runs again without Trust.
func Trusting(job func(Trust) error) error {
	if err := job(true); !errors.Is(err, contest.ErrCorrupt) {
		return err
	}
	return job(false)
}

// CheckUnless is Check but for Trust.
func (c Checker) CheckUnless(ctx context.Context, trust Trust, sum, path string) error {
	if trust {
		return nil
	}
	return c.Check(ctx, sum, path)
}

func (c Checker) check(sum, path string) error {
	if noted, err := os.ReadFile(c.note(sum)); err == nil {
		if found, err := checksum(path, io.Discard); err != nil || found == string(noted) {
			return err
		}
	}
	hash := sha256.New()
	found, err := checksum(path, hash)
	if err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != sum {
		return fmt.Errorf("%s is damaged", path)
	}
	_ = errors.Join(os.MkdirAll(c.dir, 0o700), os.WriteFile(c.note(sum), []byte(found), 0o600))
	return nil
}

func (c Checker) note(sum string) string { return filepath.Join(c.dir, sum) }

// checksum returns a file's length and CRC, and copies it to also.
func checksum(path string, also io.Writer) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	crc := crc32.New(castagnoli)
	// The wrapper keeps the copy to this buffer, which fits in a core's own cache.
	size, err := io.CopyBuffer(io.MultiWriter(crc, also), struct{ io.Reader }{file}, make([]byte, 128<<10))
	return fmt.Sprintf("%d %08x", size, crc.Sum32()), err
}
