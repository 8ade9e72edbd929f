package standing

import (
	"context"

	"graderd/internal/contest"
	"graderd/store"
)

// Load reads a round's Field: one participant's part, or with an empty name everyone's.
func Load(ctx context.Context, q store.Queries, round contest.Round, participant string) (f Field, err error) {
	f.Round = round
	if f.Entries, err = q.Entries(ctx, round.Name, participant); err != nil || !round.Final {
		return f, err
	}
	rescores, err := q.RescoresInto(ctx, round.Name)
	if err != nil {
		return f, err
	}
	f.Finalists, err = loadFinalists(ctx, q, round, inForce(rescores), participant)
	return f, err
}

// loadFinalists follows the rounds that a final is filled from until it is unsealed. From then on they are stored.
func loadFinalists(ctx context.Context, q store.Queries, final contest.Round, applied []contest.Rescore, participant string) (all Shortlist, err error) {
	if final.Unsealed {
		return q.Finalists(ctx, final.Name, participant)
	}
	for name, fills := range Fills(applied) {
		source, err := q.Round(ctx, name)
		if err != nil {
			return nil, err
		}
		entries, err := q.Entries(ctx, name, participant)
		if err != nil {
			return nil, err
		}
		all = append(all, NewShortlist(source, entries, fills)...)
	}
	return all, nil
}

// Fills lists what the applied ones of a final's re-scores have taken from each other round.
func Fills(rescores []contest.Rescore) map[string][]contest.Selection {
	fills := map[string][]contest.Selection{}
	for _, r := range inForce(rescores) {
		if r.From != r.To {
			fills[r.From] = append(fills[r.From], r.Selection)
		}
	}
	return fills
}

// ListNominees lists a round's as they stand: one participant's, or with an empty name everyone's.
func ListNominees(ctx context.Context, q store.Queries, round contest.Round, participant string) ([]Nominee, error) {
	if round.Nominations == 0 {
		return nil, noNominations(round.Name)
	}
	entries, err := q.Entries(ctx, round.Name, participant)
	return Nominees(round, entries), err
}
