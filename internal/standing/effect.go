package standing

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"graderd/internal/contest"
	"graderd/store"
)

// An Effect is what applying a re-score does. The preview shows it, and applying stores it, so that it reads the same ever after.
// What is stored has no participant's name, which erasing would have to find.
type Effect struct {
	Rescore contest.Rescore `json:"rescore"` // of which only the counts are stored
	From    contest.Round   `json:"from"`
	To      contest.Round   `json:"to"`
	// The leaderboard of the source round, and that of the target before and after.
	Source []Line `json:"source"`
	Before []Line `json:"before"`
	After  []Line `json:"after"`
	Pairs  []Pair `json:"pairs"`
	// Waiting lists the submissions that are then still to be judged.
	Waiting    []string `json:"waiting"`
	ReusedMLPs int      `json:"reused_mlps"`
	RerunMLPs  int      `json:"rerun_mlps"`
	// Digest differs whenever the re-score would put other gradings in the place of others. Those that joined late are no part of it.
	Digest string `json:"digest"`

	lifts []string // the submissions that it names, and reinstates
}

// A Line is one of a leaderboard.
type Line struct {
	Submission  string  `json:"submission"`
	Participant string  `json:"-"`
	Score       float64 `json:"score"`
	Rank        int     `json:"rank"`
}

// A Pair is a submission's grading before a re-score, and in it.
type Pair struct {
	Submission  string `json:"submission"`
	Participant string `json:"-"`
	Old         Side   `json:"old"`
	New         Side   `json:"new"`
}

// A Side is one grading of a Pair. Its scores are nil unless it is graded.
type Side struct {
	Grading     int64          `json:"grading"`
	State       contest.State  `json:"status"`
	Failure     contest.Reason `json:"failure_reason,omitempty"`
	Score       *float64       `json:"score"` // as on the leaderboard
	FullScore   *float64       `json:"score_all_mlps"`
	PublicScore float64        `json:"public_score,omitempty"`
}

// EffectOf finds what a re-score did when it was applied, or else what it would do now.
func EffectOf(ctx context.Context, q store.Queries, id int64) (e Effect, err error) {
	r, err := q.Rescore(ctx, id)
	if err != nil {
		return e, err
	}
	stored, err := q.Effect(ctx, id)
	if err != nil {
		return e, err
	}
	if stored == nil {
		return foresee(ctx, q, r)
	}
	if err := json.Unmarshal(stored, &e); err != nil {
		return e, err
	}
	then := e.Rescore
	r.Total, r.Ended, r.Parked, r.Cancelled, r.Late = then.Total, then.Ended, then.Parked, then.Cancelled, then.Late
	e.Rescore = r
	return e, e.fillInNames(ctx, q)
}

func (e *Effect) fillInNames(ctx context.Context, q store.Queries) error {
	var ids []string
	var names []*string
	for _, board := range [][]Line{e.Source, e.Before, e.After} {
		for i := range board {
			ids, names = append(ids, board[i].Submission), append(names, &board[i].Participant)
		}
	}
	for i := range e.Pairs {
		ids, names = append(ids, e.Pairs[i].Submission), append(names, &e.Pairs[i].Participant)
	}
	owners, err := q.Owners(ctx, ids)
	for i, id := range ids {
		*names[i] = cmp.Or(owners[id], store.Erased)
	}
	return err
}

// foresee works the Effect out. For a re-score that was applied before those were stored, it leaves out the later re-scores.
func foresee(ctx context.Context, q store.Queries, r contest.Rescore) (e Effect, err error) {
	e.Rescore = r
	if e.From, err = q.RoundVersion(ctx, r.From, r.FromAmendment); err != nil {
		return e, err
	}
	if e.To, err = q.RoundVersion(ctx, r.To, r.ToAmendment); err != nil {
		return e, err
	}
	gradings, err := q.Candidates(ctx, r.To)
	if err != nil {
		return e, err
	}
	rescores, err := q.RescoresInto(ctx, r.To)
	if err != nil {
		return e, err
	}
	was, err := q.Round(ctx, r.To)
	if err != nil {
		return e, err
	}
	if r.State == contest.RescoreApplied || r.State == contest.RescoreReverted {
		rescores = rescores[:slices.IndexFunc(rescores, func(other contest.Rescore) bool { return other.ID == r.ID })]
		was = e.To
	}
	if r.Amendment {
		was = e.From
	}
	before, err := suppose(ctx, q, was, gradings, inForce(rescores), nil)
	if err != nil {
		return e, err
	}
	e.lifts = Lifts(r, gradings)
	r.State = contest.RescoreApplied
	after, err := suppose(ctx, q, e.To, gradings, append(inForce(rescores), r), e.lifts)
	if err != nil {
		return e, err
	}

	source, sources := before, gradings
	if r.From != r.To {
		if source, sources, err = loadSource(ctx, q, r.From); err != nil {
			return e, err
		}
	}
	e.Source, e.Before, e.After = lines(source), lines(before), lines(after)
	e.Pairs, e.Digest = e.pair(sources, gradings, before)
	for _, entry := range after.Entries {
		if !entry.State.Ended() {
			e.Waiting = append(e.Waiting, entry.Submission)
		}
	}
	e.ReusedMLPs, e.RerunMLPs, err = q.Work(ctx, r.ID)
	return e, err
}

func loadSource(ctx context.Context, q store.Queries, name string) (f Field, gradings []store.Candidate, err error) {
	round, err := q.Round(ctx, name)
	if err != nil {
		return f, nil, err
	}
	if f, err = Load(ctx, q, round, Everyone); err != nil {
		return f, nil, err
	}
	gradings, err = q.Candidates(ctx, name)
	return f, gradings, err
}

// suppose gives the Field that a round would have with some re-scores applied, and some disqualifications lifted.
func suppose(ctx context.Context, q store.Queries, round contest.Round, gradings []store.Candidate, applied []contest.Rescore, lifts []string) (f Field, err error) {
	f.Round = round
	for _, choice := range Choose(gradings, numbers(applied), round.Amendment) {
		if slices.Contains(lifts, choice.Submission) {
			choice.DisqualifiedAt, choice.DisqualifiedSince = nil, nil
		}
		f.Entries = append(f.Entries, choice.Entry())
	}
	if round.Final {
		f.Finalists, err = loadFinalists(ctx, q, round, applied, Everyone)
	}
	for i, finalist := range f.Finalists {
		if slices.Contains(lifts, finalist.Submission) {
			f.Finalists[i].Barred = false
		}
	}
	return f, err
}

// Lifts lists the submissions that a re-score named while they were disqualified. Applying it reinstates them.
func Lifts(r contest.Rescore, gradings []store.Candidate) (submissions []string) {
	for _, g := range gradings {
		named := g.Rescore == r.ID && g.DisqualifiedAt != nil && g.DisqualifiedAt.Before(r.CreatedAt)
		if named && g.State != contest.Cancelled && !g.Banned && !g.Withdrawn && !g.Late {
			submissions = append(submissions, g.Submission)
		}
	}
	return submissions
}

func lines(f Field) (board []Line) {
	for _, entry := range f.Board() {
		board = append(board, Line{entry.Submission, entry.Participant, entry.Score, entry.Rank})
	}
	return board
}

// pair sets the re-score's gradings beside their sources.
func (e Effect) pair(sources, gradings []store.Candidate, before Field) (pairs []Pair, digest string) {
	old, replaced := map[int64]store.Candidate{}, map[string]int64{}
	for _, g := range sources {
		old[g.Grading] = g
	}
	for _, entry := range before.Entries {
		replaced[entry.Submission] = entry.Grading
	}
	own := slices.DeleteFunc(slices.Clone(gradings), func(g store.Candidate) bool { return g.Rescore != e.Rescore.ID })
	slices.SortFunc(own, func(a, b store.Candidate) int { return cmp.Compare(a.Grading, b.Grading) })
	hash := sha256.New()
	for _, g := range own {
		pairs = append(pairs, Pair{g.Submission, g.Participant, side(e.From, old[g.Source]), side(e.To, g)})
		if !g.Joined {
			fmt.Fprintln(hash, g.Grading, g.State, g.Barred(), replaced[g.Submission])
		}
	}
	fmt.Fprintln(hash, e.To.Unsealed, e.To.Nominations, e.To.Ties)
	return pairs, fmt.Sprintf("%.8x", hash.Sum(nil))
}

func side(round contest.Round, g store.Candidate) Side {
	s := Side{Grading: g.Grading, State: g.State, Failure: g.Failure}
	if g.State == contest.Graded {
		s.Score, s.FullScore = score(round, g), g.FullScore
		if g.PublicScore != nil {
			s.PublicScore = *g.PublicScore
		}
	}
	return s
}
