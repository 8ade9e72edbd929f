package backup

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"graderd/internal/blob"
	"graderd/store"
)

// Restore brings the contest back into a blank database. The rows come last and all at once, so one that fails can be repeated.
func (f File) Restore(ctx context.Context, to blob.Shared, act store.Act) error {
	if err := to.Store.PrepareRestore(ctx, f.Schema); err != nil {
		return err
	}
	if err := to.Store.ProbeBucket(ctx); err != nil {
		return err
	}
	for _, entry := range f.entries.File {
		if sum, found := strings.CutPrefix(entry.Name, weightsFolder); found {
			if err := f.read(entry.Name, func(r io.Reader) error { return to.Put(ctx, sum, r, int64(entry.UncompressedSize64)) }); err != nil {
				return err
			}
		}
	}
	rows := func(table string) (io.ReadCloser, error) { return f.entries.Open(tablesFolder + table) }
	return to.Store.Restore(ctx, store.Layout{Schema: f.Schema, Sequences: f.Sequences}, rows, func(tx store.Restoration) error {
		if err := f.read(bucketEntry, func(r io.Reader) error { return addObjects(ctx, tx, tar.NewReader(r)) }); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "restore", "the backup of "+f.TakenAt.Format(time.RFC3339))
	})
}

func addObjects(ctx context.Context, tx store.Restoration, objects *tar.Reader) error {
	for {
		header, err := objects.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		kind, rest, _ := strings.Cut(header.Name, "/")
		name, checksum, _ := strings.Cut(rest, "/")
		if err := tx.AddObject(ctx, store.Object{Kind: store.Kind(kind), Name: name, Checksum: checksum, Size: header.Size}, objects); err != nil {
			return err
		}
	}
}
