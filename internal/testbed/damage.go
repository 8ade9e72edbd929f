package testbed

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"graderd/sandbox"
)

// Damage inverts up to 4 KiB in the middle of a file, and keeps its size and its time, as a failing disk would.
func Damage(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	middle := info.Size() / 2
	block := make([]byte, min(4096, info.Size()-middle))
	if _, err := file.ReadAt(block, middle); err != nil {
		return err
	}
	for i := range block {
		block[i] ^= 0xff
	}
	_, err = file.WriteAt(block, middle)
	return errors.Join(err, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// CopyImage copies as much of an image as is needed to load it, for a test that will damage it.
func CopyImage(t testing.TB, image sandbox.Image, to string) sandbox.Image {
	t.Helper()
	Must(t, os.MkdirAll(to, 0o755))
	for _, name := range []string{"sha256", filepath.Base(image.Archive())} {
		content, err := os.ReadFile(filepath.Join(string(image), name))
		Must(t, errors.Join(err, os.WriteFile(filepath.Join(to, name), content, 0o644)))
	}
	return sandbox.Image(to)
}
