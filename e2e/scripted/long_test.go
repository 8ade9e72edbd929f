package scripted

import (
	"fmt"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/rescore"
	"graderd/internal/standing"
	"graderd/internal/testbed"
)

// during holds an act at the rows that a query locks, and does something else meanwhile.
func (b *bed) during(rows string, act func() error, meanwhile func()) error {
	b.t.Helper()
	holder := get(b.db.Begin(b.ctx))(b.t)
	get(holder.Exec(b.ctx, rows+" FOR NO KEY UPDATE"))(b.t)
	ended := make(chan error)
	go func() { ended <- act() }()
	testbed.Eventually(b.t, "the act waits", func() bool {
		return b.text(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`) == "1"
	})
	meanwhile()
	must(b.t, holder.Commit(b.ctx))
	return <-ended
}

func priced(rules *contest.Rulebook) { rules.Lambda, rules.ResidualLimit = 1000, 0 }

func TestWhatIsSentAndGradedDuringAnApplyEndsAsIfItCameBefore(t *testing.T) {
	boards := make([]string, 2)
	t.Cleanup(func() { expect(t, boards[0], boards[1]) })
	for i, when := range []string{"before", "during"} {
		t.Run(when, func(t *testing.T) {
			b := newBed(t)
			b.submit("a-1", "b-1")
			b.drain()
			id := get(b.tryAmend(b.withRules(priced)))(t)
			b.drain()
			b.submit("c-1")
			b.step()
			apply := func() error { return standing.Apply(b.ctx, b.Store, admin, id, "") }
			flow := func() {
				b.submit("a-2")
				b.drain()
				b.submit("d-1", "e-1")
				b.step()
			}
			if when == "before" {
				flow()
				must(t, apply())
			} else {
				must(t, b.during(`SELECT FROM gradings WHERE submission = 'b-1'`, apply, flow))
			}
			b.drain()
			expect(t, "6", b.text(fmt.Sprint(`SELECT count(*) FROM gradings WHERE current AND state = 'graded' AND amendment = `, id)))
			boards[i] = b.text(`SELECT string_agg(g.submission || ' ' || score, ' ' ORDER BY score) FROM standings JOIN gradings g ON g.id = grading`)
		})
	}
}

func TestAnApplyIsRefusedIfANewSubmissionJoinsItsRescoreMeanwhile(t *testing.T) {
	b := newBed(t)
	b.addRound("other", smallRules(), 5, newSuite(8, 1))
	b.submit("a-1")
	b.drain()
	r := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "other"}))(t)
	b.drain()
	apply := func() error { return standing.Apply(b.ctx, b.Store, admin, r.ID, "") }
	refused(t, b.during(`SELECT FROM gradings WHERE round = 'other'`, apply, func() { b.submit("b-1") }), "has just joined")
	expect(t, "0", b.text(`SELECT count(*) FROM standings WHERE round = 'other'`))
	b.drain()
	must(t, apply())
	expect(t, "2", b.text(`SELECT count(*) FROM standings WHERE round = 'other'`))
}

func TestErasingAlsoTakesWhatComesMeanwhile(t *testing.T) {
	b := newBed(t)
	b.submit("gone-1", "b-1")
	must(t, b.Describe(b.ctx, "b-1", "after gone"))
	for b.text(`SELECT count(*) FROM events WHERE grading::text LIKE '%after gone%'`) == "0" {
		b.step()
	}
	must(t, b.during(`SELECT FROM events WHERE grading::text LIKE '%after gone%'`, func() error {
		_, err := people.Erase(b.ctx, b.Store, admin, "gone")
		return err
	}, func() {
		b.submit("gone-2")
		b.drain()
	}))
	expect(t, "0 b-1 [b-1]", b.text(`SELECT count(*) FROM events e WHERE e::text LIKE '%gone%'`), b.text(`SELECT string_agg(id, ' ') FROM submissions`), b.leaders())
}

// twins give the submission "model-1" so many more, with its results and events, and with predictions as a bucket leaves them.
const twins = `
	INSERT INTO participants (name) SELECT 'team' || n FROM generate_series(0, 299) n;
	INSERT INTO submissions (id, participant, round, archive, aicrowd_id, link_key, submitted_at)
		SELECT n, (SELECT id FROM participants WHERE name = 'team' || n %% 300), round, archive, n, link_key, submitted_at FROM submissions, generate_series(2, %d) n;
	INSERT INTO gradings (submission, round, amendment, current, state, public, sealed, public_score, full_score, ended_at)
		SELECT s.id, g.round, amendment, true, state, public, sealed, random(), random(), ended_at FROM gradings g, submissions s WHERE s.id <> 'model-1';
	SET session_replication_role = replica;
	INSERT INTO shards (grading, first, count, sealed, cores, participant, class, turn, state, attempt)
		SELECT g.id, first, count, h.sealed, cores, s.participant, class, turn, h.state, attempt FROM gradings g JOIN submissions s ON s.id = g.submission, shards h WHERE g.id > 1;
	INSERT INTO attempts (shard, number, host, ended_at, ending) SELECT id, 1, 'host', now(), 'done' FROM shards WHERE grading > 1;
	INSERT INTO results (grading, position, sealed, reason, flops, final_mse, score, prediction)
		SELECT g.id, position, x.sealed, reason, flops, final_mse, score, sha256(int8send(g.id * 100 + position)) FROM gradings g, results x WHERE g.id > 1 ORDER BY 1, 2;
	INSERT INTO predictions (sha256) SELECT prediction FROM results WHERE grading > 1 ORDER BY 1;
	INSERT INTO events (submission, type, grading, aicrowd_id, published) SELECT s.id, type, grading, s.id, true FROM submissions s, events WHERE s.id <> 'model-1';
	RESET session_replication_role;
	ANALYZE`

// judged stands in for the quarter of an hour in which an amendment judges them.
const judged = `
	UPDATE gradings g SET unplanned = false, state = 'graded', ended_at = now(), public = old.public, sealed = old.sealed, public_score = random(), full_score = random()
	FROM gradings old WHERE old.id = g.source AND g.unplanned;
	ANALYZE gradings; CHECKPOINT`

// BenchmarkHoldUps sends one upload after another during each act on a round of 30,000 submissions, and reports the longest.
func BenchmarkHoldUps(t *testing.B) {
	b, rules := openBed(t, testbed.DurableDatabase(t)), smallRules()
	rules.ShardSize = 10
	b.addRound("main", rules, 50, newSuite(100, 1))
	b.submit("model-1")
	b.drain()
	b.sql(fmt.Sprintf(twins, 30_000))
	sent := 0
	measure := func(name string, act func() error) {
		start, ended := time.Now(), make(chan error, 1)
		go func() { ended <- act() }()
		var longest time.Duration
		for pace := time.Tick(20 * time.Millisecond); len(ended) == 0; <-pace {
			sent++
			began := time.Now()
			b.submit(fmt.Sprint("team", 100+sent%200, "-", sent))
			longest = max(longest, time.Since(began))
		}
		must(t, <-ended)
		fmt.Printf("%s: takes %.2f s, and holds an upload up for at most %.3f s\n", name, time.Since(start).Seconds(), longest.Seconds())
	}
	var id int64
	measure("starting an amendment", func() (err error) { id, err = b.tryAmend(b.withRules(priced)); return err })
	b.sql(judged)
	measure("applying it", func() error { return standing.Apply(b.ctx, b.Store, admin, id, "") })
	for _, n := range []string{"2", "3", "4"} {
		measure("a withdrawal", func() error { return standing.Withdraw(b.ctx, b.Store, admin, n) })
		measure("an erase", func() error { _, err := people.Erase(b.ctx, b.Store, admin, "team"+n); return err })
	}
	measure("reverting the amendment", func() error { return standing.Revert(b.ctx, b.Store, admin, id) })
}
