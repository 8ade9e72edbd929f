package bench

import (
	"bytes"
	"fmt"
	"syscall"
	"testing"
	"time"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/submission"
	"graderd/internal/testbed"
	"graderd/queue"
	"graderd/store"
)

func BenchmarkTwoSlots(b *testing.B) {
	data, site := realData(b, 30), testbed.NewSite(b)
	testbed.Succeed(b, grade(site, example("zeros"), data, 20))
	took := map[string]series{}
	for range 3 {
		for _, cores := range []string{"0", "0,1"} {
			site.Set("grading.cores=" + cores)
			took[cores] = append(took[cores], seconds(b, grade(site, example("covariance_propagation"), data, 20)))
		}
	}
	compare("covariance propagation on 20 MLPs", "s", "one slot", took["0"], "two", took["0,1"])
}

// BenchmarkDaemonLatency times all of `submit --wait`, which is a little more than message to commit.
func BenchmarkDaemonLatency(b *testing.B) {
	data, d := realData(b, 10), testbed.StartDaemon(b)
	d.Run("round", "create", "one", "--rules", rules().Name, "--dataset", data)
	var queued, local series
	for range 2 * repeats {
		queued = append(queued, seconds(b, d.Command("submit", example("zeros"), "--round=one", "--participant=team-a", "--wait", "--json")))
		local = append(local, seconds(b, grade(d.Site, example("zeros"), data, 10)))
	}
	compare("zeros on 10 MLPs", "s", "through NATS", queued, "graderd grade", local)
}

// BenchmarkSwitching drains a backlog of entries that differ eightfold in length, with the two kinds of MLP in turns and at once.
func BenchmarkSwitching(b *testing.B) {
	small := testbed.Rules()
	small.ResidualLimit, small.ShardSize = 5, 2
	took := map[string]series{}
	for range 3 {
		for _, mlps := range []string{"alternate", "mixed"} {
			d := testbed.StartDaemon(b, "grading.mlps="+mlps)
			d.CreateRound("one", small, "--public=full:0-5", "--sealed=full:6-11")
			const submissions = 12
			start := time.Now()
			for i := range submissions {
				entry := testbed.Entry(b, fmt.Sprintf("time.sleep(%d / 10)", 1<<(i%4)))
				d.Run("submit", entry, "--round=one", fmt.Sprint("--participant=team-", i), fmt.Sprint("--id=", i))
			}
			for i := range submissions {
				d.Run("report", fmt.Sprint(i), "--wait")
			}
			took[mlps] = append(took[mlps], time.Since(start).Seconds())
			d.Stop(syscall.SIGTERM)
		}
	}
	compare("a backlog of 72 shards", "s", "in turns", took["alternate"], "mixed", took["mixed"])
}

func BenchmarkDaemonMemory(b *testing.B) {
	nats, database := testbed.StartNATS(b, 1, "").URL("graderd"), testbed.Database(b)
	d := testbed.StartDaemon(b, "nats.url="+nats, "postgres.url="+database)
	d.Run("round", "create", "one", "--rules", rules().Name, "--dataset", realData(b, 10))

	s, err := store.Open(database)
	testbed.Must(b, err)
	defer s.Close()
	q, err := queue.Connect(queue.Options{URL: nats}, zap.NewNop())
	testbed.Must(b, err)
	defer q.Close()
	var archive bytes.Buffer
	testbed.Must(b, submission.Pack(example("zeros"), &archive))
	sent := 0
	send := func(n int) {
		for range n {
			sent++
			sub := contest.Submission{ID: fmt.Sprint(sent), Participant: fmt.Sprint("team-", sent%200), Round: "one"}
			testbed.Must(b, intake.Send(b.Context(), s, q, sub, archive.Bytes()))
		}
	}
	unfinished := func() int {
		load, err := s.Load(b.Context())
		testbed.Must(b, err)
		return load.QueuedGradings + load.RunningGradings
	}
	afterGrading := func(submissions int) series {
		send(submissions - sent)
		testbed.Eventually(b, "all is graded", func() bool { return unfinished() == 0 })
		return peakMemory(b, d)
	}
	afterQueueing := func(submissions int) series {
		for short := submissions; short > 0; short = submissions - unfinished() { // grading goes on meanwhile
			send(min(short+10, 500))
		}
		return peakMemory(b, d)
	}
	few, many := afterGrading(10), afterGrading(100)
	compare("the daemon's peak", "MB", "after 1,000 MLPs", many, "after 100", few)
	few, many = afterQueueing(1000), afterQueueing(10000)
	compare("the daemon's peak", "MB", "with 10,000 queued", many, "with 1,000", few)
}
