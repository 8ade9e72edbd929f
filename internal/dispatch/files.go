package dispatch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"go.uber.org/zap"

	"graderd/internal/filecache"
	"graderd/internal/host"
	"graderd/metering"
	"graderd/queue"
	"graderd/sandbox"
	"graderd/store"
)

// Share puts a file in NATS under its SHA-256, unless it is there. It shares no damaged one.
func Share(ctx context.Context, q *queue.Queue, files filecache.Checker, sum, path string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	if has, err := q.Files().Has(ctx, sum); has || err != nil {
		return err
	}
	if err := files.Check(ctx, sum, path); err != nil {
		return err
	}
	return withFile(path, func(content io.Reader, size int64) error { return q.Files().Put(ctx, sum, content, size) })
}

func withFile(path string, use func(content io.Reader, size int64) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return use(file, info.Size())
}

// fetch links a shared file to target, by way of the cache. A damaged copy in NATS is deleted, to be restored.
func (d *Daemon) fetch(ctx context.Context, sum, target string) error {
	err := d.Files.Link(ctx, sum, target, func(save func(io.Reader) error) error { return d.Queue.Files().Read(ctx, sum, save) })
	if errors.Is(err, filecache.ErrCorrupt) {
		err = errors.Join(err, d.Queue.Files().Delete(ctx, sum))
	}
	return err
}

// lostWeights is the cause of a shard's fault, by which resumeParked knows what the shard waits for.
const lostWeights = "NATS has lost the weights %64s; run the round's `graderd round create` again, which restores them"

func (d *Daemon) fetchWeights(ctx context.Context, sum, target string) error {
	err := d.fetch(ctx, sum, target)
	if errors.Is(err, queue.ErrNoObject) || errors.Is(err, filecache.ErrCorrupt) {
		return fmt.Errorf(lostWeights, sum)
	}
	return err
}

// resumeParked resumes the shards that were parked for want of weights, once NATS has them again.
func (d *Daemon) resumeParked(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	causes, err := d.Store.ParkedCauses(ctx)
	if err != nil {
		return err
	}
	for _, cause := range causes {
		var sum string
		if _, err := fmt.Sscanf(cause, lostWeights, &sum); err != nil {
			continue
		}
		has, err := d.Queue.Files().Has(ctx, sum)
		if has {
			err = d.Store.Resume(ctx, store.Act{Who: "graderd on " + d.Config.Name, Why: "the weights are back"}, cause)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Daemon) fetchArchive(ctx context.Context, sum, target string) error {
	return d.Files.Link(ctx, sum, target, func(save func(io.Reader) error) error {
		ctx, cancel := context.WithTimeout(ctx, 5*callTimeout) // a frozen connection would hold the shard and its lease
		defer cancel()
		reader, writer := io.Pipe()
		defer reader.Close()
		go func() { writer.CloseWithError(d.Store.CopyArchive(ctx, sum, writer)) }()
		return save(reader)
	})
}

// obtainImage fetches the runtime image from another host, or else builds it.
func (d *Daemon) obtainImage(ctx context.Context, image sandbox.Image) error {
	sum, err := d.Store.Image(ctx, metering.Recipe().ID())
	if err != nil {
		return err
	}
	if sum != "" {
		d.Log.Info("fetching the runtime image", zap.String("sha256", sum))
		archive := string(image) + ".fetched"
		defer os.Remove(archive)
		if err = d.fetch(ctx, sum, archive); err == nil {
			return image.Unpack(ctx, archive)
		}
		if !errors.Is(err, queue.ErrNoObject) {
			return err
		}
	}
	d.Log.Info("building the runtime image, which takes about a minute")
	return image.Build(ctx, metering.Recipe())
}

// restoreFiles puts in NATS whatever this host has of the weights and the image that NATS lacks.
func (d *Daemon) restoreFiles(ctx context.Context) error {
	weights, err := d.Store.Weights(ctx)
	if err != nil {
		return err
	}
	for _, sum := range weights {
		err := Share(ctx, d.Queue, d.Files.Checker, sum, d.Files.Path(sum))
		if errors.Is(err, filecache.ErrCorrupt) {
			err = d.Files.Evict(sum)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	image, recipe := host.ImageOf(d.Config), metering.Recipe().ID()
	ours, err := image.Digest()
	if err != nil || d.Config.NATS.URL == "" { // we have none, or no other host could fetch it
		return nil
	}
	shared, err := d.Store.Image(ctx, recipe)
	if err != nil {
		return err
	}
	if has, err := d.Queue.Files().Has(ctx, shared); has || err != nil {
		return err
	}
	if err := Share(ctx, d.Queue, d.Files.Checker, ours, image.Archive()); errors.Is(err, filecache.ErrCorrupt) {
		return nil // another host's may be sound, and our next start replaces this one
	} else if err != nil {
		return err
	}
	return d.Store.SetImage(ctx, recipe, ours)
}
