package submission

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"graderd/internal/contest"
)

const (
	entryModule = "estimator"
	entryFile   = entryModule + ".py"
)

// Pack writes the archive for path to w. A folder or one .py file is packed as `whest package`
// would, with a manifest that names no class, and the same content gives the same bytes.
// Any other file is taken for an archive and copied as it is, for Check or Extract to judge.
func Pack(path string, w io.Writer) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	switch {
	case info.IsDir():
		files, err := collect(path)
		if err != nil {
			return err
		}
		return writeArchive(files, openFile, w)
	case info.Mode().IsRegular() && IsSource(path):
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return PackSource(file, info.Size(), w)
	case info.Size() > MaxArchiveBytes:
		return archiveTooLarge()
	default:
		return copyArchive(path, w)
	}
}

// PackSource is Pack for the content of one .py file.
func PackSource(source io.Reader, size int64, w io.Writer) error {
	if size == 0 {
		return contest.Refuse("the .py file is empty; save it, and send it again")
	}
	if err := newTree().addFile(entryFile, size); err != nil {
		return err
	}
	return writeArchive([]localFile{{name: entryFile, path: entryFile, size: size}}, func(string) (io.ReadCloser, error) { return io.NopCloser(source), nil }, w)
}

type opener func(path string) (io.ReadCloser, error)

func openFile(path string) (io.ReadCloser, error) { return os.Open(path) }

func copyArchive(path string, w io.Writer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, &source{r: file})
	return err
}

func writeArchive(files []localFile, open opener, w io.Writer) error {
	compressor := gzip.NewWriter(w)
	archive := tar.NewWriter(compressor)
	m := manifest{SchemaVersion: schemaVersion, APIVersion: apiVersion, Entrypoint: entrypoint{Module: entryModule}}
	for _, file := range files {
		hash, err := writeMember(archive, file, open)
		if err != nil {
			return fmt.Errorf("pack %s: %w", file.path, err)
		}
		m.Files = append(m.Files, listedFile{Name: file.name, SHA256: hash})
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(plainHeader(manifestName, int64(len(data)))); err != nil {
		return err
	}
	if _, err := archive.Write(data); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return compressor.Close()
}

// writeMember returns the SHA-256 of what it wrote. The tar writer fails if the file has changed size.
func writeMember(archive *tar.Writer, file localFile, open opener) (string, error) {
	content, err := open(file.path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	if err := archive.WriteHeader(plainHeader(file.name, file.size)); err != nil {
		return "", err
	}
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(archive, hash), content); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), archive.Flush()
}

// plainHeader has no time, owner or mode of the file's own, so that only content decides the bytes.
func plainHeader(name string, size int64) *tar.Header {
	return &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644}
}
