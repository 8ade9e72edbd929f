package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"graderd/internal/contest"
)

// An Image is a folder that holds a root file system, and wheels to mount into it.
// Containers share the root read-only, so they need no snapshot and no snapshotter.
type Image string

// A Recipe says what an Image holds beside the Pythons.
type Recipe struct {
	Wheels      map[string]string // folder name to hash-pinned pip requirements
	MountPoints []string
	Files       map[string]string // path to content
}

// ID is the same for all images made from the recipe, on this architecture.
func (r Recipe) ID() string {
	described, _ := json.Marshal([]any{r, debianSuite, debianPackages(), condaPackages(), allLeftOut()}) // strings always encode
	return fmt.Sprintf("%s-%.8x", runtime.GOARCH, sha256.Sum256(described))
}

func (i Image) root() string { return filepath.Join(string(i), "root") }

// Wheels is the host's path of one of the recipe's folders.
func (i Image) Wheels(name string) string { return filepath.Join(string(i), "wheels", name) }

// Archive is the image as one file, which Unpack takes.
func (i Image) Archive() string { return filepath.Join(string(i), "image.tar.gz") }

func (i Image) digestFile() string { return filepath.Join(string(i), "sha256") }

// Digest is the SHA-256 of Archive. It fails with fs.ErrNotExist if there is no image.
func (i Image) Digest() (string, error) {
	digest, err := os.ReadFile(i.digestFile())
	return string(digest), err
}

// Find returns the container's paths of the image's files that match a pattern.
func (i Image) Find(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(i.root(), pattern)) // fails only on a malformed pattern
	for n, path := range paths {
		paths[n] = strings.TrimPrefix(path, i.root())
	}
	return paths
}

// Unpack makes the image from the Archive of another host's, which the caller has verified.
func (i Image) Unpack(ctx context.Context, archive string) (err error) {
	defer contest.Doing(&err, "unpack the runtime image")
	return i.create(func(draft Image) error {
		if err := os.Link(archive, draft.Archive()); err != nil {
			return err
		}
		return run(ctx, "tar", "--extract", "--gzip", "--touch", "--file", archive, "--directory", string(draft))
	})
}

// create fills a draft folder and renames it, so that an image is whole or absent.
func (i Image) create(fill func(draft Image) error) error {
	if err := os.MkdirAll(filepath.Dir(string(i)), 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(string(i)), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	draft := Image(dir)
	if err := fill(draft); err != nil {
		return err
	}
	archive, err := os.Open(draft.Archive())
	if err != nil {
		return err
	}
	defer archive.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, archive); err != nil {
		return err
	}
	if err := os.WriteFile(draft.digestFile(), fmt.Appendf(nil, "%x", hash.Sum(nil)), 0o644); err != nil {
		return err
	}
	if err := os.Rename(dir, string(i)); err != nil && !os.IsExist(err) { // another process may have been quicker
		return err
	}
	return nil
}
