package dataset

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/google/renameio/v2"

	"github.com/schollz/progressbar/v3"

	"graderd/internal/contest"
)

//go:embed bake.py
var bakeScript string

// seedsPerRun keeps Python's command line short.
const seedsPerRun = 1000

// A Python runs `python -c script args...` with numpy available, and copies its stdout to out.
type Python func(ctx context.Context, script string, args []string, out io.Writer) error

// Bake writes a dataset with seed protocol 3.0 to the folder output, which appears whole or not at all.
func Bake(ctx context.Context, python Python, r Recipe, output string, progress io.Writer) error {
	const fix = "name a new folder as the output"
	if err := r.complete(); err != nil {
		return contest.Refuse("can't bake: %w", err)
	}
	output, err := filepath.Abs(output)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(output); err == nil {
		return contest.Refuse("%s already exists; remove it or %s", output, fix)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return pathFault(err, fix)
	}
	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		return pathFault(err, fix)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(output), ".baking-")
	if err != nil {
		return pathFault(err, fix)
	}
	defer os.RemoveAll(scratch)

	// The scratch folder is private; one made inside it gets the usual permissions.
	draft := filepath.Join(scratch, "dataset")
	if err := os.MkdirAll(filepath.Join(draft, "data"), 0o755); err != nil {
		return err
	}
	if err := bakeRows(ctx, python, r, filepath.Join(draft, dataFileName(r.Split, 0, 1)), progress); err != nil {
		return err
	}
	if err := writeMetadata(r, filepath.Join(draft, metadataName)); err != nil {
		return err
	}
	return os.Rename(draft, output)
}

func bakeRows(ctx context.Context, python Python, r Recipe, path string, progress io.Writer) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer out.Close()
	writer, err := newRowWriter(out, r)
	if err != nil {
		return err
	}
	bar := countBar(progress, "baking "+r.Split, r.MLPs)
	defer endBar(bar)
	for first := 0; first < r.MLPs; first += seedsPerRun {
		if err := bakeRun(ctx, python, writer, first, min(first+seedsPerRun, r.MLPs), bar); err != nil {
			return err
		}
	}
	return errors.Join(writer.close(), out.Sync())
}

// bakeRun bakes the MLPs from first up to end in one Python process.
func bakeRun(ctx context.Context, python Python, w *rowWriter, first, end int, bar *progressbar.ProgressBar) error {
	r := w.recipe
	args := []string{strconv.Itoa(r.Width), strconv.Itoa(r.Depth), strconv.Itoa(r.Samples)}
	for _, seed := range r.Seeds[first:end] {
		args = append(args, strconv.FormatInt(seed, 10))
	}

	ctx, cancel := context.WithCancel(ctx)
	in, out := io.Pipe()
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		out.CloseWithError(python(ctx, bakeScript, args, out))
	}()
	defer func() {
		cancel()
		in.Close()
		<-exited
	}()

	for index := first; index < end; index++ {
		if err := w.writeRow(in, index); err != nil {
			return fmt.Errorf("bake MLP %d: %w", index, err)
		}
		step(bar)
	}
	extra, err := io.Copy(io.Discard, in)
	if err == nil && extra > 0 {
		return fmt.Errorf("the bake script wrote %d bytes too many", extra)
	}
	return err
}

func writeMetadata(r Recipe, path string) error {
	data, err := json.MarshalIndent(map[string]any{
		"schema_version": schemaVersion,
		"format":         "hf-datasets-parquet",
		"backend":        "numpy",
		"seed_protocol":  seedProtocol{Name: protocolNames[spawnedSeeds], Version: spawnedSeeds},
		"created_at_utc": time.Now().UTC().Format("2006-01-02T15:04:05.000000-07:00"),
		"split":          r.Split,
		"config":         "default",
		"n_mlps":         r.MLPs,
		"n_samples":      r.Samples,
		"width":          r.Width,
		"depth":          r.Depth,
	}, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o644, renameio.WithTempDir(filepath.Dir(path)))
}
