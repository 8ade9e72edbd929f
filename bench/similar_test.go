package bench

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/review"
	"graderd/internal/rounds"
	"graderd/internal/testbed"
	"graderd/internal/testbed/invented"
	"graderd/store"
)

const (
	versionsPerTeam = 20
	copyingTeams    = 50 // one in so many
)

// BenchmarkSimilar reads and compares stored entries of 2,000 lines. The memory is the process's peak, so the smaller size comes first.
func BenchmarkSimilar(b *testing.B) {
	for _, entries := range []int{3000, 30000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			database := testbed.Database(b)
			s, err := store.Open(database)
			testbed.Must(b, err)
			defer s.Close()
			testbed.Must(b, s.Migrate(b.Context()))
			db, err := pgx.Connect(b.Context(), database)
			testbed.Must(b, err)
			defer db.Close(b.Context())
			storeInventedContest(b, s, db, entries)

			start := time.Now()
			_, err = review.Fingerprint(b.Context(), s, time.Hour)
			testbed.Must(b, err)
			b.ReportMetric(time.Since(start).Seconds(), "s-reading")
			start = time.Now()
			_, err = review.UpdateMatches(b.Context(), s)
			testbed.Must(b, err)
			b.ReportMetric(time.Since(start).Seconds(), "s-comparing")
			var usage syscall.Rusage
			testbed.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
			b.ReportMetric(float64(usage.Maxrss)*1024/1e6, "MB")

			var found, honest int
			testbed.Must(b, db.QueryRow(b.Context(), `SELECT count(*) FILTER (WHERE other::int = submission::int - 1),
				count(*) FILTER (WHERE (submission::int / $1 + 1) % $2 <> 0) FROM matches`, versionsPerTeam, copyingTeams).Scan(&found, &honest))
			if copies := entries / versionsPerTeam / copyingTeams; found != copies || honest > 0 {
				b.Errorf("%d of %d copies match their originals, and honest entries have %d matches", found, copies, honest)
			}
		})
	}
}

// storeInventedContest numbers the submissions. Every other team starts from one public entry, and a few from a disguised copy of the entry before.
func storeInventedContest(b *testing.B, s *store.Store, db *pgx.Conn, entries int) {
	round := contest.Round{Name: "one", Rules: testbed.Rules(), Cores: 1, Public: contest.Part{Count: 1}}
	truth := make([]float32, round.Rules.Width*round.Rules.Depth)
	_, err := rounds.Create(b.Context(), s, store.Act{}, round, []contest.MLP{{Truth: truth, FinalTruth: truth[:round.Rules.Width]}})
	testbed.Must(b, err)
	_, err = db.Exec(b.Context(), `SET synchronous_commit = off`)
	testbed.Must(b, err)

	const functions = 2000 / invented.FunctionLines
	random := rand.New(rand.NewPCG(3, 4))
	public := invented.New(random, functions)
	var program invented.Program
	for n := range entries {
		team := n / versionsPerTeam
		copying := (team+1)%copyingTeams == 0
		switch {
		case n%versionsPerTeam > 0:
			program = program.Revised(random)
		case copying:
		case team%2 == 1:
			program = public.Revised(random)
		default:
			program = invented.New(random, functions)
		}
		source := program.String()
		if copying {
			source = program.Disguised()
		}
		archive := invented.Packed(b, source)
		sum := fmt.Sprintf("%x", sha256.Sum256(archive))
		testbed.Must(b, s.ChangeWithArchive(b.Context(), "store", sum, testbed.Archive(string(archive)), store.InFlow, func(store.Tx) error { return nil }))
		_, err := db.Exec(b.Context(), `WITH team AS (INSERT INTO participants (name) VALUES ($2) ON CONFLICT (name) DO UPDATE SET name = $2 RETURNING id)
			INSERT INTO submissions (id, participant, round, archive, aicrowd_id, link_key, submitted_at) SELECT $1, id, 'one', $3, '', '', now() FROM team`,
			fmt.Sprint(n), fmt.Sprint("team-", team), sum)
		testbed.Must(b, err)
	}
}
