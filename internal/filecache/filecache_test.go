package filecache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"graderd/internal/testbed"
)

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func source(content string, fetches *atomic.Int32) func(func(io.Reader) error) error {
	return func(save func(io.Reader) error) error {
		fetches.Add(1)
		return save(strings.NewReader(content))
	}
}

func open(t *testing.T, limit int64) (c *Cache, dir string) {
	dir = t.TempDir()
	c, err := Open(dir, limit)
	testbed.Must(t, err)
	return c, dir
}

func TestFileIsFetchedOnceForManySlots(t *testing.T) {
	c, dir := open(t, 100)
	var fetches atomic.Int32
	var slots sync.WaitGroup
	for i := range 8 {
		slots.Go(func() {
			target := filepath.Join(dir, fmt.Sprint(i))
			err := c.Link(sum("weights"), target, source("weights", &fetches))
			if got, _ := os.ReadFile(target); err != nil || string(got) != "weights" {
				t.Errorf("read %q: %v", got, err)
			}
		})
	}
	if slots.Wait(); fetches.Load() != 1 {
		t.Errorf("fetched %d times", fetches.Load())
	}
}

func TestWrongContentIsNeverCached(t *testing.T) {
	c, dir := open(t, 100)
	err := c.Link(sum("weights"), filepath.Join(dir, "target"), source("damaged", new(atomic.Int32)))
	if _, missing := os.Stat(c.Path(sum("weights"))); !errors.Is(err, ErrCorrupt) || missing == nil {
		t.Errorf("Link gave %v, and the cache %v", err, missing)
	}
}

func TestTrimEvictsTheLeastRecentlyUsedButNothingInUse(t *testing.T) {
	c, dir := open(t, 10)
	use := func(content string) string {
		target := filepath.Join(dir, content)
		testbed.Must(t, c.Link(sum(content), target, source(content, new(atomic.Int32))))
		return target
	}
	for i, content := range []string{"inuse", "again", "older", "newer"} {
		target := use(content)
		testbed.Must(t, os.Chtimes(target, time.Time{}, time.Unix(int64(1000+i), 0)))
		if content != "inuse" {
			testbed.Must(t, os.Remove(target))
		}
	}
	testbed.Must(t, os.Remove(use("again")))
	testbed.Must(t, c.Trim())
	for content, want := range map[string]bool{"inuse": true, "again": true, "older": false, "newer": true} {
		if _, err := os.Stat(c.Path(sum(content))); (err == nil) != want {
			t.Errorf("%s: kept is %v", content, err == nil)
		}
	}
}
