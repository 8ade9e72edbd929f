package dataset

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // git names small files by SHA-1
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cenkalti/backoff/v5"
)

var errWrongHash = errors.New("does not match the hash that the hub lists")

// fetch downloads a file, carrying on from wherever an earlier call stopped. One that was kept is verified again.
func (h *hub) fetch(ctx context.Context, f dataFile, downloads string) (string, error) {
	path := filepath.Join(downloads, f.Version)
	if h.verifyFile(f, path) == nil {
		return path, nil
	}
	if err := errors.Join(os.RemoveAll(path), os.MkdirAll(downloads, 0o700)); err != nil {
		return "", err
	}
	partial, err := os.OpenFile(path+".partial", os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return "", err
	}
	defer partial.Close()

	// The second pass starts from nothing, in case the damage was in the bytes kept from before.
	for range 2 {
		if err := h.download(ctx, f, partial); err != nil {
			return "", err
		}
		if err = h.verify(f, io.NewSectionReader(partial, 0, f.Size+1)); !errors.Is(err, errWrongHash) {
			break
		}
		if err := partial.Truncate(0); err != nil {
			return "", err
		}
	}
	if err := errors.Join(err, partial.Sync()); err != nil {
		return "", err
	}
	return path, os.Rename(partial.Name(), path)
}

// download appends the rest of a file. It gives up only after several tries in a row bring nothing.
func (h *hub) download(ctx context.Context, f dataFile, partial *os.File) error {
	have, err := partial.Seek(0, io.SeekEnd)
	if err != nil || have >= f.Size {
		return err
	}
	bar := byteBar(h.progress, "downloading "+f.Name, f.Size)
	defer endBar(bar)
	_ = bar.Set64(have)
	for have < f.Size && err == nil {
		err = h.retry(ctx, func() error {
			_, getErr := h.get(ctx, h.fileURL(h.commit, f.Name), have, f.Size-have, io.MultiWriter(partial, tally{bar}))
			if _, disk := errors.AsType[*fs.PathError](getErr); disk {
				return backoff.Permanent(getErr)
			}
			now, err := partial.Seek(0, io.SeekEnd)
			switch {
			case err != nil:
				return backoff.Permanent(err)
			case now > have:
				have = now
				return nil
			case getErr != nil:
				return getErr
			default:
				return h.endedEarly(f)
			}
		})
	}
	return err
}

func (h *hub) endedEarly(f dataFile) error {
	return fmt.Errorf("%s of %s%s is shorter than the %d bytes that the hub lists", f.Name, hubScheme, h.repo, f.Size)
}

func (h *hub) verifyFile(f dataFile, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return h.verify(f, file)
}

func (h *hub) verify(f dataFile, content io.Reader) error {
	hash := sha256.New()
	if len(f.Version) == 2*sha1.Size {
		hash = sha1.New() //nolint:gosec // see the import
		hash.Write(fmt.Appendf(nil, "blob %d\x00", f.Size))
	}
	if _, err := io.Copy(hash, content); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != f.Version {
		return fmt.Errorf("the download of %s from %s%s %w; try again, and check any mirror or proxy", f.Name, hubScheme, h.repo, errWrongHash)
	}
	return nil
}

// peek reads with Range requests. That shows which files hold the wanted rows before any is downloaded.
func (h *hub) peek(ctx context.Context, f dataFile) (readerAt, error) {
	return remoteFile(func(p []byte, offset int64) (n int, err error) {
		err = h.retry(ctx, func() error {
			var body bytes.Buffer
			_, err := h.get(ctx, h.fileURL(h.commit, f.Name), offset, int64(len(p)), &body)
			if n = copy(p, body.Bytes()); err == nil && n < len(p) {
				return h.endedEarly(f)
			}
			return err
		})
		return n, err
	}), nil
}

type remoteFile func(p []byte, offset int64) (int, error)

func (r remoteFile) ReadAt(p []byte, offset int64) (int, error) { return r(p, offset) }
func (remoteFile) Close() error                                 { return nil }
