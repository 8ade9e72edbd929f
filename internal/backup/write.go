package backup

import (
	"archive/tar"
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"os"
	"path"
	"time"

	"github.com/klauspost/compress/zstd"

	"graderd/internal/contest"
	"graderd/internal/sharing"
	"graderd/store"
)

type writer struct {
	Summary
	files   sharing.Files
	entries *zip.Writer
}

// Write backs the contest up as it is at one moment, while it goes on. A file that is lost does not stop it, and is named in the Summary.
func Write(ctx context.Context, files sharing.Files, out io.Writer) (Summary, error) {
	if err := files.Store.ProbeBucket(ctx); err != nil { // with the wrong one, every file would seem lost
		return Summary{}, err
	}
	hash := sha256.New()
	w := writer{Summary{Format: format, TakenAt: time.Now().UTC()}, files, zip.NewWriter(io.MultiWriter(out, hash))}
	w.entries.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor(zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithAllLitEntropyCompression(true))) // or archives would stay twice their size, as hexadecimal digits
	var weights []string
	err := files.Store.Snapshot(ctx, func(s store.Snapshot) (err error) {
		w.Schema, w.Sequences = s.Schema, s.Sequences
		for _, table := range s.Tables {
			if err := w.add(tablesFolder+table, zstd.ZipMethodWinZip, func(to io.Writer) error { return s.CopyTable(ctx, table, to) }); err != nil {
				return err
			}
		}
		if weights, err = s.Weights(ctx); err != nil {
			return err
		}
		return w.add(bucketEntry, zip.Store, func(to io.Writer) error { return w.copyBucket(ctx, s, to) })
	})
	if err != nil {
		return w.Summary, err
	}
	for _, sum := range weights { // no round's are ever deleted, so they need no snapshot
		if err := w.unlessLost(weightsFolder+sum, w.addWeights(ctx, sum)); err != nil {
			return w.Summary, err
		}
	}
	if err := w.add(summaryEntry, zip.Store, func(to io.Writer) error { return json.NewEncoder(to).Encode(w.Summary) }); err != nil {
		return w.Summary, err
	}
	if err := w.entries.Close(); err != nil {
		return w.Summary, err
	}
	_, err = io.WriteString(out, seal(hash.Sum(nil)))
	return w.Summary, err
}

func (w *writer) add(name string, method uint16, write func(io.Writer) error) error {
	entry, err := w.entries.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: w.TakenAt})
	if err != nil {
		return err
	}
	return write(entry)
}

func (w *writer) unlessLost(name string, err error) error {
	if contest.IsLost(err) {
		w.Lost = append(w.Lost, name)
		return nil
	}
	return err
}

func (w *writer) addWeights(ctx context.Context, sum string) error {
	return w.files.Borrow(ctx, sum, func(path string) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		w.Weights++
		return w.add(weightsFolder+sum, zip.Store, func(to io.Writer) error {
			_, err := io.Copy(to, file)
			return err
		})
	})
}

// copyBucket takes each file through a spool, since only its end tells whether it is sound.
func (w *writer) copyBucket(ctx context.Context, s store.Snapshot, to io.Writer) error {
	spool, err := os.CreateTemp(w.files.Config.CacheDir, "backup-")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}
	objects := tar.NewWriter(to)
	err = s.EachObject(ctx, func(o store.Object) error {
		err := w.files.Store.ReadObject(ctx, o, func(content io.Reader) error {
			_, err := io.Copy(io.NewOffsetWriter(spool, 0), content)
			return err
		})
		if err != nil {
			return w.unlessLost(path.Join(string(o.Kind), o.Name), err)
		}
		if err := objects.WriteHeader(&tar.Header{Name: path.Join(string(o.Kind), o.Name, o.Checksum), Size: o.Size, Mode: 0o600}); err != nil {
			return err
		}
		w.Objects++
		_, err = io.Copy(objects, io.NewSectionReader(spool, 0, o.Size))
		return err
	})
	if err != nil {
		return err
	}
	return objects.Close()
}
