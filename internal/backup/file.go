// Package backup writes a whole contest to one file, and brings it back.
//
// The file is a zip archive, followed by a line with the SHA-256 of all that comes before:
//
//	backup.json     the Summary
//	tables/NAME     a table's rows
//	weights/SHA256  an MLP's weights
//	bucket.tar      the archives and predictions that were in a bucket, which may be millions, each as KIND/NAME/SHA256
package backup

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"graderd/internal/contest"
	"graderd/store"
)

const (
	format = 1

	summaryEntry  = "backup.json"
	tablesFolder  = "tables/"
	weightsFolder = "weights/"
	bucketEntry   = "bucket.tar"

	sealPrefix = "\ngraderd backup, SHA-256 "
	sealSize   = int64(len(sealPrefix) + 2*sha256.Size + 1)
)

func seal(sum []byte) string { return fmt.Sprintf("%s%x\n", sealPrefix, sum) }

// A Summary says what a backup holds.
type Summary struct {
	Format    int              `json:"format"`
	TakenAt   time.Time        `json:"taken_at"`
	Schema    int64            `json:"schema"`
	Sequences map[string]int64 `json:"sequences,omitempty"`
	Weights   int              `json:"weights"`
	Objects   int              `json:"bucket_files"`
	// Lost names the files that were missing or damaged when it was taken.
	Lost []string `json:"lost,omitempty"`
}

// A File is a backup that has passed its check.
type File struct {
	Summary
	file    *os.File
	entries *zip.Reader
}

// sealOf is empty unless a file ends as a backup does. It also gives the size of what comes before.
func sealOf(file *os.File) (text string, before int64) {
	before, _ = file.Seek(-sealSize, io.SeekEnd) // a shorter file fails below
	end, _ := io.ReadAll(io.NewSectionReader(file, before, sealSize))
	if int64(len(end)) < sealSize || !strings.HasPrefix(string(end), sealPrefix) {
		return "", 0
	}
	return string(end), before
}

// IsOne reports whether a file looks like a whole backup, without checking it.
func IsOne(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	text, _ := sealOf(file)
	return text != ""
}

// Check reads all of a file, and refuses it unless it is a backup as it was written.
func Check(ctx context.Context, file *os.File) (f File, err error) {
	text, size := sealOf(file)
	if text == "" {
		return f, contest.Refuse("%s is cut short, or is no backup of graderd's", file.Name())
	}
	defer context.AfterFunc(ctx, func() { file.Close() })() // ends the long read
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, size)); err != nil {
		return f, err
	}
	if seal(hash.Sum(nil)) != text {
		return f, contest.Refuse("%s is damaged: it does not match its SHA-256; use another copy", file.Name())
	}
	f.file = file
	if f.entries, err = zip.NewReader(file, size); err != nil {
		return f, err
	}
	f.entries.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	summary, err := f.stored(summaryEntry)
	if err != nil {
		return f, err
	}
	if err := json.NewDecoder(summary).Decode(&f.Summary); err != nil {
		return f, err
	}
	if f.Format > format {
		return f, contest.Refuse("%s has format %d, but this graderd knows only up to %d; upgrade graderd", file.Name(), f.Format, format)
	}
	return f, store.KnowsSchema(f.Schema)
}

// stored reads an entry that is not compressed. It can seek, and so an upload of it can be tried again.
func (f File) stored(name string) (*io.SectionReader, error) {
	at := slices.IndexFunc(f.entries.File, func(entry *zip.File) bool { return entry.Name == name })
	if at < 0 {
		return nil, fmt.Errorf("the backup lacks %s", name)
	}
	offset, err := f.entries.File[at].DataOffset()
	return io.NewSectionReader(f.file, offset, int64(f.entries.File[at].UncompressedSize64)), err
}
