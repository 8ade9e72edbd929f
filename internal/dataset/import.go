package dataset

import (
	"context"
	"os"
	"path/filepath"

	"graderd/internal/contest"
	"graderd/internal/filecache"
)

// Import returns a range's MLPs, with their weights in files of the cache. It reads only the rows that
// the cache lacks, and adds none of them unless all are sound.
func (d *Dataset) Import(ctx context.Context, r Range) (_ []contest.MLP, err error) {
	defer contest.Doing(&err, "import the split %s", r.Split)
	if err := d.checkRange(r); err != nil {
		return nil, err
	}
	root, err := d.options.cacheRoot()
	if err != nil {
		return nil, err
	}
	c := cache(filepath.Join(root, d.Fingerprint))
	mlps := make([]contest.MLP, r.Count)
	missing := map[int]*contest.MLP{}
	for i := range mlps {
		mlps[i] = contest.MLP{Split: r.Split, Index: r.First + i}
		missing[r.First+i] = &mlps[i]
	}
	if d.loadCached(ctx, c, missing); len(missing) == 0 {
		return mlps, nil
	}

	lock, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	// Whoever held the lock may have done the work.
	if d.loadCached(ctx, c, missing); len(missing) == 0 {
		return mlps, nil
	}
	if err := d.add(ctx, c, r.Split, missing); err != nil {
		return nil, err
	}
	return mlps, nil
}

// loadCached fills in the MLPs that the cache has, and takes them out of missing. A damaged one is imported again.
func (d *Dataset) loadCached(ctx context.Context, c cache, missing map[int]*contest.MLP) {
	files := filecache.NewChecker(d.options.CacheDir)
	for index, mlp := range missing {
		if cached := *mlp; c.load(&cached) && files.CheckUnless(ctx, d.Trust, cached.WeightsSHA256, cached.WeightsPath) == nil {
			*mlp = cached
			delete(missing, index)
		}
	}
}

// add imports MLPs into the cache, whose lock the caller holds.
func (d *Dataset) add(ctx context.Context, c cache, split string, mlps map[int]*contest.MLP) error {
	parts, err := d.layout(ctx, split)
	if err != nil {
		return err
	}
	parts = selectRows(parts, mlps)
	for i := range parts {
		if parts[i].path, err = d.origin.fetch(ctx, parts[i].dataFile, c.downloads()); err != nil {
			return err
		}
	}

	// A killed import leaves its staging folder behind.
	staging := string(c.staging())
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := os.MkdirAll(staging, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	bar := countBar(d.options.Progress, "importing "+split, len(mlps))
	defer endBar(bar)
	if err := d.extract(ctx, parts, c.staging(), bar); err != nil {
		return err
	}
	if err := d.writeSummary(c); err != nil {
		return err
	}
	for _, mlp := range mlps {
		if err := c.adopt(mlp); err != nil {
			return err
		}
	}
	return d.dropDownloads(c, split, parts)
}

// dropDownloads removes the downloaded files that have no row left to import.
func (d *Dataset) dropDownloads(c cache, split string, parts []part) error {
	for _, p := range parts {
		spent := filepath.Dir(p.path) == c.downloads()
		for index := p.first; spent && index < p.first+p.size; index++ {
			spent = c.load(&contest.MLP{Split: split, Index: index})
		}
		if spent {
			if err := os.RemoveAll(p.path); err != nil {
				return err
			}
		}
	}
	return nil
}
