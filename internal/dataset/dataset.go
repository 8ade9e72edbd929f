// Package dataset reads and bakes WhestBench datasets: Parquet files that hold one MLP and its truth per row.
package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/filecache"
)

// Options say where imports are kept and where progress is shown.
type Options struct {
	CacheDir string
	Progress io.Writer // nil shows none
}

// A Dataset is a source whose metadata has been checked.
type Dataset struct {
	Trust        filecache.Trust // of the weights that Import finds in the cache
	Source       string          // an absolute folder, or hf://repo@commit
	Fingerprint  string          // identifies the content, for the import cache
	Width, Depth int
	SeedProtocol string
	Splits       map[string]int // the number of MLPs in each
	Samples      int64          // of each MLP's truth; 0 if the metadata does not say

	defaultSplit string // empty if there is none
	salt         []byte
	files        []dataFile
	origin       origin
	options      Options
}

// Name is the Source.
func (d *Dataset) Name() string { return d.Source }

// A Range is part of a split.
type Range struct {
	Split        string
	First, Count int
}

// Open reads and checks the metadata of a folder or of hf://owner/repo@tag.
func Open(ctx context.Context, source string, o Options) (*Dataset, error) {
	var list listing
	var err error
	if strings.HasPrefix(source, hubScheme) {
		list, err = listHub(ctx, source, o)
	} else {
		list, err = listFolder(source)
	}
	if err != nil {
		return nil, err
	}
	d := &Dataset{Source: list.source, files: list.files, origin: list.origin, options: o}
	if err := d.readMetadata(list.metadata); err != nil {
		return nil, contest.Refuse("%s: %w", d.locate(metadataName), err)
	}
	d.Fingerprint = fingerprint(list, d.salt)
	return d, nil
}

func fingerprint(list listing, salt []byte) string {
	text := fmt.Appendf(nil, "%s %q %x\n", cacheFormat, list.metadata, salt)
	for _, f := range list.files {
		text = fmt.Appendf(text, "%q %d %s\n", f.Name, f.Size, f.Version)
	}
	return sha256Hex(text)
}

func sha256Hex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Select parses "" (the default split), "split", "split:7" or "split:0-49", which includes MLP 49.
func (d *Dataset) Select(spec string) (Range, error) {
	split, indexes, partial := strings.Cut(spec, ":")
	if split == "" {
		if split = d.defaultSplit; split == "" {
			return Range{}, contest.Refuse("%s has no default split; name one of: %s", d.Source, d.splitNames())
		}
	}
	r := Range{Split: split, Count: d.Splits[split]}
	if partial {
		first, last, ok := contest.ParseIndexes(indexes)
		if !ok {
			return Range{}, contest.Refuse("%q is not a range of MLPs; write SPLIT, SPLIT:INDEX or SPLIT:FIRST-LAST, such as %s:0-49", spec, split)
		}
		r.First, r.Count = first, last-first+1
	}
	if err := d.checkRange(r); err != nil {
		return Range{}, err
	}
	return r, nil
}

func (d *Dataset) checkRange(r Range) error {
	size, ok := d.Splits[r.Split]
	switch {
	case !ok:
		return contest.Refuse("%s has no split %q; name one of: %s", d.Source, r.Split, d.splitNames())
	case r.Count < 1:
		return contest.Refuse("%d MLPs of split %s were asked for; ask for at least 1", r.Count, r.Split)
	case r.First < 0 || r.Count > size-r.First:
		return contest.Refuse("split %s of %s has %d MLPs, so %d-%d is out of range; stay within 0-%d",
			r.Split, d.Source, size, r.First, r.First+r.Count-1, size-1)
	}
	return nil
}

func (d *Dataset) splitNames() string {
	return strings.Join(slices.Sorted(maps.Keys(d.Splits)), ", ")
}

// locate names one of the dataset's files in a message.
func (d *Dataset) locate(name string) string { return d.Source + "/" + name }

func (d *Dataset) weightBytes() int64 {
	return 4 * int64(d.Depth) * int64(d.Width) * int64(d.Width)
}
