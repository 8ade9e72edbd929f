package space

import (
	"context"
	"fmt"
	"time"

	"graderd/internal/contest"
	"graderd/internal/review"
	"graderd/internal/standing"
	"graderd/store"
)

// Dropped says what DropArchives did.
type Dropped struct {
	Round    string `json:"round"`
	Archives int    `json:"archives"`
	Bytes    int64  `json:"bytes" doc:"that this frees; an archive stays while another submission has the same"`
	Kept     int    `json:"kept" doc:"the old submissions that may yet be ranked or reviewed"`
}

// DropArchives deletes those of a finished round's old submissions, but for any that may yet be ranked or reviewed.
func DropArchives(ctx context.Context, s *store.Store, act store.Act, name string, before time.Time) (d Dropped, err error) {
	d.Round = name
	if _, err := review.UpdateMatches(ctx, s); err != nil {
		return d, err
	}
	err = s.Change(ctx, fmt.Sprintf("drop archives of round %.100q", name), func(tx store.Tx) error {
		round, err := tx.Round(ctx, name)
		if err != nil {
			return err
		}
		finals, err := tx.FinalsOf(ctx, name)
		if err != nil {
			return err
		}
		if err := requireFinished(round, finals); err != nil {
			return err
		}
		field, err := standing.Load(ctx, tx.Queries, round, standing.Everyone)
		if err != nil {
			return err
		}
		old, err := tx.OldArchives(ctx, name, before)
		if err != nil {
			return err
		}
		ids := unwanted(old, field)
		d.Archives, d.Kept = len(ids), len(old)-len(ids)
		if d.Bytes, err = tx.DropArchives(ctx, ids); err != nil {
			return err
		}
		return tx.Audit(ctx, act.Changing("%d dropped, %d kept", d.Archives, d.Kept), "archives drop", name+" before "+before.UTC().Format(time.RFC3339))
	})
	return d, err
}

// requireFinished holds off while any entry could still be nominated, or be run again by an amendment or in a final.
func requireFinished(round contest.Round, finals []contest.Round) error {
	for _, r := range append([]contest.Round{round}, finals...) {
		if !r.Unsealed {
			return contest.RefuseAs(contest.ErrConflict, "any entry of round %s may yet be ranked; drop its archives after `graderd round unseal %s`", round.Name, r.Name)
		}
	}
	return nil
}

// keptPerTeam is a team's entry on the leaderboard, and those that would take its place if it were disqualified.
const keptPerTeam = 3

func unwanted(old []store.OldArchive, field standing.Field) (ids []string) {
	kept := field.Deep(keptPerTeam)
	for _, a := range old {
		if !a.Evidence && !a.InUse && !kept[a.Submission] {
			ids = append(ids, a.Submission)
		}
	}
	return ids
}
