// Package scripted tests whole contests on a real database, with workers that act out what an entry would do.
package scripted

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/grader"
	"graderd/internal/intake"
	"graderd/internal/report"
	"graderd/internal/rescore"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var (
	must  = testbed.Must
	admin = store.Act{Who: "admin", Why: "a test"}
)

// A bed has the round "main", of 5 public and 3 sealed MLPs in shards of 2.
type bed struct {
	*store.Store
	t     testing.TB
	ctx   context.Context
	db    *pgxpool.Pool
	clock time.Time
	ran   int // MLPs
	// entry is what a submission does on an MLP, given all the time that it wants.
	entry func(id string, mlp contest.MLP) contest.Measurement
}

func smallRules() contest.Rulebook {
	rules := testbed.Rules()
	rules.Width, rules.Depth, rules.ShardSize, rules.FLOPBudget = 2, 2, 2, 1000
	return rules
}

func newSuite(size int, bake float32) []contest.MLP {
	suite := make([]contest.MLP, size)
	for i := range suite {
		truth := []float32{1, bake, float32(i) / 3, bake / 7}
		suite[i] = contest.MLP{Split: "full", Index: i, Name: fmt.Sprint("mlp-", i), Seed: int64(i), WeightsSHA256: fmt.Sprint("w", i), Truth: truth, FinalTruth: truth[2:], AvgVariance: 1}
	}
	return suite
}

func newBed(t *testing.T) *bed {
	t.Parallel()
	b := openBed(t, testbed.Database(t)+"&synchronous_commit=off")
	b.addRound("main", smallRules(), 5, newSuite(8, 1))
	return b
}

// openBed has no round.
func openBed(t testing.TB, url string) *bed {
	b := &bed{t: t, ctx: t.Context(), clock: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), entry: steady}
	var err error
	b.Store, err = store.Open(url)
	must(t, err)
	t.Cleanup(b.Close)
	b.db, err = pgxpool.New(b.ctx, url)
	must(t, err)
	t.Cleanup(b.db.Close)
	must(t, b.Migrate(b.ctx))
	must(t, b.SetHost(b.ctx, contest.Host{Name: "host", Serving: true, Cores: 8}, time.Hour))
	return b
}

func (b *bed) addRound(name string, rules contest.Rulebook, public int, suite []contest.MLP, changes ...func(*contest.Round)) {
	b.t.Helper()
	part := func(mlps []contest.MLP) contest.Part {
		var rows []contest.Row
		for _, mlp := range mlps {
			rows = append(rows, contest.Row{Split: mlp.Split, Index: mlp.Index})
		}
		return contest.Part{Ranges: contest.Ranges(rows), Count: len(rows)}
	}
	round := contest.Round{Name: name, Rules: rules, Cores: 1, Dataset: "/data", Public: part(suite[:public]), Sealed: part(suite[public:])}
	for _, change := range changes {
		change(&round)
	}
	get(rounds.Create(b.ctx, b.Store, admin, round, suite))(b.t)
}

// submit takes the team from before an id's hyphen.
func (b *bed) submit(ids ...string) {
	b.t.Helper()
	for _, id := range ids {
		team, _, _ := strings.Cut(id, "-")
		b.clock = b.clock.Add(time.Second)
		must(b.t, b.accept(contest.Submission{ID: id, Participant: team, Round: "main", Archive: id, AIcrowdID: id, SubmittedAt: b.clock}, 0, nil))
	}
}

func seeded(parts ...any) *rand.Rand {
	hash := fnv.New64()
	fmt.Fprintln(hash, parts...)
	return rand.New(rand.NewPCG(hash.Sum64(), 0))
}

// steady passes, with 0.25 s of residual time.
func steady(id string, mlp contest.MLP) contest.Measurement {
	return contest.Measurement{FLOPs: 200, Wall: 1, ClientResidual: 0.25, Prediction: []float32{0, 0, seeded(id, mlp.Seed).Float32(), 1}}
}

// An actor is a host, a slot and a worker in one. It stops a window where a real worker would.
type actor struct {
	*bed
	id    string
	rules contest.Rulebook
	ended bool
}

func (a *actor) Capacity() (int, int64)                                        { return 1, 1 << 30 }
func (a *actor) Reserve(context.Context, grader.Job, int) (grader.Slot, error) { return a, nil }
func (a *actor) Start(context.Context, grader.Mode) (grader.Worker, error)     { return a, nil }
func (a *actor) Conditions() (string, contest.Calibration)                     { return "image", contest.Calibration{} }
func (a *actor) Release()                                                      {}
func (a *actor) Ended() bool                                                   { return a.ended }
func (a *actor) Close(context.Context)                                         {}

// Setup takes 3 s for an id that says so.
func (a *actor) Setup(context.Context) (m contest.Measurement, _ error) {
	if m.Imported = true; strings.Contains(a.id, "slow") {
		m.Wall = min(3, a.rules.SetupTimeout+0.01)
	}
	return m, nil
}

func (a *actor) Predict(_ context.Context, mlp contest.MLP) (contest.Measurement, error) {
	a.ran++
	m, patience := a.entry(a.id, mlp), a.rules.LongestResidual()+5
	switch a.ended = true; {
	case m.ClientResidual > patience && patience < a.rules.WallLimit:
		return contest.Measurement{Wall: patience, Stalled: patience}, nil
	case m.Wall > a.rules.WallLimit+0.2:
		return contest.Measurement{Wall: a.rules.WallLimit + 0.2}, nil
	case m.FLOPs > a.rules.FLOPBudget:
		m = contest.Measurement{BudgetRefused: true, Exception: &contest.Exception{}}
	}
	a.ended = false
	return m, nil
}

func (b *bed) claim() (_ shards.Job, found bool) {
	b.t.Helper()
	must(b.t, rescore.Judge(b.ctx, b.Store, time.Minute))
	for _, ticket := range get(shards.Tickets(b.ctx, b.Store))(b.t) {
		request := dispatch.Request{Host: contest.Host{Name: "host", Cores: 8}, Lane: ticket.Lane, Memory: dispatch.Memory{Free: math.MaxInt64}}
		if job, err := shards.Claim(b.ctx, b.Store, shards.Claimant{Request: request, Term: time.Hour}); !errors.Is(err, shards.ErrNone) {
			return get(job, err)(b.t), true
		}
	}
	return shards.Job{}, false
}

// step runs one shard, and reports whether there was one.
func (b *bed) step() bool {
	b.t.Helper()
	c, found := b.claim()
	if found {
		b.runShard(c)
	}
	return found
}

func (b *bed) runShard(c shards.Job) {
	b.t.Helper()
	round := c.Grading.Round
	job := grader.Job{Rules: round.Rules, Cores: 1, MLPs: c.MLPs, First: c.Span.First, Dropped: round.Dropped(), Sealed: c.Span.Sealed}
	outcome := get(grader.RunShard(b.ctx, &actor{bed: b, id: c.Grading.Submission.ID, rules: round.Rules}, job))(b.t)
	must(b.t, standing.RecordOutcome(b.ctx, b.Store, c.Lease, outcome))
}

// drain returns how many MLPs it ran.
func (b *bed) drain() int {
	b.t.Helper()
	b.ran = 0
	for more := true; more; {
		more = b.step()
	}
	return b.ran
}

func (b *bed) round() contest.Round { return get(b.Round(b.ctx, "main"))(b.t) }

// leaders lists the submissions on the leaderboard, as an admin sees it.
func (b *bed) leaders() (ids []string) {
	b.t.Helper()
	for _, e := range report.NewLeaderboard(get(b.Standings(b.ctx, "main", store.Page{Limit: 99}))(b.t), report.Admin).Entries {
		ids = append(ids, e.Submission)
	}
	return ids
}

func (b *bed) record(id string) store.Record {
	b.t.Helper()
	return get(b.Record(b.ctx, store.Lookup{Submission: id}))(b.t)
}

func (b *bed) text(query string) (text string) {
	b.t.Helper()
	must(b.t, b.db.QueryRow(b.ctx, "SELECT coalesce(("+query+")::text, '')").Scan(&text))
	return text
}

func (b *bed) sql(statement string) {
	b.t.Helper()
	get(b.db.Exec(b.ctx, statement))(b.t)
}

// get is must for a call with a result.
func get[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return v
	}
}

func expect(t testing.TB, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func refused(t testing.TB, err error, phrase string) {
	t.Helper()
	if !contest.IsRefusal(err) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want a refusal that says %q", err, phrase)
	}
}

func noMessages(context.Context) ([]rounds.Message, error) { return nil, nil }

// intake has one quota for submissions and trials, of which 0 is none.
func (b *bed) intake(quota int) intake.Intake {
	return intake.Intake{Store: b.Store, Quotas: admission.Quotas{Submissions: quota, Trials: cmp.Or(quota, 1000)}}
}

// accept takes the submission's Archive for the content.
func (b *bed) accept(sub contest.Submission, quota int, failure *contest.Failure) error {
	content := sub.Archive
	sub.Archive = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	return b.intake(quota).Accept(b.ctx, sub, testbed.Archive(content), failure)
}

func (b *bed) nominate(id string) error {
	return standing.Nominate(b.ctx, b.Store, admin, standing.Nomination{Submission: id})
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
