package dataset

import (
	"context"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"graderd/internal/contest"
)

// sampledGroups is how many row groups SampleNoise reads at most, since each is a request to the hub.
const sampledGroups = 20

// Noise is that of these MLPs' truth: a mean of n samples is off by the variance over n.
func (d *Dataset) Noise(mlps []contest.MLP) contest.Noise {
	noise := contest.Noise{Samples: d.Samples}
	for _, mlp := range mlps {
		if d.Samples > 0 {
			noise.MSE += mlp.AvgVariance / float64(d.Samples) / float64(len(mlps))
		}
	}
	return noise
}

// SampleNoise gives the Noise of a split's first MLPs, without reading any weights.
func (d *Dataset) SampleNoise(ctx context.Context, split string) (_ contest.Noise, err error) {
	defer contest.Doing(&err, "read the variances of the split %s", split)
	parts, err := d.layout(ctx, split)
	var mlps []contest.MLP
	for left := sampledGroups; err == nil && left > 0 && len(parts) > 0; parts = parts[1:] {
		p := parts[0]
		p.groups = p.groups[:min(left, len(p.groups))]
		left -= len(p.groups)
		mlps, err = d.appendVariances(ctx, mlps, p)
	}
	return d.Noise(mlps), err
}

func (d *Dataset) appendVariances(ctx context.Context, mlps []contest.MLP, p part) ([]contest.MLP, error) {
	content, err := d.origin.peek(ctx, p.dataFile)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	err = d.readParquet(p.dataFile, content, func(reader *file.Reader) error {
		for _, g := range p.groups {
			mlps = append(mlps, make([]contest.MLP, g.size)...)
			for i := len(mlps) - g.size; i < len(mlps); i++ {
				g.rows = append(g.rows, &mlps[i])
			}
			if err := readScalars(g, reader.RowGroup(g.number), varianceColumn, parquet.Types.Double, setVariance); err != nil {
				return err
			}
		}
		return nil
	})
	return mlps, err
}
