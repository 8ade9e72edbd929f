//go:build long

package e2e

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

var (
	soak      = flag.Bool("soak", false, "run the fault and resource tests at full size")
	faultSeed = flag.Uint64("seed", 1, "the seed of the fault test")
)

// sized picks a test's size for `make test-long` or for `make soak`.
func sized(short, full int) int {
	if *soak {
		return full
	}
	return short
}

// variedEntries have results that repeat exactly, and that a lost worker or a pause could spoil.
func variedEntries(t *testing.T) []string {
	return []string{
		examplePath("zeros"), examplePath("mean_propagation"), examplePath("monte_carlo"),
		testbed.Entry(t, "self.calls = getattr(self, 'calls', 0) + 1", "time.sleep(0.05)", "return fnp.ones((mlp.depth, mlp.width)) / self.calls"),
		testbed.Entry(t, "for _ in range(400): fnp.sum(mlp.weights[0]); print('x' * 1000)"),
		testbed.Entry(t, "if mlp.seed % 2: raise ValueError('odd')"),
		testbed.Entry(t, "if mlp.seed % 3 == 0: os._exit(3)"),
		testbed.Entry(t, "for _ in range(200): mlp.weights[0] @ mlp.weights[1]"),
	}
}

func TestFaultsChangeNoResultAndLoseNothing(t *testing.T) {
	t.Run("with a bucket", func(t *testing.T) { playFaults(t, startTroubledContest(t, *faultSeed, true)) })
	t.Run("without", func(t *testing.T) { playFaults(t, startTroubledContest(t, *faultSeed, false)) })
}

func playFaults(t *testing.T, c *troubledContest) {
	rules := testbed.Rules()
	rules.WallLimit, rules.ShardSize = 2, 3
	entries := variedEntries(t)
	c.daemons[0].CreateRound("one", rules, "--public", "full:0-2", "--sealed", "full:3-5")
	p, db := connectPipeline(t, c.nats.URL("pipeline")), c.db
	var archives []map[string]any
	for i, entry := range entries {
		archives = append(archives, p.upload(archiveOf(t, entry)))
		p.publish(submitMessage(fmt.Sprint(i), fmt.Sprint("team-", i%5), "one", archives[i]))
	}
	var undisturbed []string
	for i := range entries {
		p.graded(fmt.Sprint(i))
		var r report.Report
		c.daemons[0].JSON(&r, "report", fmt.Sprint(i), "--admin")
		undisturbed = append(undisturbed, outcomes(r))
	}

	start, faults, counts, sent := time.Now(), c.faults(), map[string]int{}, len(entries)
	for range sized(1, 5) {
		kinds := slices.Sorted(maps.Keys(faults))
		c.random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		for _, kind := range kinds {
			for tries, struck := 0, false; !struck; tries++ {
				if tries == 10 {
					t.Fatalf("found no chance to %s", kind)
				}
				for range sized(2, 3) {
					message := submitMessage(fmt.Sprint(sent), fmt.Sprint("team-", sent%5), "one", archives[sent%len(entries)])
					for range 1 + c.random.IntN(5)/4 { // now and then a duplicate
						p.publish(message)
					}
					sent++
				}
				// Strike while there is work under way, and at no fixed point of it.
				victim := c.random.IntN(2)
				db.await("true", `SELECT EXISTS (SELECT FROM shards WHERE state = 'running' AND host = $1 AND renewed_at > now() - interval '1 second')
					OR (SELECT count(*) FROM gradings WHERE ended_at IS NOT NULL) = $2`, fmt.Sprint("host-", victim), sent)
				<-time.After(time.Duration(c.random.IntN(800)) * time.Millisecond)
				struck = faults[kind](victim)
			}
			counts[kind]++
		}
	}
	c.resumes.Wait()

	for i := len(entries); i < sent; i++ {
		id := fmt.Sprint(i)
		p.graded(id)
		var r report.Report
		c.daemons[0].JSON(&r, "report", id, "--admin")
		if got, want := outcomes(r), undisturbed[i%len(entries)]; got != want {
			t.Errorf("submission %s:\n%s\nundisturbed:\n%s\n%s", id, got, want, c.daemons[0].Run("report", id, "--admin"))
		}
	}
	db.expect(fmt.Sprintf("(%d,%d,%d)", sent, 6*sent, 2*sent),
		`SELECT ((SELECT count(*) FROM gradings), (SELECT count(*) FROM results), (SELECT count(*) FROM attempts WHERE ending = 'done'))`)
	db.expect("0", `SELECT count(*) FROM attempts WHERE ending IS NULL`)
	if c.s3 != nil {
		c.expectDrainedShardsRanOnce()
		db.expect("0", `SELECT (SELECT count(*) FROM archive_chunks) + (SELECT count(data) FROM predictions)`)
	}
	_, js := connectNATS(t, c.nats.URL("graderd"))
	for _, name := range []string{"GRADERD_SUBMISSIONS", "GRADERD_WORK"} {
		testbed.Eventually(t, name+" is empty", func() bool {
			stream, err := js.Stream(t.Context(), name)
			return err == nil && stream.CachedInfo().State.Msgs == 0
		})
	}
	t.Logf("%d submissions in %.0f s, with these faults: %v; attempts: %s", sent, time.Since(start).Seconds(), counts,
		db.text(`SELECT jsonb_object_agg(ending, n) FROM (SELECT ending, count(*) AS n FROM attempts GROUP BY ending) counted`))
	t.Log("runs discarded:", db.text(`SELECT sum(jsonb_array_length(detail->'discarded')) FROM attempts WHERE jsonb_typeof(detail->'discarded') = 'array'`))
	t.Log("causes:", db.text(`SELECT jsonb_object_agg(cause, n) FROM (SELECT left(cause, 60) AS cause, count(*) AS n FROM attempts WHERE ending = 'fault' GROUP BY 1) counted`))
}

// outcomes lists what must never depend on where, when or how often an MLP ran.
func outcomes(r report.Report) string {
	var lines []string
	for _, mlp := range r.Results.MLPs {
		lines = append(lines, fmt.Sprint(mlp.Index, " ", mlp.Reason, " ", mlp.Measured.FLOPs, " ", mlp.FinalMSE))
	}
	return strings.Join(lines, "\n")
}
