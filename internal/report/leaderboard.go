package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
	"graderd/internal/ranking"
)

// A Leaderboard ranks each participant's best grading, by the MLPs that participants may see.
type Leaderboard struct {
	Round      Round   `json:"round"`
	MLPs       int     `json:"mlps" doc:"how many MLPs count"`
	MonteCarlo float64 `json:"monte_carlo_score" doc:"the score of plain sampling with the whole budget"`
	// TruthNoise is the final-layer MSE that an exact prediction would get. It is nil if the dataset does not say.
	TruthNoise *float64 `json:"truth_noise_mse" doc:"the final-layer MSE that an exact prediction would get"`
	Entries    []Entry  `json:"entries"`
}

// An Entry is one line of a Leaderboard.
type Entry struct {
	Rank        int       `json:"rank"`
	Participant string    `json:"participant"`
	Submission  string    `json:"submission"`
	SubmittedAt time.Time `json:"submitted_at"`
	Score       float64   `json:"score"`
	// The 95% confidence interval of the score over MLPs. One MLP gives none.
	Low      *float64 `json:"score_low" doc:"with score_high, the 95% confidence interval over MLPs"`
	High     *float64 `json:"score_high"`
	Ratio    *float64 `json:"monte_carlo_ratio" doc:"the score over monte_carlo_score"`
	FinalMSE float64  `json:"final_layer_mse"`
	Failed   int      `json:"n_failed_mlps"`
	// Its ranks behind all entries that are clearly better, and ahead of all that are clearly worse.
	RankLow  int `json:"rank_low" doc:"with rank_high, its ranks behind all clearly better entries and ahead of all clearly worse ones"`
	RankHigh int `json:"rank_high"`
	// TiedWithNext is set if these MLPs cannot tell it from the entry below.
	TiedWithNext bool `json:"tied_with_next" doc:"these MLPs cannot tell it from the next entry"`

	TieScores  contest.TieScores `json:"tie_scores,omitempty" doc:"its mean over the larger suite of each extension that it shares with some entries alone, by that extension's first_mlp"`
	Ineligible bool              `json:"ineligible,omitempty" doc:"the participant keeps the rank, but cannot win a prize"`
}

// TieScore is that of the entry's last tie-break, or nil.
func (e Entry) TieScore() *float64 {
	if len(e.TieScores) == 0 {
		return nil
	}
	return new(e.TieScores[slices.Max(slices.Collect(maps.Keys(e.TieScores)))])
}

// Note says in a few words what else decides the entry's place or prize.
func (e Entry) Note() string {
	var notes []string
	if score := e.TieScore(); score != nil {
		notes = append(notes, "tie-break "+Score(score))
	}
	if e.Ineligible {
		notes = append(notes, "not eligible for a prize")
	}
	return strings.Join(notes, "; ")
}

// Ranges are those of a whole leaderboard, by grading.
type Ranges map[int64]ranking.Range

// NewRanges takes a whole leaderboard's gradings, and their scores on the MLPs that it counts.
func NewRanges(gradings []int64, scores [][]float64) Ranges {
	ranges := Ranges{}
	for i, r := range ranking.Ranges(scores) {
		ranges[gradings[i]] = r
	}
	return ranges
}

// NewLeaderboard takes whole standings. It counts sealed MLPs only once the round is unsealed. Until then a final's is empty, but for admins.
func NewLeaderboard(standings contest.Standings, audience Audience) Leaderboard {
	round := standings.Round
	var entries []ranking.Entry
	lines, scores := map[string]contest.Standing{}, map[string]ranking.ByMLP{}
	for _, best := range standings.Best {
		sub := best.Grading.Submission
		entries = append(entries, ranking.Entry{Submission: sub.ID, Participant: sub.Participant, Score: best.Score, SubmittedAt: sub.SubmittedAt, TieScores: best.TieScores})
		lines[sub.ID], scores[sub.ID] = best, ranking.NewByMLP(best.Positions[:best.Grading.Round.Ranked()], best.Scores)
	}
	board, ranges := ranking.Place(entries, round.Extensions, round.Ties), Ranges{}
	standings.Best = nil
	for i, doubt := range ranking.Doubts(board, scores, round.Extensions) {
		line := lines[board[i].Submission]
		line.Rank, ranges[line.Grading.ID] = board[i].Rank, doubt
		standings.Best = append(standings.Best, line)
	}
	return PageOfLeaderboard(standings, ranges, audience)
}

// PageOfLeaderboard is NewLeaderboard for a part of one that only scores decide.
func PageOfLeaderboard(standings contest.Standings, ranges Ranges, audience Audience) Leaderboard {
	round := standings.Round
	if !round.Final {
		audience = Participant
	} else if !round.Unsealed && audience != Admin {
		return Leaderboard{Round: NewRound(round), Entries: []Entry{}}
	}
	board := Leaderboard{Round: NewRound(round), MLPs: round.Ranked(), Entries: []Entry{}}
	board.MonteCarlo = monteCarlo(round.Rules, standings.Variances[:board.MLPs])
	board.TruthNoise = truthNoise(round, standings.Variances[:board.MLPs])
	for _, best := range standings.Best {
		s := Summarize(best.Grading, audience)
		entry := Entry{
			Rank: best.Rank, Participant: s.Participant, Submission: s.ID, SubmittedAt: s.SubmittedAt,
			Score: best.Score, TieScores: best.TieScores, Ineligible: !best.Prize, FinalMSE: *s.FinalMSE, Failed: s.Total - s.Reasons[contest.OK],
		}
		entry.Low, entry.High = ranking.Interval(ranking.NewByMLP(best.Positions[:best.Grading.Round.Ranked()], best.Scores).Ranked(round.Extensions))
		within := cmp.Or(ranges[best.Grading.ID], ranking.Range{Low: entry.Rank, High: entry.Rank}) // it may have just arrived
		entry.RankLow, entry.RankHigh, entry.TiedWithNext = within.Low, within.High, within.TiedWithNext
		if board.MonteCarlo > 0 {
			entry.Ratio = new(entry.Score / board.MonteCarlo)
		}
		board.Entries = append(board.Entries, entry)
	}
	return board
}

// monteCarlo is the reference's mc_at_bm: the mean variance over the samples that the budget buys.
func monteCarlo(rules contest.Rulebook, variances []float64) float64 {
	return stat.Mean(variances, nil) / budgetSamples(rules)
}

func budgetSamples(rules contest.Rulebook) float64 {
	// Summing in float64 costs 4 FLOPs a value since flopscope 0.9 bills by type, and 1 before.
	accumulate := 4.0
	var major, minor int
	if _, err := fmt.Sscanf(rules.Flopscope, "%d.%d", &major, &minor); err == nil && major == 0 && minor < 9 {
		accumulate = 1
	}
	w, d := float64(rules.Width), float64(rules.Depth)
	perSample := 16*w + w + d*w*(2*w-1) + d*w + accumulate*d*w
	return float64(rules.FLOPBudget) / perSample
}

// Basis says which MLPs count.
func (l Leaderboard) Basis() string {
	round := l.Round
	all := "all " + MLPs(l.MLPs)
	if l.MLPs == 1 {
		all = "the one MLP"
	}
	switch {
	case round.Final && !round.Unsealed:
		return fmt.Sprintf("its %s, which only admins see until it is unsealed", english.Plural(round.Sealed, "sealed MLP", "sealed MLPs"))
	case round.Nominations > 0 && round.Unsealed:
		return all + ", among nominated submissions"
	case round.Sealed > 0 && !round.Unsealed:
		return fmt.Sprintf("the %s; the %s once the round is unsealed",
			english.Plural(l.MLPs, "public MLP", "public MLPs"), english.Plural(round.Sealed, "sealed one counts", "sealed ones count"))
	}
	return all
}

// WriteText writes the leaderboard for a terminal.
func (l Leaderboard) WriteText(w io.Writer) error {
	rows := [][]any{
		{fmt.Sprintf("Round %s, ranked by %s.", l.Round.Name, l.Basis())},
		{fmt.Sprintf("Lower is better. Monte Carlo with the whole budget scores %s.", Rough(&l.MonteCarlo))},
	}
	if l.TruthNoise != nil {
		const noise = "The truth is itself sampled. Its noise adds about %s to every entry's final-layer MSE, and that times the entry's multiplier to its score."
		rows = append(rows, []any{fmt.Sprintf(noise, Rough(l.TruthNoise))})
	}
	rows = append(rows,
		[]any{"LIKELY RANKS have a place for each entry that these MLPs cannot tell from this one. A ~ says that the next is such an entry."},
		[]any{},
		[]any{"RANK", "PARTICIPANT", "SCORE", "95% INTERVAL", "x MONTE CARLO", "FAILED MLPS", "SUBMISSION", "LIKELY RANKS", ""})
	for _, e := range l.Entries {
		ranks := e.Ranks()
		if e.TiedWithNext {
			ranks += " ~"
		}
		rows = append(rows, []any{e.Rank, e.Participant, Score(&e.Score), e.Interval(), Rough(e.Ratio), e.Failed, e.Submission, ranks, e.Note()})
	}
	return Table(w, rows...)
}

// Interval is the confidence interval in words.
func (e Entry) Interval() string {
	if e.Low == nil {
		return Figure(nil)
	}
	return Rough(e.Low) + " to " + Rough(e.High)
}

// Ranks is the range of ranks in words.
func (e Entry) Ranks() string {
	if e.RankLow == e.RankHigh {
		return fmt.Sprint(e.RankLow)
	}
	return fmt.Sprint(e.RankLow, " to ", e.RankHigh)
}

// WriteCSV writes the leaderboard for a spreadsheet.
func (l Leaderboard) WriteCSV(w io.Writer) error {
	rows := [][]any{{"rank", "participant", "submission", "submitted_at", "score", "score_low", "score_high", "monte_carlo_ratio", "final_layer_mse", "n_failed_mlps",
		"rank_low", "rank_high", "tied_with_next", "truth_noise_mse", "tie_score", "eligible"}}
	for _, e := range l.Entries {
		rows = append(rows, []any{e.Rank, e.Participant, e.Submission, e.SubmittedAt.UTC().Format(time.RFC3339), e.Score, e.Low, e.High, e.Ratio, e.FinalMSE, e.Failed,
			e.RankLow, e.RankHigh, e.TiedWithNext, l.TruthNoise, e.TieScore(), !e.Ineligible})
	}
	return CSV(w, rows...)
}
