package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/api"
	"graderd/internal/report"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

// copies makes $1 more submissions like the one called model, spread over $2 participants, each with a score of its own.
var copies = []string{
	`INSERT INTO participants (name) SELECT DISTINCT 'team-' || n % $2::int FROM generate_series(1, $1::int) n`,
	`INSERT INTO submissions SELECT (jsonb_populate_record(s, jsonb_build_object('id', 'copy-' || n, 'participant', (SELECT id FROM participants WHERE name = 'team-' || n % $2::int)))).*
		FROM submissions s, generate_series(1, $1::int) n`,
	`INSERT INTO gradings OVERRIDING SYSTEM VALUE SELECT (jsonb_populate_record(g, jsonb_build_object(
		'id', 1000000 + n, 'submission', 'copy-' || n, 'public_score', random(), 'flagged', n % $2::int % 10 = 0))).* FROM gradings g, generate_series(1, $1::int) n`,
}

var copiedDetails = []string{
	`INSERT INTO results SELECT g.id, position, x.sealed, reason, flops, final_mse, score, detail, NULL, pack FROM gradings g, results x WHERE g.id > 1 ORDER BY 1, 2`,
	`INSERT INTO shards (grading, first, count, sealed, cores, participant, class, turn, state, attempt)
		SELECT g.id, first, count, x.sealed, cores, participant, class, turn, 'done', 1 FROM gradings g, shards x WHERE g.id > 1`,
	`INSERT INTO attempts SELECT h.id, a.number, a.host, a.started_at, a.ended_at, a.ending, a.cause, a.detail
		FROM shards h, (SELECT * FROM attempts LIMIT 1) a WHERE h.grading > 1`,
	`INSERT INTO standings SELECT DISTINCT ON (participant) g.round, participant, g.id, public_score, submitted_at
		FROM gradings g JOIN submissions s ON s.id = g.submission WHERE g.id > 1 ORDER BY participant, public_score`,
	`ANALYZE`,
}

// filledBed holds graded submissions of 100 MLPs, ten for each participant and a tenth of them flagged, and 1% more that wait.
func filledBed(b *testing.B, size int) *bed {
	bed, rules := newBed(b), testbed.Rules()
	rules.ShardSize = 10
	bed.addRound("large", rules, 50, 50)
	bed.submit("model", "team-a", "large")
	bed.grade()

	conn, err := pgx.Connect(b.Context(), bed.database)
	testbed.Must(b, err)
	defer conn.Close(b.Context())
	for _, statement := range copies {
		_, err := conn.Exec(b.Context(), statement, size-1, size/10)
		testbed.Must(b, err)
	}
	for _, statement := range copiedDetails {
		_, err := conn.Exec(b.Context(), statement)
		testbed.Must(b, err)
	}
	for n := range size / 100 {
		bed.submit(fmt.Sprint("waiting-", n), fmt.Sprint("team-", n), "large")
	}
	var results int
	testbed.Must(b, conn.QueryRow(b.Context(), `SELECT count(*) FROM results`).Scan(&results))
	if results != 100*size {
		b.Fatalf("%d submissions have %d results", size, results)
	}
	return bed
}

// BenchmarkPages reports what each page takes with 10,000 submissions stored, as a multiple of what it takes with 1,000.
// It times the two by turns. Run it with -benchtime 200x.
func BenchmarkPages(b *testing.B) {
	beds := [2]*bed{filledBed(b, 1_000), filledBed(b, 10_000)}
	paths := map[string]string{"submission": "/submissions/copy-500", "queue": "/admin/queue", "leaderboard": "/rounds/large"}
	var spent [2]map[string]time.Duration
	for i := range spent {
		spent[i] = map[string]time.Duration{}
	}
	for b.Loop() {
		for name, path := range paths {
			for i, bed := range beds {
				started := time.Now()
				bed.get("admin", path)
				spent[i][name] += time.Since(started)
			}
		}
	}
	for name := range paths {
		ratio := spent[1][name].Seconds() / spent[0][name].Seconds()
		b.ReportMetric(ratio, name+"-ratio")
		b.ReportMetric(1000*spent[1][name].Seconds()/float64(b.N), name+"-ms")
		if ratio > 2 {
			b.Errorf("the %s page takes %.2f times as long", name, ratio)
		}
	}
}

// BenchmarkRanges reports what the first page of a leaderboard of 1,000 teams takes, as a multiple of reading and showing
// that page with no ranges of ranks. The first reader after a change draws the ranges; that is reported apart.
func BenchmarkRanges(b *testing.B) {
	bed := filledBed(b, 10_000)
	_, err := bed.connect().Exec(b.Context(), `UPDATE rounds SET unsealed = true; UPDATE results SET score = random() WHERE grading IN (SELECT grading FROM standings)`)
	testbed.Must(b, err)
	s := &server{Options: Options{Store: bed.store}, service: &api.Service{Store: bed.store}}
	timed := func(serve func(*call) error) time.Duration {
		c := &call{server: s, w: httptest.NewRecorder(), r: httptest.NewRequest(http.MethodGet, "/", nil), ctx: b.Context()}
		c.r.SetPathValue("name", "large")
		started := time.Now()
		testbed.Must(b, serve(c))
		return time.Since(started)
	}
	bare := show("leaderboard", func(c *call) (p leaderboardPage, err error) {
		standings, err := c.Store.Standings(c.ctx, "large", store.Page{Limit: api.DefaultPageSize})
		p.Leaderboard.Leaderboard = report.PageOfLeaderboard(standings, nil, report.Participant)
		p.Plot = newIntervalPlot(p.Leaderboard.Leaderboard)
		return p, err
	})
	whole := show("leaderboard", (*call).leaderboardPage)
	first := timed(whole)
	testbed.Must(b, standing.Disqualify(b.Context(), bed.store, store.Act{}, decode[api.Leaderboard](b, bed.get("admin", "/api/v1/rounds/large/leaderboard")).Entries[0].Submission))
	changed := timed(whole)
	var with, without time.Duration
	for b.Loop() {
		with, without = with+timed(whole), without+timed(bare)
	}
	ratio := with.Seconds() / without.Seconds()
	b.ReportMetric(ratio, "ratio")
	b.ReportMetric(1000*without.Seconds()/float64(b.N), "bare-ms")
	b.ReportMetric(1000*changed.Seconds(), "changed-ms")
	b.ReportMetric(1000*first.Seconds(), "first-ms")
	if ratio > 2 {
		b.Errorf("the ranges make the page take %.2f times as long", ratio)
	}
}
