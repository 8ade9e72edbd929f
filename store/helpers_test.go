package store_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/intake"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	maxFaults = 3
	term      = time.Hour // no lease runs out unless a test ages it
)

var (
	must  = testbed.Must
	admin = store.Act{Who: "admin", Why: "a test"}
	noon  = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	all   = store.Page{Limit: 1000}
)

// A bed is a Store on a database of its own, with a host of one core and two rounds: "main", whose
// shards are MLPs 0-1, 2 and the sealed 3-4, and "small", with one MLP.
type bed struct {
	*store.Store
	t     testing.TB
	ctx   context.Context
	clock time.Time // of the latest submission
}

func open(t testing.TB, url string) *store.Store {
	t.Helper()
	s, err := store.Open(url)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func newBed(t testing.TB) *bed {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	url := testbed.Database(t) + "&synchronous_commit=off"
	b := &bed{Store: open(t, url), t: t, ctx: t.Context(), clock: noon}
	must(t, b.Migrate(b.ctx))
	b.addRound("main", 3, 2, 1)
	b.addRound("small", 1, 0, 1)
	b.setCores(1)
	return b
}

func newRound(name string, public, sealed, cores int) (contest.Round, []contest.MLP) {
	rules := testbed.Rules()
	rules.ShardSize = 2
	suite := make([]contest.MLP, public+sealed)
	for i := range suite {
		suite[i] = contest.MLP{
			Name: fmt.Sprint("mlp-", i), Seed: int64(i), WeightsSHA256: fmt.Sprint("weights-", i),
			Truth: []float32{float32(i), 0.5}, FinalTruth: []float32{0.5}, AvgVariance: float64(i) / 4,
		}
	}
	suite[0].Sampling = &contest.Breakdown{FLOPs: 7}
	return contest.Round{
		Name: name, Rules: rules, Cores: cores, Dataset: "/data",
		Public: contest.Part{Ranges: []string{"full"}, Count: public}, Sealed: contest.Part{Count: sealed},
	}, suite
}

func (b *bed) addRound(name string, public, sealed, cores int) {
	b.t.Helper()
	round, suite := newRound(name, public, sealed, cores)
	get(rounds.Create(b.ctx, b.Store, admin, round, suite))(b.t)
}

func (b *bed) setCores(cores int) {
	b.t.Helper()
	must(b.t, b.SetHost(b.ctx, contest.Host{Name: "host", Serving: true, Cores: cores}, term))
}

func (b *bed) sql(sql string) {
	b.t.Helper()
	must(b.t, errOf(b.Pool().Exec(b.ctx, sql)))
}

// submission belongs to the team before the id's hyphen: "a-1" is team-a's. Each is a second later than the last.
func (b *bed) submission(round, id string) contest.Submission {
	team, _, _ := strings.Cut(id, "-")
	b.clock = b.clock.Add(time.Second)
	return contest.Submission{ID: id, Participant: "team-" + team, Round: round, Archive: "hash", AIcrowdID: "ai-" + id, SubmittedAt: b.clock}
}

func (b *bed) submit(round string, ids ...string) {
	b.t.Helper()
	for _, id := range ids {
		must(b.t, b.accept(b.submission(round, id), 0, nil))
	}
}

func numbered(team string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(team, "-", i))
	}
	return ids
}

func (b *bed) offer() []shards.Ticket {
	b.t.Helper()
	must(b.t, shards.ExpireLeases(b.ctx, b.Store, maxFaults))
	return get(shards.Tickets(b.ctx, b.Store))(b.t)
}

var plenty = dispatch.Memory{Free: math.MaxInt64}

// claimIn asks for a shard as the bed's host.
func (b *bed) claimIn(lane contest.Lane, memory dispatch.Memory) (shards.Job, error) {
	hosts, err := b.WorkingHosts(b.ctx)
	if err != nil {
		return shards.Job{}, err
	}
	host := hosts[slices.IndexFunc(hosts, func(h contest.Host) bool { return h.Name == "host" })]
	return shards.Claim(b.ctx, b.Store, shards.Claimant{Request: dispatch.Request{Host: host, Lane: lane, Memory: memory}, Term: term, MaxFaults: maxFaults})
}

// claim takes a shard from the lane with the oldest ticket that gives one.
func (b *bed) claim() shards.Job {
	b.t.Helper()
	for _, ticket := range slices.SortedFunc(slices.Values(b.offer()), func(x, y shards.Ticket) int { return int(x.Shard - y.Shard) }) {
		if job, err := b.claimIn(ticket.Lane, plenty); !errors.Is(err, shards.ErrNone) {
			return get(job, err)(b.t)
		}
	}
	b.t.Fatal("no shard could be claimed")
	return shards.Job{}
}

// outcome gives every MLP of a claim the same score.
func outcome(c shards.Job, score float64) (o contest.Outcome) {
	for i, mlp := range c.MLPs {
		o.Results = append(o.Results, contest.Result{
			Position: c.Span.First + i, Name: mlp.Name, Sealed: c.Span.Sealed, Reason: contest.OK, Score: score, FinalMSE: 2 * score,
		})
	}
	return o
}

func (b *bed) finish(c shards.Job, score float64) {
	b.t.Helper()
	must(b.t, standing.RecordOutcome(b.ctx, b.Store, c.Lease, outcome(c, score)))
}

// drainWith runs shards until none is ready, and returns their submissions in order.
func (b *bed) drainWith(run func(shards.Job) contest.Outcome) (order []string) {
	b.t.Helper()
	for len(b.offer()) > 0 {
		c := b.claim()
		must(b.t, standing.RecordOutcome(b.ctx, b.Store, c.Lease, run(c)))
		order = append(order, c.Grading.Submission.ID)
	}
	return order
}

func (b *bed) drain(score float64) []string {
	b.t.Helper()
	return b.drainWith(func(c shards.Job) contest.Outcome { return outcome(c, score) })
}

func (b *bed) park(c shards.Job) {
	b.t.Helper()
	must(b.t, shards.RecordFault(b.ctx, b.Store, c.Lease, shards.Fault{Cause: "no disk", Max: 1}))
}

func (b *bed) skipPauses() {
	b.t.Helper()
	b.sql(`UPDATE shards SET not_before = now()`)
}

func (b *bed) record(id string) store.Record {
	b.t.Helper()
	return get(b.Record(b.ctx, store.Lookup{Submission: id}))(b.t)
}

func (b *bed) state(id string) contest.State {
	b.t.Helper()
	return b.record(id).Grading.State
}

// board is a leaderboard, with the score of each entry's first MLP.
func (b *bed) board(round string) (lines []string) {
	b.t.Helper()
	for _, best := range get(b.Standings(b.ctx, round, all))(b.t).Best {
		lines = append(lines, fmt.Sprint(best.Grading.Submission.ID, " ", best.Scores[0]))
	}
	return lines
}

func headline(e contest.Event) string { return e.Submission + " " + string(e.Type) }

// publish returns the events that are new to a stream.
func (b *bed) publish(stream string) (events []contest.Event) {
	b.t.Helper()
	collect := func(e contest.Event) error {
		events = append(events, e)
		return nil
	}
	for {
		if get(b.PublishEvents(b.ctx, stream, time.Hour, collect))(b.t) == 0 {
			return events
		}
	}
}

func (b *bed) news() []string {
	b.t.Helper()
	return each(b.publish("1"), headline)
}

func each[T, U any](items []T, fn func(T) U) (out []U) {
	for _, item := range items {
		out = append(out, fn(item))
	}
	return out
}

// get is must for a call with a result.
func get[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return v
	}
}

func errOf[T any](_ T, err error) error { return err }

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

func wantLines(t testing.TB, got []string, want ...string) {
	t.Helper()
	equal(t, got, want)
}

func wantRefusal(t testing.TB, err error, phrase string) {
	t.Helper()
	if !contest.IsRefusal(err) || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v, want a refusal that says %q", err, phrase)
	}
}

func wantError(t testing.TB, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
}

func noMessages(context.Context) ([]rounds.Message, error) { return nil, nil }

// intake has one quota for submissions and trials, of which 0 is none.
func (b *bed) intake(quota int) intake.Intake {
	quotas := admission.Quotas{Submissions: quota, Trials: quota}
	if quota == 0 {
		quotas.Trials = math.MaxInt
	}
	return intake.Intake{Store: b.Store, Quotas: quotas}
}

func (b *bed) accept(sub contest.Submission, quota int, failure *contest.Failure) error {
	return b.intake(quota).Accept(b.ctx, sub, testbed.Archive(sub.Archive), failure)
}

// close takes nil to open the round.
func (b *bed) close(round string, at *time.Time) error {
	_, err := rounds.SetDeadline(b.ctx, b.Store, admin, round, rounds.Deadline{At: at, Open: at == nil})
	return err
}

// unseal closes the round first, if it is open.
func (b *bed) unseal(round string) {
	b.t.Helper()
	if !get(b.Round(b.ctx, round))(b.t).ClosedAt(time.Now()) {
		must(b.t, b.close(round, new(time.Now())))
	}
	must(b.t, rounds.Unseal(b.ctx, b.Store, noMessages, admin, round))
}

func (b *bed) admit(sub contest.Submission, quota int) (bool, error) {
	return b.intake(quota).Admit(b.ctx, sub)
}

func values[T any](ctx context.Context, pool *pgxpool.Pool, sql string, args ...any) ([]T, error) {
	rows, _ := pool.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

func value[T any](ctx context.Context, pool *pgxpool.Pool, sql string, args ...any) (v T, err error) {
	err = pool.QueryRow(ctx, sql, args...).Scan(&v)
	return v, err
}
