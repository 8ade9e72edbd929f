// Package filecache keeps files under their SHA-256, up to a total size, and finds those that are damaged.
package filecache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"graderd/internal/contest"
)

// maxFiles keeps Trim quick, however small the files are.
const maxFiles = 2000

// A Cache hands its files out as hard links, so none can be evicted from under its user.
// A file that has another link takes no room of the Cache's, and is neither counted nor evicted.
type Cache struct {
	Checker

	dir   string
	limit int64
	// filling lets each file be fetched once, however many slots want it.
	filling [16]sync.Mutex
}

// Open makes the Cache's folder under cacheDir. It is private, as it holds sealed MLPs.
func Open(cacheDir string, limit int64) (*Cache, error) {
	c := &Cache{Checker: NewChecker(cacheDir), dir: filepath.Join(cacheDir, "files"), limit: limit}
	return c, errors.Join(os.MkdirAll(cacheDir, 0o755), os.MkdirAll(c.dir, 0o700))
}

// Path is where a file is, if the Cache has it.
func (c *Cache) Path(sum string) string { return filepath.Join(c.dir, sum) }

// Adopt adds a file of the same file system whose hash is known.
func (c *Cache) Adopt(sum, path string) (err error) {
	defer contest.Doing(&err, "add %s to the cache", sum)
	if err := os.MkdirAll(c.dir, 0o700); err != nil { // the cache may have been emptied by hand
		return err
	}
	if err := os.Link(path, c.Path(sum)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Link makes the file appear at target. If the Cache lacks it or has a damaged copy, fetch must pass its content to save.
func (c *Cache) Link(ctx context.Context, sum, target string, trust Trust, fetch func(save func(io.Reader) error) error) error {
	lock := &c.filling[sha256.Sum256([]byte(sum))[0]%16]
	lock.Lock()
	defer lock.Unlock()
	if err := os.Link(c.Path(sum), target); err == nil || errors.Is(err, fs.ErrExist) { // a suite may have an MLP twice
		if err = c.CheckUnless(ctx, trust, sum, target); !errors.Is(err, contest.ErrCorrupt) {
			return errors.Join(err, os.Chtimes(target, time.Time{}, time.Now()))
		}
		if err := errors.Join(c.Evict(sum), os.Remove(target)); err != nil {
			return err
		}
	}
	if err := fetch(func(content io.Reader) error { return save(content, sum, target) }); err != nil {
		return errors.Join(err, os.RemoveAll(target))
	}
	return c.Adopt(sum, target)
}

// Evict drops a file from the Cache.
func (c *Cache) Evict(sum string) (err error) {
	defer contest.Doing(&err, "drop %s from the cache", sum)
	return errors.Join(os.RemoveAll(c.Path(sum)), os.RemoveAll(c.note(sum)))
}

func save(content io.Reader, sum, path string) (err error) {
	defer contest.Doing(&err, "save %s", sum)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if _, err = io.Copy(io.MultiWriter(file, hash), content); err == nil && hex.EncodeToString(hash.Sum(nil)) != sum {
		err = fmt.Errorf("%w, %s", contest.ErrCorrupt, sum)
	}
	return errors.Join(err, file.Close())
}

// Trim evicts the files that were used longest ago, until the rest fit.
func (c *Cache) Trim() (err error) {
	defer contest.Doing(&err, "trim the cache")
	entries, err := os.ReadDir(c.dir)
	var own []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Sys().(*syscall.Stat_t).Nlink == 1 {
			own = append(own, info)
		}
	}
	slices.SortFunc(own, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, info := range own {
		if total += info.Size(); total > c.limit || i >= maxFiles {
			err = errors.Join(err, c.Evict(info.Name()))
		}
	}
	return err
}
