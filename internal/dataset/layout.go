package dataset

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/file"
	"golang.org/x/sync/errgroup"

	"graderd/internal/contest"
)

// footerReaders hides the hub's latency when a split has many files.
const footerReaders = 8

// A part is a data file with the place of its rows in the split.
type part struct {
	dataFile
	first, size int
	groups      []rowGroup
	path        string // set once the file is on this host
}

// layout finds a split's rows from its files' footers alone.
func (d *Dataset) layout(ctx context.Context, split string) ([]part, error) {
	files, err := d.splitFiles(split)
	if err != nil {
		return nil, err
	}
	parts := make([]part, len(files))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(footerReaders)
	for i, f := range files {
		parts[i].dataFile = f
		readers.Go(func() error { return d.readFooter(ctx, &parts[i]) })
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}

	rows := 0
	for i := range parts {
		parts[i].first = rows
		for j := range parts[i].groups {
			parts[i].groups[j].first = rows
			rows += parts[i].groups[j].size
		}
		parts[i].size = rows - parts[i].first
	}
	if rows != d.Splits[split] {
		return nil, contest.Refuse("%s has %d rows but %s gives n_mlps as %d; %s",
			d.locate("data/"+split+"-*.parquet"), rows, metadataName, d.Splits[split], replaceIt)
	}
	return parts, nil
}

func (d *Dataset) readFooter(ctx context.Context, p *part) error {
	content, err := d.origin.peek(ctx, p.dataFile)
	if err != nil {
		return err
	}
	defer content.Close()
	return d.readParquet(p.dataFile, content, func(reader *file.Reader) error {
		for i := range reader.NumRowGroups() {
			size := reader.MetaData().RowGroup(i).NumRows()
			if size < 0 || size > maxMLPs {
				return fmt.Errorf("row group %d claims %d rows", i, size)
			}
			p.groups = append(p.groups, rowGroup{number: i, size: int(size)})
		}
		return nil
	})
}

// selectRows returns the parts and row groups that hold the wanted MLPs, which are keyed by index.
func selectRows(parts []part, wanted map[int]*contest.MLP) []part {
	var selected []part
	for _, p := range parts {
		var groups []rowGroup
		for _, g := range p.groups {
			for row := range g.size {
				if mlp := wanted[g.first+row]; mlp != nil {
					g.rows = append(g.rows, make([]*contest.MLP, row-len(g.rows))...)
					g.rows = append(g.rows, mlp)
				}
			}
			if len(g.rows) > 0 {
				groups = append(groups, g)
			}
		}
		if p.groups = groups; len(groups) > 0 {
			selected = append(selected, p)
		}
	}
	return selected
}
