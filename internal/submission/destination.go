package submission

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
)

// A destination takes the members that passed every rule. It never refuses one.
type destination interface {
	makeFolder(name string) error
	writeFile(name string, content io.Reader) error
}

type nowhere struct{}

func (nowhere) makeFolder(string) error { return nil }

func (nowhere) writeFile(_ string, content io.Reader) error {
	_, err := io.Copy(io.Discard, content)
	return err
}

// A disk sets each mode after creation, where the umask has no say.
type disk struct{ root *os.Root }

func (d disk) makeFolder(name string) error {
	if name != "." {
		if err := d.makeFolder(path.Dir(name)); err != nil {
			return err
		}
		if err := d.root.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return d.root.Chmod(name, 0o755)
}

func (d disk) writeFile(name string, content io.Reader) error {
	if err := d.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, content); err == nil {
		err = file.Chmod(0o555) // an archive need not say which are programs; the mount decides whether any may run
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return err
}
