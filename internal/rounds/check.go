package rounds

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/review"
	"graderd/internal/standing"
	"graderd/store"
)

// A Message is a submission that waits in NATS. One that is not known has only its time.
type Message struct {
	ID string
	store.Arrival
}

// An Inbox lists the messages that wait in NATS.
type Inbox func(context.Context) ([]Message, error)

// A Look is what waited in NATS at a moment. It comes before the database is read, so that no submission can pass between the two unseen.
type Look struct {
	At       time.Time
	Messages []Message
}

// Look does not ask NATS if all the rounds are unsealed, and so take nothing in.
func (inbox Inbox) Look(ctx context.Context, s *store.Store, names ...string) (look Look, err error) {
	look.At = time.Now()
	for _, name := range names {
		round, err := s.Round(ctx, name)
		if err != nil {
			return look, err
		}
		if !round.Unsealed {
			look.Messages, err = inbox(ctx)
			contest.Doing(&err, "see which submissions wait in NATS")
			return look, err
		}
	}
	return look, nil
}

// Problems lists those of a round.
func (look Look) Problems(ctx context.Context, q store.Queries, name string) ([]Problem, error) {
	facts, err := look.facts(ctx, q, name)
	return Problems(facts), err
}

func (look Look) facts(ctx context.Context, q store.Queries, name string) (f Facts, err error) {
	arrivals, err := look.arrivals(ctx, q)
	if err != nil {
		return f, err
	}
	if f, err = look.ownFacts(ctx, q, name, arrivals); err != nil {
		return f, err
	}
	if f.Round.Final && !f.Round.Unsealed {
		for _, name := range slices.Sorted(maps.Keys(standing.Fills(f.Rescores))) {
			source, err := look.ownFacts(ctx, q, name, arrivals)
			if err != nil {
				return f, err
			}
			f.Sources = append(f.Sources, source)
		}
	}
	if f.Leaks, err = loadLeaks(ctx, q, name, arrivals, look.At); err != nil {
		return f, err
	}
	var ranked []int64
	for _, entry := range f.Unsealed().Board() {
		ranked = append(ranked, entry.Grading)
	}
	f.Lacking, err = q.LackingPredictions(ctx, ranked)
	return f, err
}

func (look Look) ownFacts(ctx context.Context, q store.Queries, name string, arrivals []store.Arrival) (Facts, error) {
	f := Facts{Now: look.At, Arrivals: arrivals}
	round, err := q.Round(ctx, name)
	if err != nil {
		return f, err
	}
	if f.Field, err = standing.Load(ctx, q, round, standing.Everyone); err != nil {
		return f, err
	}
	f.Rescores, err = q.RescoresInto(ctx, name)
	return f, err
}

// arrivals leaves out the messages that have been accepted since the Look.
func (look Look) arrivals(ctx context.Context, q store.Queries) ([]store.Arrival, error) {
	arrivals, err := q.Uploads(ctx)
	if err != nil || len(look.Messages) == 0 {
		return arrivals, err
	}
	var ids []string
	for _, m := range look.Messages {
		ids = append(ids, m.ID)
	}
	accepted, err := q.Owners(ctx, ids)
	for _, m := range look.Messages {
		if accepted[m.ID] == "" {
			arrivals = append(arrivals, m.Arrival)
		}
	}
	return arrivals, err
}

// A Report says whether a round's results are sound. It is for admins only.
type Report struct {
	Round    string    `json:"round"`
	OK       bool      `json:"ok" doc:"there are no problems"`
	Problems []Problem `json:"problems" doc:"in the order in which to mend them"`
	// Notes block nothing, but an admin should know of them before the results stand.
	Notes []string `json:"notes" doc:"they block nothing; one may say that a leader waits for a review"`
	// Published is the digest of the round's last publication, if it has one.
	Published string `json:"published,omitempty" doc:"the digest of the last publication, if there is one"`
}

// Check lists all that stands between a round and sound results.
func Check(ctx context.Context, s *store.Store, inbox Inbox, name string) (r Report, err error) {
	look, err := inbox.Look(ctx, s, name)
	if err != nil {
		return r, err
	}
	var facts Facts
	var last store.Publication
	var board string
	err = s.Read(ctx, fmt.Sprintf("check round %q", name), func(q store.Queries) (err error) {
		if facts, err = look.facts(ctx, q, name); err != nil {
			return err
		}
		if last, err = q.LastPublication(ctx, name); err != nil {
			return err
		}
		board, err = q.StandingsVersion(ctx, name)
		return err
	})
	if err != nil {
		return r, err
	}
	r = Report{Round: name, Problems: append([]Problem{}, Problems(facts)...), Published: last.Digest}
	r.OK = len(r.Problems) == 0
	r.Notes, err = notes(ctx, s, facts)
	if last.Board != "" && last.Board != board {
		r.Notes = append(r.Notes, fmt.Sprintf("the leaderboard has changed since it was published. Publish it again: `graderd publish %s --output FOLDER`", name))
	}
	return r, err
}

// reviewedLeaders is how far down a leaderboard the notes look for what is undecided.
const reviewedLeaders = 10

func notes(ctx context.Context, s *store.Store, f Facts) ([]string, error) {
	notes := []string{}
	board := f.Unsealed().Board()
	leaders := board[:min(len(board), reviewedLeaders)]
	var ids []string
	for _, leader := range leaders {
		ids = append(ids, leader.Submission)
	}
	// An open round's page asks every few seconds, and each new submission would start a comparison.
	if f.Round.Final || f.Round.ClosedAt(f.Now) {
		unread, err := review.UpdateMatches(ctx, s)
		if err != nil {
			return nil, err
		}
		if unread > 0 {
			notes = append(notes, review.UnreadNote(unread))
		}
	}
	undecided, err := review.Undecided(ctx, s, ids)
	for _, leader := range leaders {
		if kinds := undecided[leader.Submission]; len(kinds) > 0 {
			notes = append(notes, fmt.Sprintf("rank %d, submission %s of %s, waits for a review among the %s: `graderd review show %[2]s`",
				leader.Rank, leader.Submission, leader.Participant, review.ListKinds(kinds)))
		}
	}
	notes = append(notes, lapsedTieBreaks(f.Field)...)
	for _, participant := range Excluded(f.Finalists) {
		notes = append(notes, fmt.Sprintf("%s is not ranked, as all of their nominees are disqualified.", participant))
	}
	for _, round := range append(f.Sources, f) {
		for _, e := range Cancelled(round.Field) {
			notes = append(notes, fmt.Sprintf("%s is not ranked, as an admin cancelled submission %s. To grade it after all, run this and apply it: `%s`",
				e.Participant, e.Submission, rescoreCommand(e.Round, e.Round, []string{e.Submission})))
		}
	}
	for _, leak := range f.Leaks {
		if leak.Shown() {
			notes = append(notes, leak.Warning())
		}
	}
	return notes, err
}

// Excluded lists the participants whose finalists are all barred.
func Excluded(finalists standing.Shortlist) []string {
	excluded := map[string]bool{}
	for _, f := range finalists {
		excluded[f.Participant] = true
	}
	for _, f := range finalists.Due() {
		delete(excluded, f.Participant)
	}
	return slices.Sorted(maps.Keys(excluded))
}

// Cancelled lists the entries that an admin has cancelled, of participants who have no place on the leaderboard.
func Cancelled(f standing.Field) (entries []store.Candidate) {
	ranked := map[string]bool{}
	for _, line := range f.Unsealed().Board() {
		ranked[line.Participant] = true
	}
	for _, e := range f.Entries {
		if e.Stop == contest.ByAdmin && !e.Barred() && !ranked[e.Participant] {
			entries = append(entries, e)
		}
	}
	return entries
}

// WriteText writes the report for a terminal.
func (r Report) WriteText(w io.Writer) error {
	var out strings.Builder
	if r.OK {
		fmt.Fprintf(&out, "Nothing stands between round %s and sound results.\n", r.Round)
	} else {
		fmt.Fprintf(&out, "Round %s has %s.\n", r.Round, english.Plural(len(r.Problems), "problem", ""))
	}
	if r.Published != "" {
		fmt.Fprintf(&out, "It was last published with the digest %s.\n", r.Published)
	}
	for _, p := range r.Problems {
		fmt.Fprintf(&out, "\n- %s\n    %s\n", p.Message, p.Command)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "\nNOTE: %s\n", note)
	}
	_, err := io.WriteString(w, report.Plain(out.String()))
	return err
}
