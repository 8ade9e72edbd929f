package sandbox

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
)

// ErrDamagedImage means that an image's archive is not the one that was built or fetched.
var ErrDamagedImage = errors.New("the runtime image is damaged")

// Check fails with fs.ErrNotExist if there is no image, and with ErrDamagedImage if Load would.
func (i Image) Check() error {
	_, _, err := i.readArchive()
	return err
}

func (i Image) readArchive() (archive []byte, digest string, err error) {
	if _, err := os.Stat(string(i)); err != nil {
		return nil, "", fmt.Errorf("find the runtime image: %w", err)
	}
	digest, digestErr := i.Digest()
	archive, err = os.ReadFile(i.Archive())
	if err := errors.Join(digestErr, err); err != nil {
		return nil, "", fmt.Errorf("%w: %w", ErrDamagedImage, err)
	}
	if fmt.Sprintf("%x", sha256.Sum256(archive)) != digest {
		return nil, "", fmt.Errorf("%w: %s does not match its SHA-256", ErrDamagedImage, i.Archive())
	}
	return archive, digest, nil
}

// Load makes a new image in dir from this one's archive, once that has been checked.
// The two share no inode, and damage to this one's other files does not carry over.
func (i Image) Load(dir string) (Image, error) {
	archive, digest, err := i.readArchive()
	if err != nil {
		return "", err
	}
	loaded := Image(dir)
	err = os.Mkdir(dir, 0o755)
	if err == nil {
		err = errors.Join(extract(archive, dir), os.WriteFile(loaded.Archive(), archive, 0o644), os.WriteFile(loaded.digestFile(), []byte(digest), 0o644))
	}
	if err != nil {
		return "", fmt.Errorf("load the runtime image: %w", err)
	}
	return loaded, nil
}

func extract(archive []byte, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	members, buffer := tar.NewReader(unzipped), make([]byte, 256<<10)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		mode := header.FileInfo().Mode() & (os.ModePerm | os.ModeSticky)
		switch header.Typeflag {
		case tar.TypeDir:
			err = errors.Join(root.Mkdir(header.Name, 0o755), root.Chmod(header.Name, mode))
		case tar.TypeSymlink:
			err = root.Symlink(header.Linkname, header.Name)
		case tar.TypeLink:
			err = root.Link(header.Linkname, header.Name)
		default:
			err = writeMember(root, header.Name, mode, members, buffer)
		}
		if err != nil {
			return err
		}
	}
}

// writeMember reads what it writes. The kernel marks a page at its first read, and shows the mark to
// all who map that page; so no container may be the first.
func writeMember(root *os.Root, name string, mode os.FileMode, content io.Reader, buffer []byte) error {
	file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	// The wrappers keep the copies to the one buffer.
	size, err := io.CopyBuffer(struct{ io.Writer }{file}, content, buffer)
	if err == nil {
		_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, io.NewSectionReader(file, 0, size), buffer)
	}
	return errors.Join(err, file.Close())
}
