package dataset

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"graderd/internal/contest"
)

// An origin is where a dataset's data files are: a folder or the hub.
type origin interface {
	// peek reads a little of a file without fetching all of it.
	peek(ctx context.Context, f dataFile) (readerAt, error)
	// fetch returns a path to the whole file, which it may keep in the folder downloads under the name f.Version.
	fetch(ctx context.Context, f dataFile, downloads string) (string, error)
}

type readerAt interface {
	io.ReaderAt
	io.Closer
}

// A listing is what Open learns from an origin.
type listing struct {
	source   string
	metadata []byte
	files    []dataFile // sorted by name
	origin   origin
}

type dataFile struct {
	Name    string // within the dataset
	Size    int64
	Version string // changes with the content: a hash on the hub, the modification time in a folder
}

var dataFilePattern = regexp.MustCompile(`^data/([a-z][a-z0-9-]*)-\d{5}-of-(\d{5})\.parquet$`)

func dataFileName(split string, index, total int) string {
	return fmt.Sprintf("data/%s-%05d-of-%05d.parquet", split, index, total)
}

// splitFiles returns a split's files in order, and refuses a set with gaps or strays.
func (d *Dataset) splitFiles(split string) ([]dataFile, error) {
	var files []dataFile
	total := 1
	for _, f := range d.files {
		match := dataFilePattern.FindStringSubmatch(f.Name)
		if match == nil || match[1] != split {
			continue
		}
		of, _ := strconv.Atoi(match[2]) // the pattern admits only digits
		if len(files) > 0 && of != total {
			return nil, contest.Refuse("%s and %s come from different bakes; remove the stale one", d.locate(files[0].Name), f.Name)
		}
		files, total = append(files, f), of
	}
	for i := range total {
		if name := dataFileName(split, i, total); i >= len(files) || files[i].Name != name {
			return nil, contest.Refuse("%s is missing; %s", d.locate(name), replaceIt)
		}
	}
	if len(files) > total {
		return nil, contest.Refuse("%s is numbered past the end of its split; remove it", d.locate(files[total].Name))
	}
	return files, nil
}
