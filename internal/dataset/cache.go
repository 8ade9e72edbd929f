package dataset

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"graderd/internal/contest"
)

// cacheFormat is part of every fingerprint. Change it when a record's fields or their meaning change.
const cacheFormat = "graderd-import-1"

const recordExtension = "gob"

// A cache is a folder with two files per MLP: its weights, and a record of the rest.
// The record is added last, so an MLP with a record is complete and can be loaded without the lock.
type cache string

// cacheRoot makes the folder of all imports. It is private because it holds the truth of sealed MLPs.
func (o Options) cacheRoot() (string, error) {
	if o.CacheDir == "" {
		return "", errors.New("no cache folder is set for datasets")
	}
	parent, err := filepath.Abs(o.CacheDir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	root := filepath.Join(parent, "datasets")
	return root, os.MkdirAll(root, 0o700)
}

func (c cache) weights(mlp *contest.MLP) string { return c.path(mlp, "f32") }
func (c cache) record(mlp *contest.MLP) string  { return c.path(mlp, recordExtension) }
func (c cache) staging() cache                  { return cache(filepath.Join(string(c), "staging")) }
func (c cache) downloads() string               { return filepath.Join(string(c), "downloads") }

func (c cache) path(mlp *contest.MLP, extension string) string {
	return filepath.Join(string(c), fmt.Sprintf("%s-%05d.%s", mlp.Split, mlp.Index, extension))
}

// lock waits for other imports of this dataset, in any process.
func (c cache) lock(ctx context.Context) (*flock.Flock, error) {
	lock := flock.New(string(c) + ".lock")
	_, err := lock.TryLockContext(ctx, 50*time.Millisecond)
	return lock, err
}

// load fills in an MLP from its record. A damaged record counts as absent.
func (c cache) load(mlp *contest.MLP) bool {
	data, ok := readChecked(c.record(mlp))
	var stored contest.MLP
	if !ok || gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) != nil {
		return false
	}
	stored.WeightsPath = c.weights(mlp)
	*mlp = stored
	return true
}

func (c cache) writeRecord(mlp *contest.MLP) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(mlp); err != nil {
		return err
	}
	return writeChecked(c.record(mlp), data.Bytes())
}

// adopt moves an MLP in from staging.
func (c cache) adopt(mlp *contest.MLP) error {
	mlp.WeightsPath = c.weights(mlp)
	if err := os.Rename(c.staging().weights(mlp), c.weights(mlp)); err != nil {
		return err
	}
	return os.Rename(c.staging().record(mlp), c.record(mlp))
}
