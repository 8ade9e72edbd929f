package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"graderd/internal/contest"
)

// A pack is the JSON of a shard's results, compressed. These options are valid.
var (
	packer, _   = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	unpacker, _ = zstd.NewReader(nil)
)

// A packed fails when it is sent, as an argument of type jsonb does.
type packed struct {
	data []byte
	err  error
}

func (p packed) BytesValue() ([]byte, error) { return p.data, p.err }

func pack(results []contest.Result) packed {
	data, err := marshal(results)
	return packed{packer.EncodeAll(data, nil), err}
}

// details reads all of a grading's results, by position. Those from before there were packs come from their own rows.
func (q Queries) details(ctx context.Context, grading int64) (map[int]contest.Result, error) {
	all := map[int]contest.Result{}
	err := read(ctx, q, "ResultDetails", args{"grading": grading}, func(rows pgx.Rows) error {
		var own *contest.Result
		var compressed []byte
		_, err := pgx.ForEachRow(rows, []any{&own, &compressed}, func() error {
			results, err := unpack(compressed)
			if own != nil {
				results, own = append(results, *own), nil
			}
			for _, r := range results {
				all[r.Position] = r
			}
			return err
		})
		return err
	})
	return all, err
}

func unpack(compressed []byte) (results []contest.Result, err error) {
	if compressed == nil {
		return nil, nil
	}
	data, err := unpacker.DecodeAll(compressed, nil)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &results)
	return results, err
}

// results reads those that a query lists. Scan gives a row's position, and those fields that a result's JSON lacks.
func (q Queries) results(ctx context.Context, grading int64, name string, a args, scan func(pgx.CollectableRow) (contest.Result, error)) ([]contest.Result, error) {
	details, err := q.details(ctx, grading)
	if err != nil {
		return nil, err
	}
	return collect(ctx, q, name, a, func(row pgx.CollectableRow) (contest.Result, error) {
		more, err := scan(row)
		r, found := details[more.Position]
		if err == nil && !found {
			err = fmt.Errorf("the result of MLP %d has no details", more.Position)
		}
		r.Sampling, r.Prediction, r.Measurement.Prediction = more.Sampling, more.Prediction, more.Measurement.Prediction
		return r, err
	})
}
