package publish

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/rulebook"
	"graderd/internal/runtimes"
	"graderd/internal/scoring"
	"graderd/store"
)

// A Publication is a round that is ready to be written.
type Publication struct {
	store     *store.Store
	standings contest.Standings
	results   Results
	truth     [][]float32
}

// Prepare refuses a round whose results may not be shown, or may still change. It needs the versions of flopscope that are built in.
func Prepare(ctx context.Context, s *store.Store, name string, builtIn []contest.Runtime) (*Publication, error) {
	// A change after the standings are read shows in their version, which Write looks at again.
	standings, err := s.Standings(ctx, name, store.Page{Limit: math.MaxInt32})
	if err != nil {
		return nil, err
	}
	round := standings.Round
	if !round.Unsealed {
		return nil, contest.Refuse("round %s is not unsealed, and publishing would show its truth; run `graderd round unseal %[1]s` first", name)
	}
	if err := s.Read(ctx, "check round "+name, func(q store.Queries) error { return checkReady(ctx, q, name) }); err != nil {
		return nil, err
	}
	p := &Publication{store: s, standings: standings, results: Results{Format: format, Round: report.NewRound(round), Entries: []Entry{}}}
	amendments, err := s.Amendments(ctx, name)
	if err != nil {
		return nil, err
	}
	p.results.Round.Amendments = report.Amendments(amendments)
	added, err := s.Runtimes(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range runtimes.Merge(builtIn, added) {
		if r.Version == round.Rules.Flopscope {
			p.results.Runtime.Wheels = r.Wheels
		}
	}
	suite, err := s.Suite(ctx, round.WithTieBreaks())
	if err != nil {
		return nil, err
	}
	for _, position := range slices.Sorted(maps.Keys(suite)) {
		mlp := suite[position]
		p.results.MLPs = append(p.results.MLPs, MLP{position, mlp.Name, position >= round.FirstSealed(), mlp.WeightsSHA256})
		p.truth = append(p.truth, mlp.FinalTruth)
	}
	return p, nil
}

// checkReady takes a round that is unsealed, for which nothing waits in NATS.
func checkReady(ctx context.Context, q store.Queries, round string) error {
	problems, err := rounds.Look{At: time.Now()}.Problems(ctx, q, round)
	return cmp.Or(err, rounds.Refusal(rounds.Publishing, round, problems))
}

// Write passes each file to put, audits that, and returns the SHA-256 of the list of their hashes.
func (p *Publication) Write(ctx context.Context, act store.Act, put func(name string, data []byte) error) (digest string, err error) {
	defer contest.Doing(&err, "publish round %s", p.results.Round.Name)
	var sums []byte
	keep := func(name string, data []byte) error {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
		return put(name, data)
	}
	board := report.NewLeaderboard(p.standings, report.Participant)
	p.results.TruthNoise = board.TruthNoise
	gradings := map[string]contest.Grading{}
	for _, best := range p.standings.Best {
		gradings[best.Grading.Submission.ID] = best.Grading
	}
	for _, line := range board.Entries {
		entry, predictions, err := p.entry(ctx, line, gradings[line.Submission])
		if err != nil {
			return "", err
		}
		if err := keep(entry.predictionsFile(), predictions); err != nil {
			return "", err
		}
		p.results.Entries = append(p.results.Entries, entry)
	}
	for i, rank := range p.results.prizeRanks() {
		p.results.Entries[i].PrizeRank = rank
	}
	last, err := p.store.LastPublication(ctx, p.results.Round.Name)
	if err != nil {
		return "", err
	}
	content, err := json.Marshal(p.results)
	if err != nil {
		return "", err
	}
	this := nextPublication(last, fmt.Sprintf("%x", sha256.Sum256(append(content, sums...))))
	this.Board, p.results.Replaces = p.standings.Version, this.Replaces

	if err := writeSummary(p.results, p.truth, keep); err != nil {
		return "", err
	}
	this.Digest = fmt.Sprintf("%x", sha256.Sum256(sums))
	if err := p.record(ctx, act, last, this); err != nil {
		return "", err
	}
	return this.Digest, put(sumsFile, sums)
}

// writeSummary writes the files that are about the whole round, but for the list of hashes.
func writeSummary(r Results, truth [][]float32, put func(name string, data []byte) error) error {
	var rules bytes.Buffer
	if err := rulebook.Write(&rules, r.Round.Rules); err != nil {
		return err
	}
	results, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	html, err := page(r)
	if err != nil {
		return err
	}
	return errors.Join(put(truthFile, writeMatrix(truth)), put(rulesFile, rules.Bytes()), put(resultsFile, append(results, '\n')), put(pageFile, html))
}

// nextPublication gives the publication that follows a round's last. The same results again make the very same folder.
func nextPublication(last store.Publication, content string) store.Publication {
	if content == last.Content {
		return last
	}
	return store.Publication{Content: content, Replaces: last.Digest}
}

// record refuses if the round has changed while its folder was written.
func (p *Publication) record(ctx context.Context, act store.Act, last, this store.Publication) error {
	round := p.results.Round.Name
	return p.store.Change(ctx, "record the publication", func(tx store.Tx) error {
		version, err := tx.StandingsVersion(ctx, round)
		if err != nil {
			return err
		}
		latest, err := tx.LastPublication(ctx, round)
		if err != nil {
			return err
		}
		if version != p.standings.Version || latest != last && latest != this {
			return contest.RefuseAs(contest.ErrConflict, "round %s changed while it was being published; publish it again", round)
		}
		if err := checkReady(ctx, tx.Queries, round); err != nil {
			return err
		}
		if err := tx.AddPublication(ctx, round, this); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "publish", round+": "+this.Digest)
	})
}

func (p *Publication) entry(ctx context.Context, line report.Entry, g contest.Grading) (e Entry, predictions []byte, err error) {
	e = Entry{
		Rank: line.Rank, RankLow: line.RankLow, RankHigh: line.RankHigh, TiedWithNext: line.TiedWithNext, Participant: line.Participant, Submission: line.Submission,
		SubmittedAt: line.SubmittedAt.UTC(), Archive: g.Submission.Archive, Score: line.Score, TieScores: line.TieScores, Ineligible: line.Ineligible,
	}
	shards, err := p.store.Runs(ctx, g.ID, store.FinalLayers)
	if err != nil {
		return e, nil, err
	}
	var rows [][]float32
	width := g.Round.Rules.Width
	for _, first := range slices.Sorted(maps.Keys(shards)) {
		if images := &p.results.Runtime.Images; !slices.Contains(*images, shards[first].Image) {
			*images = append(*images, shards[first].Image)
		}
		for _, r := range shards[first].Results {
			m, final := r.Measurement, make([]float32, width)
			if r.Reason == contest.OK {
				if len(m.Prediction) < width {
					return e, nil, fmt.Errorf("a prediction of %s is missing", e.Submission)
				}
				copy(final, m.Prediction[len(m.Prediction)-width:])
			}
			rows = append(rows, final)
			e.Results = append(e.Results, Result{r.Position, r.Reason, m.FLOPs, scoring.BilledWall(g.Round.Rules, m), r.Residual, r.Multiplier, r.FinalMSE, r.Score})
		}
	}
	return e, writeMatrix(rows), nil
}
