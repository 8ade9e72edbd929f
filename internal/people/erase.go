package people

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"

	"graderd/store"
)

// Erase deletes a participant's submissions and tokens, with all that was made of them, and takes their name out of every record.
// An archive or a prediction stays only if another participant has the same. It returns how many submissions there were.
func Erase(ctx context.Context, s *store.Store, act store.Act, participant string) (int, error) {
	var ids []string
	err := s.LongChange(ctx, "erase a participant", func(tx store.Tx) error {
		team, err := tx.Participant(ctx, participant)
		if err != nil {
			return err
		}
		names := slices.Concat(team.Aliases, []string{participant})
		// There are many events, so most are read before the halt.
		seen, err := tx.EraseFromEvents(ctx, names, 0)
		if err != nil {
			return err
		}
		if err := tx.Halt(ctx); err != nil {
			return err
		}
		if _, err := tx.EraseFromEvents(ctx, names, seen); err != nil {
			return err
		}
		submissions, err := tx.SubmissionsOf(ctx, participant)
		if err != nil {
			return err
		}
		for _, sub := range submissions {
			ids = append(ids, sub.ID)
		}
		// The entry comes first, so that the name goes out of its reason too.
		if err := tx.Audit(ctx, act, "erase", "a participant with "+english.Plural(len(ids), "submission", "")); err != nil {
			return err
		}
		if _, err := tx.DropArchives(ctx, ids); err != nil {
			return err
		}
		if err := tx.EraseSubmissions(ctx, ids); err != nil {
			return err
		}
		return tx.EraseParticipant(ctx, names, ids)
	})
	if err == nil {
		_ = s.SweepPredictions(ctx) // or else a serving host does
	}
	return len(ids), err
}
