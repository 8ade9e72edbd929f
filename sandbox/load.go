package sandbox

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/klauspost/compress/gzip"
)

// ErrDamagedImage means that an image's archive is not the one that was built or fetched.
var ErrDamagedImage = errors.New("the runtime image is damaged")

// Check fails with fs.ErrNotExist if there is no image, and with ErrDamagedImage if Load would.
func (i Image) Check() error {
	_, err := i.copyArchive(io.Discard)
	return err
}

// copyArchive checks the archive as it passes.
func (i Image) copyArchive(to io.Writer) (digest string, err error) {
	if _, err := os.Stat(string(i)); err != nil {
		return "", fmt.Errorf("find the runtime image: %w", err)
	}
	digest, digestErr := i.Digest()
	archive, err := os.Open(i.Archive())
	if err == nil {
		defer archive.Close()
	}
	if err := errors.Join(digestErr, err); err != nil {
		return "", fmt.Errorf("%w: %w", ErrDamagedImage, err)
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(hash, to), archive)
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == i.Archive() {
		return "", fmt.Errorf("%w: %w", ErrDamagedImage, err)
	}
	if err == nil && fmt.Sprintf("%x", hash.Sum(nil)) != digest {
		return "", fmt.Errorf("%w: %s does not match its SHA-256", ErrDamagedImage, i.Archive())
	}
	return digest, err
}

// Load makes a new image in dir from this one's archive, once that has been checked.
// The two share no inode, and damage to this one's other files does not carry over.
func (i Image) Load(dir string) (Image, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", fmt.Errorf("load the runtime image: %w", err)
	}
	if err := i.copyTo(Image(dir)); err != nil {
		return "", errors.Join(fmt.Errorf("load the runtime image: %w", err), os.RemoveAll(dir))
	}
	return Image(dir), nil
}

func (i Image) copyTo(loaded Image) error {
	archive, err := os.OpenFile(loaded.Archive(), os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer archive.Close()
	digest, err := i.copyArchive(archive)
	if err != nil {
		return err
	}
	return errors.Join(extract(io.NewSectionReader(archive, 0, math.MaxInt64), string(loaded)), os.WriteFile(loaded.digestFile(), []byte(digest), 0o644))
}

func extract(archive io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	unzipped, err := gzip.NewReader(archive)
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
