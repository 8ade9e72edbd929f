package dataset

import (
	"context"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"graderd/internal/contest"
	"graderd/internal/input"
)

const maxNameBytes = 1024

// A rowGroup is the unit that Parquet can read on its own.
type rowGroup struct {
	number int            // within its file
	first  int            // the index of its first row within the split
	size   int            // its number of rows
	rows   []*contest.MLP // up to the last row that is wanted; nil for a row to skip
}

// readRecords fills in everything but the weights.
func (d *Dataset) readRecords(ctx context.Context, g rowGroup, reader *file.RowGroupReader) error {
	if err := readScalars(g, reader, nameColumn, parquet.Types.ByteArray, setName); err != nil {
		return err
	}
	if err := readScalars(g, reader, seedColumn, parquet.Types.Int64, d.setSeed); err != nil {
		return err
	}
	if err := readScalars(g, reader, varianceColumn, parquet.Types.Double, setVariance); err != nil {
		return err
	}
	if err := readScalars(g, reader, samplingColumn, parquet.Types.ByteArray, setSampling); err != nil {
		return err
	}
	err := readArrays(ctx, g, reader, truthColumn, shape{d.Depth, d.Width}, func(mlp *contest.MLP, values stream) error {
		return values.appendTo(&mlp.Truth)
	})
	if err != nil {
		return err
	}
	return readArrays(ctx, g, reader, finalColumn, shape{d.Width}, func(mlp *contest.MLP, values stream) error {
		return values.appendTo(&mlp.FinalTruth)
	})
}

func setName(mlp *contest.MLP, name parquet.ByteArray) error {
	mlp.Name = string(name)
	if len(name) > maxNameBytes || !utf8.Valid(name) || strings.ContainsFunc(mlp.Name, unicode.IsControl) {
		return fmt.Errorf("is %.40q, which is not printable text of up to %d bytes", mlp.Name, maxNameBytes)
	}
	return nil
}

func (d *Dataset) setSeed(mlp *contest.MLP, stored int64) (err error) {
	if stored < 0 {
		return fmt.Errorf("is negative (%d)", stored)
	}
	mlp.Seed, err = d.estimatorSeed(stored)
	return err
}

func setVariance(mlp *contest.MLP, variance float64) error {
	if math.IsNaN(variance) || math.IsInf(variance, 0) {
		return fmt.Errorf("is the non-finite value %v", variance)
	}
	mlp.AvgVariance = variance
	return nil
}

// A real breakdown has a few keys for each operation that the bake used.
var samplingLimits = input.Limits{Items: 10_000, Keys: 10_000}

func setSampling(mlp *contest.MLP, text parquet.ByteArray) error {
	if err := samplingLimits.JSON(text, &mlp.Sampling); err != nil {
		return fmt.Errorf("is not a budget breakdown in JSON (%w)", err)
	}
	return nil
}
