// Package publish writes an unsealed round as a folder that anyone can check, and checks one. docs/publishing.md has the format.
package publish

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/report"
)

// format is the one that is written. Verify also reads the earlier ones.
const format = 2

// The files of a folder, beside each entry's predictions.
const (
	resultsFile = "results.json"
	rulesFile   = "rules.toml"
	truthFile   = "truth.npy"
	pageFile    = "index.html"
	sumsFile    = "SHA256SUMS"
)

// Results is results.json. It has no text that an entry could choose.
type Results struct {
	Format int `json:"format"`
	// Replaces is the digest of the round's earlier publication, if it has one.
	Replaces string       `json:"replaces,omitempty"`
	Round    report.Round `json:"round"`
	Runtime  Runtime      `json:"runtime"`
	// TruthNoise is the final-layer MSE that an exact prediction would get, if the dataset says. Format 1 lacks it.
	TruthNoise *float64 `json:"truth_noise_mse,omitempty"`
	MLPs       []MLP    `json:"mlps"`
	Entries    []Entry  `json:"entries"`
}

// Runtime is what the entries ran on.
type Runtime struct {
	Wheels []string `json:"wheels"`
	Images []string `json:"image_sha256"`
}

// An MLP is one row of truth.npy, and of the predictions of each entry that ran it.
type MLP struct {
	Index   int    `json:"mlp_index"`
	Name    string `json:"mlp_name"`
	Sealed  bool   `json:"sealed"`
	Weights string `json:"weights_sha256"`
}

// An Entry is a line of the leaderboard.
type Entry struct {
	Rank         int       `json:"rank"`
	RankLow      int       `json:"rank_low"`
	RankHigh     int       `json:"rank_high"`
	TiedWithNext bool      `json:"tied_with_next"`
	Participant  string    `json:"participant"`
	Submission   string    `json:"submission"`
	SubmittedAt  time.Time `json:"submitted_at"`
	Archive      string    `json:"archive_sha256"`
	Score        float64   `json:"score"`
	Results      []Result  `json:"per_mlp"`

	// Format 1 lacks these. PrizeRank is the rank among the eligible entries.
	TieScores  contest.TieScores `json:"tie_scores,omitempty"`
	Ineligible bool              `json:"ineligible,omitempty"`
	PrizeRank  int               `json:"prize_rank,omitempty"`
}

// A Result is an entry's on one MLP.
type Result struct {
	Index      int            `json:"mlp_index"`
	Reason     contest.Reason `json:"reason"`
	FLOPs      int64          `json:"flops"`
	Wall       float64        `json:"wall_time_s"`
	Residual   float64        `json:"residual_wall_time_s"`
	Multiplier float64        `json:"multiplier"`
	FinalMSE   float64        `json:"final_layer_mse"`
	Score      float64        `json:"score"`
}

func (e Entry) predictionsFile() string { return "predictions/" + e.Submission + ".npy" }

func (e Entry) scores() ranking.ByMLP {
	scores := ranking.ByMLP{}
	for _, r := range e.Results {
		scores[r.Index] = r.Score
	}
	return scores
}

// runs reports whether a submission runs an MLP, which it does unless that is of others' tie-break.
func (r Results) runs(submission string, mlp MLP) bool {
	return !slices.ContainsFunc(contest.TieBreaks(r.Round.Extensions), func(e contest.Extension) bool {
		return e.Has(mlp.Index) && !slices.Contains(e.Submissions, submission)
	})
}

// Ranked is how many MLPs every entry runs.
func (r Results) Ranked() int { return r.Round.Public + r.Round.Sealed }

// prizeRanks follow from the entries' ranks.
func (r Results) prizeRanks() []int {
	var ranks []int
	var eligible []bool
	for _, e := range r.Entries {
		ranks, eligible = append(ranks, e.Rank), append(eligible, !e.Ineligible)
	}
	return ranking.PrizeRanks(ranks, eligible)
}

// Note says what else than its score decides the entry's place or prize.
func (e Entry) Note() string {
	note := report.Entry{TieScores: e.TieScores, Ineligible: e.Ineligible}.Note()
	if e.PrizeRank != 0 && e.PrizeRank != e.Rank {
		note = strings.TrimPrefix(fmt.Sprintf("%s; rank %d for the prizes", note, e.PrizeRank), "; ")
	}
	return note
}

const npyMagic = "\x93NUMPY\x01\x00"

// npyHeader is that of numpy's format 1.0 for a matrix of float32, padded to 64 bytes.
func npyHeader(rows, columns int) []byte {
	text := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", rows, columns)
	text += strings.Repeat(" ", 63-(len(npyMagic)+2+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(npyMagic), uint16(len(text))), text...)
}

func writeMatrix(rows [][]float32) []byte {
	return append(npyHeader(len(rows), len(rows[0])), contest.FloatBytes(slices.Concat(rows...))...)
}

func readMatrix(data []byte, rows, columns int) ([][]float32, error) {
	values, ok := bytes.CutPrefix(data, npyHeader(rows, columns))
	if !ok || len(values) != 4*rows*columns {
		return nil, fmt.Errorf("it is not an array of %d x %d float32 values", rows, columns)
	}
	return slices.Collect(slices.Chunk(contest.Floats(values), columns)), nil
}
