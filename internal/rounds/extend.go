package rounds

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/standing"
	"graderd/store"
)

// mostTied bounds a tie-break or a tie, whose entries are compared pair by pair.
const mostTied = 50

// An Extension is an admin's order to run more MLPs in a final.
type Extension struct {
	MLPs []contest.MLP
	// Part says where they are from.
	Part contest.Part
	// Submissions is nil for all.
	Submissions []string
}

// Extend starts the amendment that adds the MLPs. While the very same is open, it returns that one.
func Extend(ctx context.Context, s *store.Store, act store.Act, name string, e Extension) (r contest.Rescore, err error) {
	e.Submissions = slices.Compact(slices.Sorted(slices.Values(e.Submissions)))
	err = s.Change(ctx, fmt.Sprintf("extend round %.100q", name), func(tx store.Tx) error {
		final, err := loadFinal(ctx, tx.Queries, name, e.Submissions)
		if err != nil {
			return err
		}
		id, err := e.start(ctx, tx, act, final.Round)
		if err != nil {
			return err
		}
		r, err = tx.Rescore(ctx, id)
		return err
	})
	return r, err
}

func (e Extension) start(ctx context.Context, tx store.Tx, act store.Act, round contest.Round) (int64, error) {
	rescores, err := tx.RescoresInto(ctx, round.Name)
	if err != nil {
		return 0, err
	}
	if open := standing.OpenAmendment(rescores); open != 0 {
		return open, e.requireSame(ctx, tx, round, open)
	}
	has, err := tx.Suite(ctx, round.WithTieBreaks())
	if err != nil {
		return 0, err
	}
	for _, mlp := range e.MLPs {
		if slices.ContainsFunc(slices.Collect(maps.Values(has)), func(other contest.MLP) bool { return other.WeightsSHA256 == mlp.WeightsSHA256 }) {
			return 0, contest.RefuseAs(contest.ErrConflict, "final %q has MLP %s:%d already; name MLPs that it has not run", round.Name, mlp.Split, mlp.Index)
		}
	}
	first, err := tx.AddSealedMLPs(ctx, round, e.MLPs)
	if err != nil {
		return 0, err
	}
	extended := e.addTo(round, first)
	if err := CheckTruth(extended, time.Now(), "create it with --public-truth"); err != nil {
		return 0, err
	}
	return startAmendment(ctx, tx, act, extended)
}

// addTo gives the round with the MLPs from a position on. Any before that are from an extension which was given up.
func (e Extension) addTo(round contest.Round, first int) contest.Round {
	sealed := round.Sealed
	sealed.Dropped, sealed.Published = slices.Clone(sealed.Dropped), sealed.Published || e.Part.Published
	hidden := first
	if len(e.Submissions) > 0 {
		hidden += len(e.MLPs)
	} else {
		sealed.Noise = blend(sealed, e.Part)
		sealed.Count, sealed.Ranges = sealed.Count+len(e.MLPs), slices.Concat(sealed.Ranges, e.Part.Ranges)
	}
	for position := round.End(); position < hidden; position++ {
		sealed.Dropped = append(sealed.Dropped, position)
	}
	source := strings.TrimSpace(e.Part.Dataset + " " + strings.Join(e.Part.Ranges, ","))
	round.Sealed = sealed
	round.Extensions = append(slices.Clone(round.Extensions), contest.Extension{First: first, Count: len(e.MLPs), Submissions: e.Submissions, Source: source})
	return round
}

// blend is the noise of two parts' truth together. It is unknown unless both have the same number of samples.
func blend(a, b contest.Part) contest.Noise {
	if a.Noise.Samples != b.Noise.Samples || a.Noise.Samples == 0 {
		return contest.Noise{}
	}
	return contest.Noise{Samples: a.Noise.Samples, MSE: (a.Noise.MSE*float64(a.Count) + b.Noise.MSE*float64(b.Count)) / float64(a.Count+b.Count)}
}

func (e Extension) requireSame(ctx context.Context, tx store.Tx, round contest.Round, open int64) error {
	other, err := tx.RoundVersion(ctx, round.Name, open)
	if err != nil {
		return err
	}
	has, err := tx.Suite(ctx, other.WithTieBreaks())
	for _, added := range other.Extensions[len(round.Extensions):] {
		same := added.Count == len(e.MLPs) && slices.Equal(added.Submissions, e.Submissions)
		for i, mlp := range e.MLPs {
			same = same && has[added.First+i].WeightsSHA256 == mlp.WeightsSHA256
		}
		if same {
			return nil
		}
	}
	return cmp.Or(err, standing.AmendmentOpen(round.Name, open))
}

// loadFinal refuses unless the round is a final, and any submissions that are named are at least two, and on its leaderboard.
func loadFinal(ctx context.Context, q store.Queries, name string, submissions []string) (f standing.Field, err error) {
	round, err := q.Round(ctx, name)
	if err != nil {
		return f, err
	}
	if !round.Final {
		return f, contest.Refuse("round %q is no final; ties are broken in the final that it fills", name)
	}
	if f, err = standing.Load(ctx, q, round, standing.Everyone); err != nil {
		return f, err
	}
	if len(submissions) == 1 || len(submissions) > mostTied {
		return f, contest.Refuse("name 2 to %d submissions, with commas between", mostTied)
	}
	board := f.Board()
	for _, id := range submissions {
		if !slices.ContainsFunc(board, func(e ranking.Entry) bool { return e.Submission == id }) {
			return f, contest.RefuseAs(contest.ErrConflict, "submission %.100q is not on the leaderboard of final %q; `graderd leaderboard %[2]s --admin` has the ids", id, name)
		}
	}
	return f, nil
}
