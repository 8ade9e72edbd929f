package store

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"graderd/internal/contest"
)

// MoveToBucket takes the archives and predictions out of the database, and tells moved of each. It may stop at any point.
func (s *Store) MoveToBucket(ctx context.Context, moved func(Object)) error {
	for _, table := range []struct {
		list, remove string
		upload       func(context.Context, Object) (Upload, error)
	}{
		{"UnmovedArchives", "DeleteChunks", s.uploadArchive},
		{"UnmovedPredictions", "DeletePredictionData", s.uploadPrediction},
		{"UnmovedFinalLayers", "DeleteFinalLayer", s.uploadPrediction},
	} {
		remove := func(tx Tx, o Object) (int, error) { return affected(ctx, tx, table.remove, args{"name": o.Name}) }
		for after := ""; ; {
			some, err := list[Object](ctx, s, table.list, args{"after": after, "limit": 4 * transfers})
			if err != nil {
				return err
			}
			if len(some) == 0 {
				break
			}
			replaced, err := s.replace(ctx, some, table.upload, remove)
			if err != nil {
				return err
			}
			for _, o := range replaced {
				moved(o)
			}
			after = some[len(some)-1].Name
		}
	}
	return nil
}

func (s *Store) uploadArchive(ctx context.Context, o Object) (u Upload, err error) {
	err = s.ReadArchive(ctx, o.Name, func(content io.Reader) error {
		if u, err = s.Upload(ctx, o, content); err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, content) // its end tells whether it was damaged
		return err
	})
	return u, err
}

func (s *Store) uploadPrediction(ctx context.Context, o Object) (Upload, error) {
	data, err := value[[]byte](ctx, s, "PredictionData", args{"name": o.Name, "final_layer": o.Kind == FinalLayerFiles})
	switch {
	case err != nil || data == nil:
		return Upload{}, ifNone(cmp.Or(err, contest.ErrNoFile), contest.ErrNoFile)
	case o.Kind == FinalLayerFiles:
		return s.uploadFinalLayer(ctx, o.Name, data)
	}
	return s.Upload(ctx, o, bytes.NewReader(data))
}

// replace makes an upload from each of some files. One transaction then removes those files, and keeps the uploads in their place.
// It passes over a file that is lost, or of which remove changes no row, and returns the others.
func (s *Store) replace(ctx context.Context, files []Object, upload func(context.Context, Object) (Upload, error), remove func(Tx, Object) (int, error)) (replaced []Object, err error) {
	uploads, err := inParallel(ctx, files, func(ctx context.Context, o Object) (*Upload, error) {
		u, err := upload(ctx, o)
		if contest.IsLost(err) {
			return nil, nil
		}
		return &u, err
	})
	if len(uploads) == 0 {
		return nil, err
	}
	err = s.Change(ctx, "keep files in the bucket", func(tx Tx) error {
		var kept []Upload
		for i, u := range uploads {
			if u == nil {
				continue
			}
			removed, err := remove(tx, files[i])
			if err != nil {
				return err
			}
			if removed > 0 {
				kept, replaced = append(kept, *u), append(replaced, files[i])
			}
		}
		return tx.Keep(ctx, kept...)
	})
	return replaced, err
}
