package submission

// An archive is read once, through two counters: one below gzip and one above it. Together they bound
// the time and the bytes that any archive can cost, and tell a damaged archive from a failed read.

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
)

const tarBlockBytes = 512

var gzipMagic = []byte{0x1f, 0x8b}

// A source is the caller's reader, cut off at MaxArchiveBytes. It remembers why it
// failed, because gzip and tar report a failed reader and a damaged archive alike.
type source struct {
	r        io.Reader
	read     int64
	unpacked int64 // what gzip has made of it so far
	err      error
}

func (s *source) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.r.Read(p)
	s.read += int64(n)
	switch {
	case s.read > MaxArchiveBytes:
		s.err = archiveTooLarge()
	case s.read > 2*s.unpacked+maxFillerBytes: // empty deflate blocks are slow to read
		s.err = contest.Refuse("the archive has more than the limit of %s of filler that unpacks to nothing; %s", humanize.IBytes(maxFillerBytes), repack)
	case err != nil && err != io.EOF: // A wrapped EOF is a failure, not the end.
		s.err = fmt.Errorf("read archive: %w", err)
	default:
		return n, err
	}
	return 0, s.err
}

// A stream is the tar inside an archive, cut off at maxTarBytes.
type stream struct {
	source     *source
	compressed *bufio.Reader
	gzip       gzip.Reader
}

func openStream(r io.Reader) (*stream, error) {
	s := &stream{source: &source{r: r}}
	s.compressed = bufio.NewReader(s.source)
	head, err := s.compressed.Peek(tarBlockBytes)
	if err != nil && s.source.err != nil {
		return nil, s.source.err
	}
	if !bytes.HasPrefix(head, gzipMagic) {
		return nil, contest.Refuse("the submission is %s, not a .tar.gz archive; %s", describeFormat(head), repack)
	}
	if err := s.startGzip(); err != nil {
		return nil, s.blame(err)
	}
	return s, nil
}

// startGzip starts one of the gzip streams that an archive may have in a row. The gzip
// package could join them, but would then reject the padding that bsdtar writes after the last.
func (s *stream) startGzip() error {
	err := s.gzip.Reset(s.compressed)
	s.gzip.Multistream(false)
	return err
}

func (s *stream) Read(p []byte) (int, error) {
	for {
		n, err := s.gzip.Read(p)
		if s.source.unpacked += int64(n); s.source.unpacked > maxTarBytes {
			return 0, contest.Refuse("the archive unpacks to more than the limit of %s, counting headers and caches; %s",
				humanize.IBytes(maxTarBytes), repack)
		}
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		if n > 0 {
			return n, nil
		}
		if next, _ := s.compressed.Peek(len(gzipMagic)); !bytes.Equal(next, gzipMagic) {
			return 0, io.EOF
		}
		if err := s.startGzip(); err != nil {
			return 0, err
		}
	}
}

// finish reads what follows the last member, which holds gzip's checksum and counts towards the limits.
func (s *stream) finish() error {
	if _, err := io.Copy(io.Discard, io.MultiReader(s, s.compressed)); err != nil {
		return s.blame(err)
	}
	return s.source.err
}

// blame decides whose fault an error from gzip or tar is.
func (s *stream) blame(err error) error {
	switch {
	case s.source.err != nil:
		return s.source.err
	case contest.IsRefusal(err):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return contest.Refuse("the archive is cut short after %d bytes; %s and send all of it", s.source.read, repack)
	default:
		return contest.Refuse("the archive is damaged (%s); %s", err.Error(), repack)
	}
}

// describeFormat names what people send by mistake, from its first bytes.
func describeFormat(head []byte) string {
	has := func(offset int, magic string) bool {
		return len(head) >= offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	switch {
	case len(head) == 0:
		return "an empty file"
	case has(0, "PK\x03\x04"), has(0, "PK\x05\x06"):
		return "a zip file"
	case has(257, "ustar"):
		return "an uncompressed tar file"
	case has(0, "BZh"):
		return "a bzip2 file"
	case has(0, "\xfd7zXZ"):
		return "an xz file"
	case has(0, "\x28\xb5\x2f\xfd"):
		return "a zstd file"
	default:
		return "a file that starts with " + quote(string(head[:min(len(head), 24)]))
	}
}
