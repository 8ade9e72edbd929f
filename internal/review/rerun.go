package review

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

// A Rerun says whether a submission's predictions are the same when it runs again.
type Rerun struct {
	ID         int64         `json:"id" doc:"the number of its grading"`
	Submission string        `json:"submission"`
	Round      string        `json:"round"`
	Repeats    int64         `json:"repeats" doc:"the grading that it is compared with"`
	Status     contest.State `json:"status"`
	Same       *bool         `json:"same" doc:"every prediction is the same to the bit; null unless it is graded or has failed"`
	Message    string        `json:"message"`
	FirstScore *float64      `json:"first_score" doc:"over all MLPs, sealed ones too"`
	Score      *float64      `json:"score"`
	Differing  []Difference  `json:"differing"`
}

// A Difference is an MLP on which a Rerun has another prediction.
type Difference struct {
	MLP         int            `json:"mlp"`
	FirstReason contest.Reason `json:"first_reason"`
	Reason      contest.Reason `json:"reason"`
	Largest     *float64       `json:"largest" doc:"the largest difference, as a fraction of the largest value; null if a prediction is missing or not finite"`
}

// StartRerun runs the grading that counts in a round once more. While that lasts, asking again gives the same Rerun.
func StartRerun(ctx context.Context, s *store.Store, act store.Act, id, round string) (Rerun, error) {
	record, err := s.Record(ctx, store.Lookup{Submission: id, Round: round, Unapplied: true})
	if err != nil {
		return Rerun{}, err
	}
	var rerun int64
	err = s.Change(ctx, fmt.Sprintf("run %q again", id), func(tx store.Tx) error {
		source, err := tx.Grading(ctx, record.Grading.ID)
		if err != nil {
			return err
		}
		if err := requireRepeatable(ctx, tx, source); err != nil {
			return err
		}
		if rerun, err = tx.UnfinishedRerun(ctx, source.ID); rerun != 0 || err != nil {
			return err
		}
		if rerun, err = tx.AddRerun(ctx, source); err != nil {
			return err
		}
		return tx.Audit(ctx, act.Changing("rerun %d, in round %s", rerun, source.Round.Name), "review rerun", id)
	})
	if err != nil {
		return Rerun{}, err
	}
	return ReadRerun(ctx, s, rerun)
}

func requireRepeatable(ctx context.Context, tx store.Tx, g contest.Grading) error {
	refuse := func(why string) error {
		return contest.RefuseAs(contest.ErrConflict, "submission %q cannot run again in round %s: %s", g.Submission.ID, g.Round.Name, why)
	}
	switch {
	case g.Submission.Trial:
		return refuse("it is a trial, whose predictions are not kept")
	case g.Submission.Disqualification != nil:
		return refuse("it is disqualified; reinstate it first")
	case g.State != contest.Graded:
		return refuse(fmt.Sprintf("its status is %s, and only a graded one has predictions to compare", g.State))
	}
	if kept, err := tx.HasArchive(ctx, g.Submission.Archive); !kept {
		return cmp.Or(err, refuse("its archive was dropped"))
	}
	old, err := tx.LacksPredictionHashes(ctx, g.ID)
	if old {
		return refuse("it was graded before graderd stored predictions; re-score it first")
	}
	return err
}

// ReadRerun takes the number of its grading.
func ReadRerun(ctx context.Context, s *store.Store, id int64) (Rerun, error) {
	stored, err := s.Rerun(ctx, id)
	if err != nil {
		return Rerun{}, err
	}
	var results []store.RepeatedResult
	if stored.AgainScore != nil {
		results, err = s.RepeatedResults(ctx, stored)
	}
	return newRerun(stored, results), err
}

func latestReruns(ctx context.Context, s *store.Store, submission string) ([]Rerun, error) {
	ids, err := s.LatestReruns(ctx, submission)
	all := []Rerun{}
	for _, id := range ids {
		r, err := ReadRerun(ctx, s, id)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, err
}

func newRerun(stored store.Rerun, results []store.RepeatedResult) Rerun {
	g := stored.Again
	r := Rerun{
		ID: g.ID, Submission: g.Submission.ID, Round: g.Round.Name, Repeats: stored.First.ID, Status: g.State,
		FirstScore: stored.FirstScore, Score: stored.AgainScore, Differing: []Difference{},
	}
	switch {
	case r.Score != nil: // a disqualification cancels it, but leaves its results
		r.compare(results)
	case g.State == contest.Failed:
		r.Same, r.Message = new(false), fmt.Sprintf("This time it failed as a whole, with %s.", g.Failure.Reason)
	case g.State == contest.Cancelled:
		r.Message = "It was cancelled."
	case g.State == contest.Parked:
		r.Message = "It is parked; `graderd queue` says why."
	default:
		r.Message = fmt.Sprintf("It is %s, with %d of %s done.", g.State, g.Public.Done+g.Sealed.Done, english.Plural(g.Round.Public.Count+g.Round.Sealed.Count, "MLP", "MLPs"))
	}
	return r
}

func (r *Rerun) compare(results []store.RepeatedResult) {
	without, largest := 0, 0.0
	for _, result := range results {
		switch {
		case !result.Same:
			d := Difference{result.Position, result.FirstReason, result.AgainReason, largestDifference(contest.Floats(result.First), contest.Floats(result.Again))}
			r.Differing = append(r.Differing, d)
			if d.Largest != nil {
				largest = max(largest, *d.Largest)
			}
		case !result.Predicted:
			without++
		}
	}
	r.Same = new(len(r.Differing) == 0)
	mlps := english.Plural(len(results), "MLP", "MLPs")
	r.Message = fmt.Sprintf("Its predictions are the same, to the bit, on %d of %s.", len(results)-without, mlps)
	if !*r.Same {
		r.Message = fmt.Sprintf("Its predictions differ on %d of %s.", len(r.Differing), mlps)
	}
	if largest > 0 {
		r.Message += fmt.Sprintf(" The largest difference is %.2g of the largest value.", largest)
	}
	if without > 0 {
		r.Message += fmt.Sprintf(" On %s it returned none either time.", english.Plural(without, "MLP", "MLPs"))
	}
	r.Message += fmt.Sprintf(" It scores %s over all MLPs, and first scored %s.", report.Score(r.Score), report.Score(r.FirstScore))
}

// largestDifference compares their ends, since a prediction that was dropped has only its final layer.
func largestDifference(a, b []float32) *float64 {
	var difference, value float64
	for i := 1; i <= min(len(a), len(b)); i++ {
		x, y := float64(a[len(a)-i]), float64(b[len(b)-i])
		difference, value = max(difference, math.Abs(x-y)), max(value, math.Abs(x), math.Abs(y))
	}
	if math.IsNaN(difference / value) {
		return nil
	}
	return new(difference / value)
}

// Differs is false while that is not known.
func (r Rerun) Differs() bool { return r.Same != nil && !*r.Same }
