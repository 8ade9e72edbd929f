package submission

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"graderd/internal/contest"
)

// Check reads an archive and applies every rule of Extract without writing anything.
func Check(r io.Reader) error {
	_, err := unpack(r, nowhere{})
	return err
}

// Extract unpacks an archive into dir, which must exist and be empty. Files get mode 0444
// and folders, dir included, 0755, so that another uid can read them. After an error
// dir may hold part of the archive, which the caller must not use.
func Extract(r io.Reader, dir string) (Entry, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Entry{}, fmt.Errorf("extract submission: %w", err)
	}
	defer root.Close()
	return unpack(r, disk{root})
}

// An unpacker holds what one pass over an archive has seen. The manifest usually
// comes last, so files are hashed as they pass and compared at the end.
type unpacker struct {
	stream   *stream
	tar      *tar.Reader
	to       destination
	tree     *tree
	hashes   map[string]string
	manifest bytes.Buffer
}

func unpack(r io.Reader, to destination) (Entry, error) {
	s, err := openStream(r)
	if err != nil {
		return Entry{}, err
	}
	u := &unpacker{stream: s, tar: tar.NewReader(s), to: to, tree: newTree(), hashes: map[string]string{}}
	if err := u.members(); err != nil {
		return Entry{}, err
	}
	if _, ok := u.hashes[manifestName]; !ok {
		return Entry{}, missingManifest(u.hashes)
	}
	return verifyManifest(u.manifest.Bytes(), u.hashes)
}

func (u *unpacker) members() error {
	for count := 1; ; count++ {
		header, err := u.tar.Next()
		if errors.Is(err, io.EOF) {
			return u.stream.finish()
		}
		if err != nil {
			if u.stream.source.unpacked <= tarBlockBytes && u.stream.finish() == nil {
				return contest.Refuse("the submission is a gzip file with no tar archive inside; %s", repack)
			}
			return u.stream.blame(err)
		}
		if count > maxMembers {
			return contest.Refuse("the archive has more than the limit of %d members, counting folders and caches; %s", maxMembers, repack)
		}
		if err := u.member(header); err != nil {
			return err
		}
	}
}

func (u *unpacker) member(header *tar.Header) error {
	if header.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	name, err := memberName(header.Name)
	if err != nil || isLitter(name) {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		if err := u.tree.addFolder(name); err != nil {
			return err
		}
		return u.to.makeFolder(name)
	case tar.TypeReg, tar.TypeGNUSparse:
		if err := u.tree.addFile(name, header.Size); err != nil {
			return err
		}
		return u.file(name)
	case tar.TypeSymlink, tar.TypeLink:
		return contest.Refuse("%s is a link, and only files and folders are taken; replace it with a copy of %s",
			quote(name), quote(header.Linkname))
	default:
		return contest.Refuse("%s is a device, pipe or other special file, and only files and folders are taken; remove it", quote(name))
	}
}

func (u *unpacker) file(name string) error {
	hash := sha256.New()
	content := io.TeeReader(blamingReader{u.tar, u.stream}, hash)
	if name == manifestName {
		content = io.TeeReader(content, &u.manifest)
	}
	if err := u.to.writeFile(name, content); err != nil {
		return err
	}
	u.hashes[name] = hex.EncodeToString(hash.Sum(nil))
	return nil
}

// A blamingReader settles whose fault a failed read is, before a copy mixes it up with failed writes.
type blamingReader struct {
	r      io.Reader
	stream *stream
}

func (b blamingReader) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.stream.blame(err)
	}
	return n, err
}
