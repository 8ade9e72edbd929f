package dataset

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// writeChecked writes a file of the cache, with a checksum at its end.
func writeChecked(path string, data []byte) error {
	return renameio.WriteFile(path, slices.Concat(data, checksum(path, data)), 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

// readChecked returns what writeChecked wrote. A file that is damaged, half-written or without a checksum counts as absent.
func readChecked(path string) (data []byte, ok bool) {
	file, err := os.ReadFile(path)
	end := len(file) - sha256.Size
	if err != nil || end < 0 || !bytes.Equal(file[end:], checksum(path, file[:end])) {
		return nil, false
	}
	return file[:end], true
}

// checksum covers the name too, so that one MLP's record cannot pass for another's.
func checksum(path string, data []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(filepath.Base(path) + "/"))
	hash.Write(data)
	return hash.Sum(nil)
}
