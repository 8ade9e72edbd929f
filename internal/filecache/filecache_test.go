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

	"graderd/internal/contest"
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
			err := c.Link(t.Context(), sum("weights"), target, false, source("weights", &fetches))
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
	err := c.Link(t.Context(), sum("weights"), filepath.Join(dir, "target"), false, source("damaged", new(atomic.Int32)))
	if _, missing := os.Stat(c.Path(sum("weights"))); !errors.Is(err, contest.ErrCorrupt) || missing == nil {
		t.Errorf("Link gave %v, and the cache %v", err, missing)
	}
}

func TestTrimEvictsTheLeastRecentlyUsedButNothingInUse(t *testing.T) {
	c, dir := open(t, 10)
	use := func(content string) string {
		target := filepath.Join(dir, content)
		testbed.Must(t, c.Link(t.Context(), sum(content), target, false, source(content, new(atomic.Int32))))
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

func TestADamagedFileIsFetchedAgain(t *testing.T) {
	for name, damage := range map[string]func(c *Cache, path string) error{
		"changed":   func(_ *Cache, path string) error { return os.WriteFile(path, []byte("weighs!"), 0o444) },
		"cut short": func(_ *Cache, path string) error { return os.Truncate(path, 3) },
		"longer":    func(_ *Cache, path string) error { return os.Truncate(path, 4096) },
		"gone":      func(c *Cache, _ string) error { return errors.Join(os.RemoveAll(c.dir), os.RemoveAll(c.Checker.dir)) },
	} {
		for _, uses := range []int{1, 2} { // the second use notes the CRC
			c, dir := open(t, 100)
			var fetches atomic.Int32
			for i := range uses + 2 {
				target := filepath.Join(dir, fmt.Sprint(i))
				if i == uses {
					testbed.Must(t, os.Chmod(c.Path(sum("weights")), 0o644))
					testbed.Must(t, damage(c, c.Path(sum("weights"))))
				}
				err := c.Link(t.Context(), sum("weights"), target, false, source("weights", &fetches))
				if got, _ := os.ReadFile(target); err != nil || string(got) != "weights" {
					t.Errorf("%s after %d uses: read %q: %v", name, uses, got, err)
				}
			}
			if fetches.Load() != 2 {
				t.Errorf("%s after %d uses: fetched %d times", name, uses, fetches.Load())
			}
		}
	}
}

func TestAWrongNoteDoesNotCondemnASoundFile(t *testing.T) {
	checker, path := NewChecker(t.TempDir()), testbed.File(t, "weights", "weights")
	testbed.Must(t, checker.Check(t.Context(), sum("weights"), path))
	testbed.Must(t, os.Truncate(checker.note(sum("weights")), 3))
	testbed.Must(t, checker.Check(t.Context(), sum("weights"), path))
}

func BenchmarkCheck(b *testing.B) {
	content := strings.Repeat("weights!", 8<<20)
	checker, path, want := NewChecker(b.TempDir()), testbed.File(b, "weights", content), sum(content)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		testbed.Must(b, checker.Check(b.Context(), want, path))
	}
}
