package embedded

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
)

// ProbeWrite writes and syncs so many bytes in a folder, and keeps none of them. Free space alone would say
// nothing of a quota, a read-only mount or a failing disk.
func ProbeWrite(dir string, size int64) error {
	file, err := os.CreateTemp(dir, "probe-")
	if err == nil {
		if err = os.Remove(file.Name()); err == nil { // first, so that no crash can leave it behind
			_, err = io.CopyN(file, rand.Reader, size) // a file system that compresses has room for any number of zeros
		}
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		// Without the file's random name, the message stays the same through an outage.
		return fmt.Errorf("write in %s: %w", dir, failed.Err)
	}
	return err
}
