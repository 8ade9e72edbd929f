package publish

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rulebook"
	"graderd/internal/runtimes"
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
	standings, err := s.Standings(ctx, name, store.Page{Limit: math.MaxInt32})
	if err != nil {
		return nil, err
	}
	round := standings.Round
	if err := checkReady(ctx, s, round); err != nil {
		return nil, err
	}
	p := &Publication{store: s, standings: standings, results: Results{Format: format, Round: report.NewRound(round), Entries: []Entry{}}}
	amendments, err := s.Amendments(ctx, name)
	if p.results.Round.Amendments = report.Amendments(amendments); err != nil {
		return nil, err
	}
	added, err := s.Runtimes(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range runtimes.Merge(builtIn, added) {
		if r.Version == round.Rules.Flopscope {
			p.results.Runtime.Wheels = r.Wheels
		}
	}
	suite, err := s.Suite(ctx, round)
	for _, position := range slices.Sorted(maps.Keys(suite)) {
		mlp := suite[position]
		p.results.MLPs, p.truth = append(p.results.MLPs, MLP{position, mlp.Name, position >= round.FirstSealed(), mlp.WeightsSHA256}), append(p.truth, mlp.FinalTruth)
	}
	return p, err
}

func checkReady(ctx context.Context, s *store.Store, round contest.Round) error {
	if !round.Unsealed {
		return contest.Refuse("round %s is not unsealed, and publishing would show its truth; run `graderd round unseal %[1]s` first", round.Name)
	}
	leaks, err := s.Leaks(ctx, round.Name)
	if err != nil {
		return err
	}
	if len(leaks) > 0 {
		return contest.Refuse("publishing would show the truth of %d MLPs that round %s still seals; finish that round first", leaks[0].MLPs, leaks[0].Round)
	}
	unfinished, incomplete, err := s.Unpublishable(ctx, round.Name)
	switch {
	case err != nil:
		return err
	case unfinished > 0:
		return contest.Refuse("%d gradings of round %s have not ended or are in an open re-score, so its leaderboard may still change; see `graderd queue` and `graderd rescore list`", unfinished, round.Name)
	case len(incomplete) > 0:
		return contest.Refuse("%d ranked submissions, such as %s, have no stored predictions; run `graderd rescore start --from %s --to %[3]s --best`, and apply it",
			len(incomplete), incomplete[0], round.Name)
	}
	return nil
}

// Write passes each file to put, audits that, and returns the SHA-256 of the list of their hashes.
func (p *Publication) Write(ctx context.Context, act store.Act, put func(name string, data []byte) error) (digest string, err error) {
	defer contest.Doing(&err, "publish round %s", p.results.Round.Name)
	var sums []byte
	keep := func(name string, data []byte, err error) error {
		if sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name); err != nil {
			return err
		}
		return put(name, data)
	}
	for i, line := range report.NewLeaderboard(p.standings, report.Participant).Entries {
		entry, predictions, err := p.entry(ctx, line, p.standings.Best[i].Grading)
		if err := keep(entry.predictionsFile(), predictions, err); err != nil {
			return "", err
		}
		p.results.Entries = append(p.results.Entries, entry)
	}
	var rules bytes.Buffer
	rulesErr := rulebook.Write(&rules, p.results.Round.Rules)
	results, resultsErr := json.MarshalIndent(p.results, "", " ")
	html, pageErr := page(p.results)
	err = errors.Join(keep(truthFile, writeMatrix(p.truth), nil), keep(rulesFile, rules.Bytes(), rulesErr),
		keep(resultsFile, append(results, '\n'), resultsErr), keep(pageFile, html, pageErr))
	if err != nil {
		return "", err
	}
	digest = fmt.Sprintf("%x", sha256.Sum256(sums))
	if err := put(sumsFile, sums); err != nil {
		return "", err
	}
	return digest, p.store.Note(ctx, act, "publish", p.results.Round.Name+": "+digest)
}

func (p *Publication) entry(ctx context.Context, line report.Entry, g contest.Grading) (e Entry, predictions []byte, err error) {
	e = Entry{line.Rank, line.RankLow, line.RankHigh, line.TiedWithNext, line.Participant, line.Submission, line.SubmittedAt.UTC(), g.Submission.Archive, line.Score, nil}
	shards, err := p.store.Runs(ctx, g.ID, true)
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
			if r.Reason == contest.OK && len(m.Prediction) < width {
				return e, nil, fmt.Errorf("a prediction of %s was dropped meanwhile", e.Submission)
			} else if r.Reason == contest.OK {
				copy(final, m.Prediction[len(m.Prediction)-width:])
			}
			rows, e.Results = append(rows, final), append(e.Results, Result{r.Position, r.Reason, m.FLOPs, m.Wall, r.Residual, r.Multiplier, r.FinalMSE, r.Score})
		}
	}
	return e, writeMatrix(rows), nil
}
