package publish

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
)

// A small zip file could otherwise stand for a huge folder.
const (
	largestIndex = 8 << 20
	deepestName  = 10
	// Real predictions hardly shrink, and results.json to about a fifth.
	mostGrowth = 20
	freeGrowth = 32 << 20
)

var errLargeIndex = fmt.Errorf("its list of files is larger than the limit of %s", humanize.IBytes(largestIndex))

// withFiles passes on the files of a folder, or of a zip file.
func withFiles(path string, use func(fs.FS)) error {
	info, err := os.Stat(path)
	if err != nil {
		return errors.Unwrap(err) // without the path
	}
	if !info.Mode().IsRegular() {
		use(os.DirFS(path))
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	source := &limitedReaderAt{file, largestIndex}
	archive, err := zip.NewReader(source, info.Size())
	if errors.Is(err, zip.ErrFormat) {
		return errors.New("it is neither a folder nor a whole zip file")
	}
	if err != nil {
		return err
	}
	if err := checkMembers(archive.File, info.Size()); err != nil {
		return err
	}
	source.left = math.MaxInt64
	use(archive)
	return nil
}

// checkMembers refuses names that programs unpack in different ways, and more content than a zip file of that size should have.
func checkMembers(members []*zip.File, size int64) error {
	limit := uint64(freeGrowth + mostGrowth*size)
	left := limit
	seen := map[string]bool{}
	for _, member := range members {
		name := strings.TrimSuffix(member.Name, "/")
		switch {
		case !fs.ValidPath(name) || name == "." || strings.Contains(name, `\`) || strings.Count(name, "/") >= deepestName:
			return fmt.Errorf("it has %.200q, which is no file of a published folder", member.Name)
		case seen[name]:
			return fmt.Errorf("it has %.200q twice", name)
		case member.UncompressedSize64 > left:
			return fmt.Errorf("it unpacks to more than %s, the limit for its size; if you trust it, unpack it and verify the folder", humanize.IBytes(limit))
		}
		seen[name] = true
		left -= member.UncompressedSize64
	}
	return nil
}

type limitedReaderAt struct {
	io.ReaderAt
	left int64
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	r.left -= int64(len(p))
	if r.left < 0 {
		return 0, errLargeIndex
	}
	return r.ReaderAt.ReadAt(p, offset)
}
