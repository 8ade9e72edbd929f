package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/sync/errgroup"

	"graderd/internal/contest"
)

const (
	// A decoder holds about four times one MLP's weights, so their number is set by memory and not by cores.
	maxDecoders      = 2
	maxDecodingBytes = 128 << 20 // of weights, over all decoders
	// Finishers mostly wait for the disk.
	maxFinishers = 4
	// Collecting after smaller MLPs than this would cost more time than it saves memory.
	collectAboveBytes = 16 << 20
)

// extract writes the selected rows to staging. Decoders turn row groups into files of weights,
// while finishers hash and sync the files that are done.
func (d *Dataset) extract(ctx context.Context, parts []part, staging cache, bar *progressbar.ProgressBar) error {
	finishers, ctx := errgroup.WithContext(ctx)
	finishers.SetLimit(maxFinishers)
	decoders, ctx := errgroup.WithContext(ctx)
	decoders.SetLimit(int(max(1, min(maxDecoders, maxDecodingBytes/d.weightBytes()))))

	store := func(mlp *contest.MLP, values stream) error {
		if err := writeWeights(staging.weights(mlp), values); err != nil {
			return err
		}
		finishers.Go(func() error {
			defer step(bar)
			return finish(staging, mlp)
		})
		return nil
	}
	for _, p := range parts {
		for _, g := range p.groups {
			decoders.Go(func() error { return d.decode(ctx, p, g, store) })
		}
	}
	decodeErr := decoders.Wait()
	// A finisher's failure comes first, since it cancels the decoders.
	if err := finishers.Wait(); err != nil {
		return err
	}
	return decodeErr
}

func (d *Dataset) decode(ctx context.Context, p part, g rowGroup, store func(*contest.MLP, stream) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if d.weightBytes() > collectAboveBytes {
		// Every row group gets new page buffers. Left to its own pace, the collector would double the peak.
		defer runtime.GC()
	}
	content, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer content.Close()
	return d.readParquet(p.dataFile, content, func(reader *file.Reader) error {
		group := reader.RowGroup(g.number)
		if err := d.readRecords(ctx, g, group); err != nil {
			return err
		}
		return readArrays(ctx, g, group, weightsColumn, shape{d.Depth, d.Width, d.Width}, store)
	})
}

func writeWeights(path string, values stream) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	err = values(func(batch []float32) error {
		_, err := out.Write(arrow.Float32Traits.CastToBytes(batch)) // every supported CPU is little-endian
		return err
	})
	if err != nil {
		return errors.Join(err, out.Close())
	}
	return errors.Join(out.Chmod(0o444), out.Close())
}

// finish hashes an MLP's weights and writes its record. Both are synced, so that a power cut does not cost the import.
func finish(staging cache, mlp *contest.MLP) error {
	weights, err := os.Open(staging.weights(mlp))
	if err != nil {
		return err
	}
	defer weights.Close()
	var syncing errgroup.Group
	syncing.Go(weights.Sync)
	hash := sha256.New()
	_, err = io.Copy(hash, weights)
	if err := errors.Join(err, syncing.Wait()); err != nil {
		return err
	}
	mlp.WeightsSHA256 = hex.EncodeToString(hash.Sum(nil))
	return staging.writeRecord(mlp)
}
