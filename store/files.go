package store

import (
	"context"

	"graderd/internal/contest"
)

// Image returns the SHA-256 of the runtime image that a host has shared for a recipe, or "".
func (s *Store) Image(ctx context.Context, recipe string) (string, error) {
	sha256, err := value[string](ctx, s, "Image", args{"recipe": recipe})
	return sha256, ifNone(err, nil)
}

// SetImage records that a runtime image is shared.
func (s *Store) SetImage(ctx context.Context, recipe, sha256 string) error {
	return exec(ctx, s, "SetImage", args{"recipe": recipe, "sha256": sha256})
}

// AddRuntime stores a version of flopscope for all hosts. It reports false if that version is there already.
func (t Tx) AddRuntime(ctx context.Context, runtime contest.Runtime, archive []byte) (bool, error) {
	added, err := affected(ctx, t, "AddRuntime", args{"version": runtime.Version, "detail": runtime, "archive": archive})
	return added > 0, err
}

// Runtimes lists the versions of flopscope that were added.
func (s *Store) Runtimes(ctx context.Context) ([]contest.Runtime, error) {
	return values[contest.Runtime](ctx, s, "Runtimes", nil)
}

// RuntimeArchive reads the files of an added version.
func (s *Store) RuntimeArchive(ctx context.Context, version string) ([]byte, error) {
	return value[[]byte](ctx, s, "RuntimeArchive", args{"version": version})
}
