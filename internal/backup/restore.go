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
			weights, err := f.stored(entry.Name)
			if err != nil {
				return err
			}
			if err := to.Put(ctx, sum, weights, weights.Size()); err != nil {
				return err
			}
		}
	}
	rows := func(table string) (io.ReadCloser, error) { return f.entries.Open(tablesFolder + table) }
	return to.Store.Restore(ctx, store.Layout{Schema: f.Schema, Sequences: f.Sequences}, rows, func(tx store.Restoration) error {
		if err := f.addObjects(ctx, tx); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "restore", "the backup of "+f.TakenAt.Format(time.RFC3339))
	})
}

func (f File) addObjects(ctx context.Context, tx store.Restoration) error {
	all, err := f.stored(bucketEntry)
	if err != nil {
		return err
	}
	for objects := tar.NewReader(all); ; {
		header, err := objects.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		kind, rest, _ := strings.Cut(header.Name, "/")
		name, checksum, _ := strings.Cut(rest, "/")
		offset, _ := all.Seek(0, io.SeekCurrent) // tar reads no further than the header
		o := store.Object{Kind: store.Kind(kind), Name: name, Checksum: checksum, Size: header.Size}
		if err := tx.AddObject(ctx, o, io.NewSectionReader(all, offset, o.Size)); err != nil {
			return err
		}
	}
}
