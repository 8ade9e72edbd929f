//go:build long

package runner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"go.uber.org/zap"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/grader"
	"graderd/internal/loop"
	"graderd/internal/scoring"
	"graderd/internal/shards"
	"graderd/internal/submission"
	"graderd/internal/testbed"
	"graderd/queue"
	"graderd/store"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	hostCores = 64
	teams     = 300
	backlog   = 1000 // shards
)

// A fleet is two real serving daemons, and hosts whose Runners are real but for their workers.
type fleet struct {
	b              *testing.B
	ctx            context.Context
	work           sync.WaitGroup
	serving        []*testbed.Daemon
	database, nats string
	pipeline       *queue.Queue
	archive        []byte
	sent           atomic.Int64
	running, ended atomic.Int64
	lost           atomic.Int64 // attempts that did not end with their results
	filled         chan struct{}
	length         time.Duration // of a shard
}

// BenchmarkControlPlane compares the CPU time of all the processes under 500 slots and under 5,000, whose shards are short enough
// for 60 a second. With far shorter shards, it finds how many it can take at most.
func BenchmarkControlPlane(b *testing.B) {
	var cores []float64
	for _, c := range []struct {
		name   string
		slots  int
		length time.Duration
	}{{"small", 500, 80 * time.Second}, {"large", 5000, 80 * time.Second}, {"flat out", 500, time.Second}, {"flat out through PgBouncer", 500, time.Second}} {
		b.Run(c.name, func(b *testing.B) {
			f := newFleet(b, c.slots, c.length, strings.HasSuffix(c.name, "PgBouncer"))
			loop.Pause(f.ctx, 10*time.Second)
			used, rate := f.measure(max(10*time.Second, c.length/2))
			cores = append(cores, used)
			b.ReportMetric(float64(f.running.Load()), "running")
			b.ReportMetric(rate, "shards/s")
			b.ReportMetric(used, "cores")
			b.ReportMetric(used/cores[0], "cores/first")
			if lost := f.lost.Load(); lost > 0 {
				b.Errorf("%d attempts came to nothing", lost)
			}
		})
	}
}

// newFleet returns once every slot is taken. From then on, submissions arrive as fast as they are graded.
func newFleet(b *testing.B, slots int, length time.Duration, pooled bool) *fleet {
	ctx, stop := context.WithCancel(b.Context())
	cluster := testbed.StartNATS(b, 1, "")
	f := &fleet{b: b, ctx: ctx, database: testbed.DurableDatabase(b), nats: cluster.URL("graderd"), length: length, filled: make(chan struct{})}
	for i := range 2 {
		f.serving = append(f.serving, testbed.StartDaemon(b, fmt.Sprint("name=serving-", i), "postgres.url="+f.database, "nats.url="+f.nats,
			"grading.enabled=false", "http.requests_per_minute=1000000"))
	}
	rules, data := testbed.Rules(), testbed.Dir(b)+"/data"
	rules.ShardSize, rules.ReferenceSpeed = 10, 30
	f.serving[0].Run("dataset", "bake", "--n-mlps=100", "--n-samples=100", "--width=64", "--depth=4", "--split=full", "--output", data)
	f.serving[0].Run("round", "create", "one", "--rules", testbed.RulesFile(b, rules), "--dataset", data, "--public=full:0-49", "--sealed=full:50-99")
	var archive bytes.Buffer
	testbed.Must(b, submission.Pack(testbed.Entry(b), &archive))
	f.archive, f.pipeline = archive.Bytes(), f.connect()
	database := f.database
	if pooled {
		database = testbed.Pool(b, database)
	}
	b.Cleanup(func() { stop(); f.work.Wait() })

	hosts := (slots + hostCores - 1) / hostCores
	f.every(100*time.Millisecond, func() {
		for 10*f.sent.Load() < f.ended.Load()+int64(hosts*hostCores)+backlog && ctx.Err() == nil {
			f.submit()
		}
	})
	for i := range hosts {
		f.startHost(fmt.Sprintf("host-%03d", i), database+"&pool_max_conns=3")
	}
	testbed.Eventually(b, "every slot is taken", func() bool { return f.running.Load() == int64(hosts*hostCores) })
	close(f.filled)
	f.every(1000*time.Second/time.Duration(slots), f.readBoard)
	return f
}

func (f *fleet) connect() *queue.Queue {
	q, err := queue.Connect(queue.Options{URL: f.nats}, zap.NewNop())
	testbed.Must(f.b, err)
	context.AfterFunc(f.ctx, q.Close)
	return q
}

func (f *fleet) every(period time.Duration, do func()) {
	f.work.Go(func() {
		for ticks := time.Tick(period); f.ctx.Err() == nil; <-ticks {
			do()
		}
	})
}

func (f *fleet) check(err error) {
	if err != nil && f.ctx.Err() == nil {
		f.b.Error(err)
	}
}

func (f *fleet) submit() {
	n := f.sent.Add(1)
	f.check(f.pipeline.Uploads().Put(f.ctx, fmt.Sprint(n), bytes.NewReader(f.archive), int64(len(f.archive))))
	f.check(f.pipeline.Submit(f.ctx, fmt.Appendf(nil, `{"version": 1, "id": "%d", "participant": "team-%d", "round": "one", "archive": {"object": "%[1]d", "sha256": "%[3]x"}}`,
		n, n%teams, sha256.Sum256(f.archive))))
}

func (f *fleet) readBoard() {
	response, err := http.Get(f.serving[rand.N(2)].URL + "/rounds/one")
	if f.check(err); err != nil {
		return
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		f.b.Errorf("the leaderboard: %s, %v", response.Status, err)
	}
}

func (f *fleet) startHost(name, database string) {
	s, err := store.Open(database)
	testbed.Must(f.b, err)
	c := config.Default()
	c.Name, c.Grading.MLPs = name, "mixed" // so that no slot waits for its kind
	r := New(Options{Config: c, Store: s, Queue: f.connect(), Log: zap.NewNop(), Count: func(ending contest.Ending, _ time.Duration) {
		if f.running.Add(-1); ending == contest.AttemptDone {
			f.ended.Add(1)
		} else {
			f.lost.Add(1)
		}
	}})
	r.grade, r.slots.trouble, r.slots.cores, r.slots.memory = f.act, "", hostCores, 460<<30
	announce := func(ctx context.Context) error {
		return s.SetHost(ctx, r.Describe(contest.Host{Name: name}), c.Grading.LeaseTerm())
	}
	testbed.Must(f.b, announce(f.ctx))
	f.work.Go(func() { loop.Repeat(f.ctx, r.Log, "announce", loop.Every(c.Grading.Heartbeat(), announce)) })
	f.work.Go(func() {
		defer s.Close()
		r.takeShards(f.ctx)
	})
}

// act reports progress and memory as a worker does. The first shards end at even intervals once the fleet is full.
func (f *fleet) act(ctx context.Context, _ shards.Job, job grader.Job, _ *dispatch.Reservation) (outcome contest.Outcome, _ error) {
	f.running.Add(1)
	m := contest.Measurement{FLOPs: 200, Wall: 7, ClientResidual: 0.25, PeakMemory: 200 << 20}
	length := f.length
	select {
	case <-f.filled:
	default:
		job.Measured(1, m)
		select {
		case <-f.filled:
		case <-ctx.Done():
		}
		length = rand.N(length)
	}
	for i, mlp := range job.MLPs {
		select {
		case <-time.After(length / time.Duration(len(job.MLPs))):
		case <-ctx.Done():
			return outcome, ctx.Err()
		}
		m.Prediction = make([]float32, job.Rules.Width*job.Rules.Depth)
		m.Prediction[len(m.Prediction)-1] = rand.Float32()
		result := scoring.Score(job.Rules, mlp, m)
		result.Position = job.First + i
		outcome.Results = append(outcome.Results, result)
		job.Measured(i+1, m)
		job.Progress(i + 1)
	}
	return outcome, nil
}

// measure gives the busy cores, and the mean of the claims and the commits in a second.
func (f *fleet) measure(length time.Duration) (cores, rate float64) {
	busy, running, ended := f.cpuTime(), f.running.Load(), f.ended.Load()
	loop.Pause(f.ctx, length)
	both := f.ended.Load() - ended + (f.running.Load()-running)/2
	return (f.cpuTime() - busy) / length.Seconds(), float64(both) / length.Seconds()
}

// cpuTime is the seconds of this process and of all that it has started, those that have ended too.
func (f *fleet) cpuTime() float64 {
	all, err := procfs.AllProcs()
	testbed.Must(f.b, err)
	ours, ticks := map[int]bool{}, 0
	for grown := true; grown; {
		grown = false
		for _, process := range all {
			if stat, err := process.Stat(); err == nil && !ours[stat.PID] && (ours[stat.PPID] || stat.PID == os.Getpid()) {
				ours[stat.PID], grown = true, true
				ticks += int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime
			}
		}
	}
	return float64(ticks) / 100
}
