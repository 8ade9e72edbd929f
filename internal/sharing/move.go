package sharing

import (
	"context"
	"os"
	"strings"

	"graderd/internal/contest"
	"graderd/store"
)

// Move takes the contest's files from NATS and PostgreSQL to the bucket, and tells moved of each. The contest goes on meanwhile.
// It may stop at any point, and a later call does the rest.
func (f Files) Move(ctx context.Context, act store.Act, moved func(bytes int64)) error {
	if err := f.mayMove(ctx); err != nil {
		return err
	}
	if err := f.Store.Change(ctx, "note the move", func(tx store.Tx) error { return tx.Audit(ctx, act, "storage move", f.Config.Storage.URL) }); err != nil {
		return err
	}
	inNATS, err := f.Queue.Files().List(ctx)
	if err != nil {
		return err
	}
	for _, sum := range inNATS {
		err := f.Borrow(ctx, sum, func(path string) error {
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			if err := f.Share(ctx, sum, path); err != nil {
				return err
			}
			moved(info.Size())
			return f.DeleteFromNATS(ctx, sum)
		})
		if err != nil && !contest.IsLost(err) { // a host that has a lost one shares it again
			return err
		}
	}
	return f.Store.MoveToBucket(ctx, func(o store.Object) { moved(o.Size) })
}

func (f Files) mayMove(ctx context.Context) error {
	if !f.Store.HasBucket() {
		return contest.Refuse("there is no bucket to move to; set storage.url on every host, and restart them")
	}
	hosts, err := f.Store.Hosts(ctx)
	if err != nil {
		return err
	}
	var without []string
	for _, h := range hosts {
		if h.Alive && h.Bucket != f.Config.Storage.URL {
			without = append(without, h.Name)
		}
	}
	if len(without) > 0 {
		return contest.Refuse("this storage.url is not in force on %s, which could not read what is moved; set it there, and restart graderd", strings.Join(without, ", "))
	}
	return f.Store.ProbeBucket(ctx)
}
