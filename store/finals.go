package store

import (
	"cmp"
	"context"
	"slices"

	"graderd/internal/ranking"
	"graderd/internal/refuse"

	"github.com/jackc/pgx/v5"
)

// Nominations can change after a final is filled, as when an entry is disqualified. The final follows them.

// finalists lists the present nominees of the rounds that a final was filled from, and the submissions of those rounds that it has.
func finalists(ctx context.Context, q querier, final string) (nominees []Nominee, sent []string, err error) {
	sources, err := list[struct {
		Round       string
		Submissions []string
	}](ctx, q, `SELECT r.name, array_agg(g.submission) FROM rescores x JOIN rounds r ON r.name = x.from_round JOIN gradings g ON g.rescore = x.id
		WHERE x.to_round = $1 AND r.nominations > 0 AND x.state IN (`+rescoreOpen+`, `+rescoreApplied+`) GROUP BY 1`, final)
	for _, source := range sources {
		theirs, err := findNominees(ctx, q, source.Round, "")
		if err != nil {
			return nil, nil, err
		}
		nominees, sent = append(nominees, theirs...), append(sent, source.Submissions...)
	}
	return nominees, sent, err
}

// keepFinalists leaves out the entries that are no longer nominated.
func keepFinalists(ctx context.Context, q querier, final string, entries []ranking.Entry) ([]ranking.Entry, error) {
	nominees, sent, err := finalists(ctx, q, final)
	out := map[string]bool{}
	for _, id := range sent {
		out[id] = true
	}
	for _, n := range nominees {
		delete(out, n.Submission)
	}
	return slices.DeleteFunc(entries, func(e ranking.Entry) bool { return out[e.Submission] }), err
}

// checkFinal refuses to unseal a final that is empty, or that lacks a nominee of a participant whom it was to include.
func checkFinal(ctx context.Context, tx pgx.Tx, final string) error {
	ran, err := values[string](ctx, tx, `SELECT submission FROM gradings WHERE round = $1 AND current AND state <> `+gradingCancelled, final)
	if err != nil || len(ran) == 0 {
		return cmp.Or(err, refuse.EmptyFinal(final))
	}
	nominees, sent, err := finalists(ctx, tx, final)
	if err != nil {
		return err
	}
	included, err := values[string](ctx, tx, `SELECT DISTINCT participant FROM submissions WHERE id = ANY ($1)`, sent)
	var missing []string
	for _, n := range nominees {
		if slices.Contains(included, n.Participant) && !slices.Contains(ran, n.Submission) {
			missing = append(missing, n.Submission)
		}
	}
	if len(missing) > 0 {
		return refuse.NomineesMissing(final, missing)
	}
	return err
}
