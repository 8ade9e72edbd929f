package store

import (
	"bytes"
	"context"
	"slices"

	"graderd/internal/contest"
)

// NewResults are those of a shard that has just run, ready to be stored once.
type NewResults struct {
	writes   batch
	uploaded []Upload
}

// PrepareResults hashes and compresses them, and puts their predictions in the bucket if there is one.
func (s *Store) PrepareResults(ctx context.Context, grading int64, results []contest.Result) (*NewResults, error) {
	n, results := new(NewResults), slices.Clone(results)
	var files [][]byte
	for i, r := range results {
		if len(r.Measurement.Prediction) == 0 {
			continue
		}
		data := contest.FloatBytes(r.Measurement.Prediction)
		if results[i].Prediction = hashOf(data); s.bucket != nil {
			files, data = append(files, data), nil
		}
		n.writes.add("AddPrediction", args{"sha256": results[i].Prediction, "data": data})
	}
	n.writes.addResults(grading, results, false)
	var err error
	n.uploaded, err = inParallel(ctx, files, func(ctx context.Context, data []byte) (Upload, error) {
		return s.Upload(ctx, Object{Kind: PredictionFiles, Name: hashOf(data), Size: int64(len(data))}, bytes.NewReader(data))
	})
	return n, err
}

// AddResults stores them.
func (t Tx) AddResults(ctx context.Context, n *NewResults) error {
	if err := t.Keep(ctx, n.uploaded...); err != nil {
		return err
	}
	return t.send(ctx, "AddResults", &n.writes)
}

func (b *batch) addResults(grading int64, results []contest.Result, reused bool) {
	all := pack(results)
	for _, r := range results {
		var own *contest.Result
		if r.Flag != "" {
			own = &r
		}
		b.add("AddResult", args{
			"grading": grading, "position": r.Position, "sealed": r.Sealed, "reason": r.Reason, "flops": r.Measurement.FLOPs, "compute": r.Compute,
			"final_mse": r.FinalMSE, "score": r.Score, "detail": own, "pack": all, "prediction": r.Prediction,
		})
		all = packed{}
	}
	if slices.ContainsFunc(results, func(r contest.Result) bool { return r.Flag != "" }) {
		b.add("FlagGrading", args{"grading": grading, "suspect": slices.ContainsFunc(results, contest.Result.Suspect), "reused": reused})
	}
}

// Scores lists a grading's results in order, with only their positions, kinds, reasons, scores and final MSEs.
func (q Queries) Scores(ctx context.Context, grading int64) ([]contest.Result, error) {
	return list[contest.Result](ctx, q, "Scores", args{"grading": grading})
}

// A ShardTally is what a grading's state follows from.
type ShardTally struct {
	State                          contest.State // as it is stored
	AllDone, AnyParked, AnyStarted bool
	PublicDone, PublicStarted      bool // all of them
	AnyBlocked                     bool
	SealedFailure                  *contest.Failure
}

// TallyShards takes a grading that has some.
func (t Tx) TallyShards(ctx context.Context, grading int64) (ShardTally, error) {
	return one[ShardTally](ctx, t, "TallyShards", args{"grading": grading})
}

// SetState is for a state that is not final.
func (t Tx) SetState(ctx context.Context, grading int64, state contest.State) error {
	return exec(ctx, t, "SetState", args{"grading": grading, "state": state})
}

// Totals are those of a grading that has all its results.
type Totals struct {
	Public, Sealed contest.Tally
	PublicScore    *float64 // a final has none
	FullScore      float64
	TieScores      contest.TieScores
}

// SetGraded ends a grading.
func (t Tx) SetGraded(ctx context.Context, grading int64, totals Totals) error {
	return exec(ctx, t, "SetGraded", args{
		"grading": grading, "public": totals.Public, "sealed": totals.Sealed, "public_score": totals.PublicScore, "full_score": totals.FullScore,
		"tie_scores": totals.TieScores,
	})
}

// SetFailed ends a grading, and stops its shards. Sealed says that it failed in a sealed one.
func (t Tx) SetFailed(ctx context.Context, grading int64, failure *contest.Failure, sealed bool) error {
	if err := exec(ctx, t, "SetFailed", args{"grading": grading, "failure": failure, "sealed": sealed, "flagged": failure.Flag != ""}); err != nil {
		return err
	}
	return exec(ctx, t, "StopShards", args{"gradings": []int64{grading}})
}

// ExtensionsOf finds a grading's submission, and the extensions of its version of its round.
func (t Tx) ExtensionsOf(ctx context.Context, grading int64) (submission string, extensions []contest.Extension, err error) {
	row, err := one[struct {
		Submission string
		Extensions []contest.Extension
	}](ctx, t, "ExtensionsOf", args{"grading": grading})
	return row.Submission, row.Extensions, err
}
