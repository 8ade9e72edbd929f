// Package sharing moves weights, archives and the runtime image between this host's cache and the places that all hosts share.
package sharing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"go.uber.org/zap"

	"graderd/internal/blob"
	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/filecache"
	"graderd/internal/host"
	"graderd/internal/loop"
	"graderd/internal/shards"
	"graderd/metering"
	"graderd/sandbox"
	"graderd/store"
)

// Files is a host's cache, and the way to what it lacks.
type Files struct {
	*filecache.Cache
	blob.Shared
	Config config.Config
	Log    *zap.Logger
}

// Share gives all hosts a file under its SHA-256. It shares no damaged one.
func (f Files) Share(ctx context.Context, sum, path string) (err error) {
	defer contest.Doing(&err, "share %s", sum)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := f.Check(ctx, sum, path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return f.Put(ctx, sum, file, info.Size())
}

// Fetch links a shared file to target, by way of the cache.
func (f Files) Fetch(ctx context.Context, sum, target string, trust filecache.Trust) error {
	return f.Link(ctx, sum, target, trust, func(save func(io.Reader) error) error { return f.Read(ctx, sum, save) })
}

// Borrow passes the path of a sound copy of a shared file to use.
func (f Files) Borrow(ctx context.Context, sum string, use func(path string) error) error {
	dir, err := os.MkdirTemp(f.Config.CacheDir, "borrowed-")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, sum)
	if err = f.Fetch(ctx, sum, path, false); err == nil {
		err = use(path)
	}
	return errors.Join(err, os.RemoveAll(dir), f.Trim())
}

// The causes of a shard's fault, by which ResumeParked knows what the shard waits for. Earlier releases have stored the first.
const (
	lostInNATS   = "NATS has lost the weights %64s; run the round's `graderd round create` again, which restores them"
	lostInBucket = "the bucket has lost the weights %64s; run the round's `graderd round create` again, which restores them"
)

// FetchWeights makes an MLP's weights appear at target.
func (f Files) FetchWeights(ctx context.Context, sum, target string, trust filecache.Trust) error {
	err := f.Fetch(ctx, sum, target, trust)
	switch {
	case contest.IsLost(err) && f.Store.HasBucket():
		return fmt.Errorf(lostInBucket, sum)
	case contest.IsLost(err):
		return fmt.Errorf(lostInNATS, sum)
	}
	contest.Doing(&err, "fetch the weights %s", sum)
	return err
}

// ResumeParked resumes the shards that were parked for want of weights, once those are back.
func (f Files) ResumeParked(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loop.CallTimeout)
	defer cancel()
	causes, err := f.Store.ParkedCauses(ctx)
	if err != nil {
		return err
	}
	list := sync.OnceValues(func() (map[string]bool, error) { return f.List(ctx) })
	for _, cause := range causes {
		for _, format := range []string{lostInNATS, lostInBucket} {
			var sum string
			if _, err := fmt.Sscanf(cause, format, &sum); err != nil {
				continue
			}
			shared, err := list()
			if shared[sum] {
				err = shards.Resume(ctx, f.Store, store.Act{Who: "graderd on " + f.Config.Name, Why: "the weights are back"}, cause)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// RequireWeights fails if a round that may still be graded has weights that this host neither has nor can fetch.
func (f Files) RequireWeights(ctx context.Context) error {
	needed, err := f.Store.LiveWeights(ctx)
	needed = slices.DeleteFunc(needed, func(w store.RoundWeights) bool {
		_, err := os.Stat(f.Path(w.Weights))
		return err == nil || !f.Config.Grading.Runs(w.Sealed)
	})
	if len(needed) == 0 {
		return err
	}
	shared, err := f.List(ctx)
	if err != nil {
		return err
	}
	for _, w := range needed {
		if !shared[w.Weights] {
			return fmt.Errorf("%w of round %s; run its `graderd round create` again, which restores them", ErrLacksWeights, w.Round)
		}
	}
	return nil
}

// ErrLacksWeights is the error of RequireWeights that no outage explains.
var ErrLacksWeights = errors.New("it lacks weights")

// FetchArchive makes a submission's archive appear at target.
func (f Files) FetchArchive(ctx context.Context, sum, target string) error {
	err := f.Link(ctx, sum, target, false, func(save func(io.Reader) error) error {
		ctx, cancel := context.WithTimeout(ctx, 5*loop.CallTimeout) // a frozen connection would hold the shard and its lease
		defer cancel()
		return f.Store.ReadArchive(ctx, sum, save)
	})
	if contest.IsLost(err) && f.Store.HasBucket() {
		return fmt.Errorf("%w; put it back in the bucket, or submit the same file under a new id, and retry", err)
	}
	return err
}

// ObtainImage fetches the runtime image from another host, or else builds it.
func (f Files) ObtainImage(ctx context.Context, image sandbox.Image) (err error) {
	defer contest.Doing(&err, "obtain the runtime image")
	sum, err := f.Store.Image(ctx, metering.Recipe().ID())
	if err != nil {
		return err
	}
	if sum != "" {
		f.Log.Info("fetching the runtime image", zap.String("sha256", sum))
		archive := string(image) + ".fetched"
		defer os.Remove(archive)
		if err = f.Fetch(ctx, sum, archive, false); err == nil {
			return image.Unpack(ctx, archive)
		}
		if !errors.Is(err, contest.ErrNoFile) {
			return err
		}
	}
	f.Log.Info("building the runtime image, which takes about a minute")
	return image.Build(ctx, metering.Recipe())
}

// Restore shares whatever this host has of the weights and the image that the others could not fetch.
func (f Files) Restore(ctx context.Context) error {
	weights, err := f.Store.Weights(ctx)
	if err != nil {
		return err
	}
	shared, err := f.List(ctx)
	if err != nil {
		return err
	}
	for _, sum := range slices.DeleteFunc(weights, func(sum string) bool { return shared[sum] }) {
		err := f.Share(ctx, sum, f.Path(sum))
		if errors.Is(err, contest.ErrCorrupt) {
			err = f.Evict(sum)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	image, recipe := host.ImageOf(f.Config), metering.Recipe().ID()
	ours, err := image.Digest()
	if err != nil || f.Config.NATS.URL == "" { // we have none, or no other host could fetch it
		return nil
	}
	if known, err := f.Store.Image(ctx, recipe); shared[known] || err != nil {
		return err
	}
	if err := f.Share(ctx, ours, image.Archive()); errors.Is(err, contest.ErrCorrupt) {
		return nil // another host's may be sound, and our next start replaces this one
	} else if err != nil {
		return err
	}
	return f.Store.SetImage(ctx, recipe, ours)
}
