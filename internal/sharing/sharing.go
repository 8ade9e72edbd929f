// Package sharing moves weights, archives and the runtime image between this host's cache and the contest's NATS and PostgreSQL.
package sharing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"go.uber.org/zap"

	"graderd/internal/blob"
	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/filecache"
	"graderd/internal/host"
	"graderd/internal/loop"
	"graderd/internal/shards"
	"graderd/metering"
	"graderd/queue"
	"graderd/sandbox"
	"graderd/store"
)

// Files is a host's cache, and the way to what it lacks.
type Files struct {
	*filecache.Cache
	Config config.Config
	Store  *store.Store
	Queue  *queue.Queue
	Log    *zap.Logger
}

// Share puts a file in NATS under its SHA-256, unless it is there. It shares no damaged one.
func Share(ctx context.Context, q *queue.Queue, files filecache.Checker, sum, path string) (err error) {
	defer contest.Doing(&err, "share %s", sum)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if has, err := blob.Shared(q).Has(ctx, sum); has || err != nil {
		return err
	}
	if err := files.Check(ctx, sum, path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return blob.Shared(q).Put(ctx, sum, file, info.Size())
}

// fetch links a shared file to target, by way of the cache. A damaged copy in NATS is deleted, to be restored.
func (f Files) fetch(ctx context.Context, sum, target string) error {
	err := f.Link(ctx, sum, target, func(save func(io.Reader) error) error { return blob.Shared(f.Queue).Read(ctx, sum, save) })
	if errors.Is(err, filecache.ErrCorrupt) {
		err = errors.Join(err, blob.Shared(f.Queue).Delete(ctx, sum))
	}
	return err
}

// lostWeights is the cause of a shard's fault, by which ResumeParked knows what the shard waits for.
const lostWeights = "NATS has lost the weights %64s; run the round's `graderd round create` again, which restores them"

// FetchWeights makes an MLP's weights appear at target.
func (f Files) FetchWeights(ctx context.Context, sum, target string) error {
	err := f.fetch(ctx, sum, target)
	if errors.Is(err, blob.ErrNotFound) || errors.Is(err, filecache.ErrCorrupt) {
		return fmt.Errorf(lostWeights, sum)
	}
	contest.Doing(&err, "fetch the weights %s", sum)
	return err
}

// ResumeParked resumes the shards that were parked for want of weights, once NATS has them again.
func (f Files) ResumeParked(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loop.CallTimeout)
	defer cancel()
	causes, err := f.Store.ParkedCauses(ctx)
	if err != nil {
		return err
	}
	for _, cause := range causes {
		var sum string
		if _, err := fmt.Sscanf(cause, lostWeights, &sum); err != nil {
			continue
		}
		has, err := blob.Shared(f.Queue).Has(ctx, sum)
		if has {
			err = shards.Resume(ctx, f.Store, store.Act{Who: "graderd on " + f.Config.Name, Why: "the weights are back"}, cause)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// FetchArchive makes a submission's archive appear at target.
func (f Files) FetchArchive(ctx context.Context, sum, target string) error {
	return f.Link(ctx, sum, target, func(save func(io.Reader) error) error {
		ctx, cancel := context.WithTimeout(ctx, 5*loop.CallTimeout) // a frozen connection would hold the shard and its lease
		defer cancel()
		return blob.Archives(f.Store.Queries).Read(ctx, sum, save)
	})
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
		if err = f.fetch(ctx, sum, archive); err == nil {
			return image.Unpack(ctx, archive)
		}
		if !errors.Is(err, blob.ErrNotFound) {
			return err
		}
	}
	f.Log.Info("building the runtime image, which takes about a minute")
	return image.Build(ctx, metering.Recipe())
}

// Restore puts in NATS whatever this host has of the weights and the image that NATS lacks.
func (f Files) Restore(ctx context.Context) error {
	weights, err := f.Store.Weights(ctx)
	if err != nil {
		return err
	}
	for _, sum := range weights {
		err := Share(ctx, f.Queue, f.Checker, sum, f.Path(sum))
		if errors.Is(err, filecache.ErrCorrupt) {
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
	shared, err := f.Store.Image(ctx, recipe)
	if err != nil {
		return err
	}
	if has, err := blob.Shared(f.Queue).Has(ctx, shared); has || err != nil {
		return err
	}
	if err := Share(ctx, f.Queue, f.Checker, ours, image.Archive()); errors.Is(err, filecache.ErrCorrupt) {
		return nil // another host's may be sound, and our next start replaces this one
	} else if err != nil {
		return err
	}
	return f.Store.SetImage(ctx, recipe, ours)
}
