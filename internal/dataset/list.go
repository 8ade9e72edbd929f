package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

const summaryName = "summary.json"

// A Cached is a dataset that has been imported, at least in part.
type Cached struct {
	Source       string        `json:"source"`
	Width        int           `json:"width"`
	Depth        int           `json:"depth"`
	SeedProtocol string        `json:"seed_protocol"`
	Splits       []CachedSplit `json:"splits"` // by name
	Bytes        int64         `json:"bytes"`  // on disk, downloads included
	Folder       string        `json:"folder"` // in the cache
}

// A CachedSplit says how much of a split has been imported.
type CachedSplit struct {
	Name     string `json:"name"`
	MLPs     int    `json:"mlps"`
	Imported int    `json:"imported"`
}

// writeSummary stores what List cannot tell from the MLPs' files.
func (d *Dataset) writeSummary(c cache) error {
	summary := Cached{Source: d.Source, Width: d.Width, Depth: d.Depth, SeedProtocol: d.SeedProtocol}
	for _, name := range slices.Sorted(maps.Keys(d.Splits)) {
		summary.Splits = append(summary.Splits, CachedSplit{Name: name, MLPs: d.Splits[name]})
	}
	data, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(string(c), summaryName), data, 0o644, renameio.WithTempDir(string(c.staging())))
}

// List describes the cache's datasets, by source. A source that has changed has an entry for each version.
func List(o Options) ([]Cached, error) {
	root, err := o.cacheRoot()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, err
	}
	list := []Cached{}
	for _, entry := range entries {
		var c Cached
		folder := filepath.Join(root, entry.Name())
		if data, err := os.ReadFile(filepath.Join(folder, summaryName)); err != nil || json.Unmarshal(data, &c) != nil {
			continue // a lock, a hub's listing, or an import that added nothing
		}
		c.Folder = folder
		if err := c.measure(); err != nil {
			return nil, err
		}
		list = append(list, c)
	}
	slices.SortStableFunc(list, func(a, b Cached) int { return cmp.Compare(a.Source, b.Source) })
	return list, nil
}

func (c *Cached) measure() error {
	imported := map[string]int{}
	err := fs.WalkDir(os.DirFS(c.Folder), ".", func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // a running import has moved it
			return nil
		case err != nil || info.IsDir():
			return err
		}
		c.Bytes += info.Size()
		if end := strings.LastIndex(name, "-"); end > 0 && filepath.Ext(name) == "."+recordExtension {
			imported[name[:end]]++
		}
		return nil
	})
	for i, split := range c.Splits {
		c.Splits[i].Imported = imported[split.Name]
	}
	return err
}
