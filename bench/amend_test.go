package bench

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/procfs"

	"graderd/internal/rescore"
	"graderd/internal/rulebook"
	"graderd/internal/testbed"
)

const amendedMLPs = 100

// copyGradings gives submission "model" $1 to $2 twins. Each has predictions of its own, which differ in one value.
var copyGradings = []string{
	`INSERT INTO participants (name) SELECT 'team-' || n / 5 FROM generate_series($1::int, $2) n ON CONFLICT DO NOTHING`,
	`INSERT INTO submissions (id, participant, round, archive, aicrowd_id, link_key, submitted_at)
		SELECT n, (SELECT id FROM participants WHERE name = 'team-' || n / 5), round, archive, '', link_key, now() FROM submissions, generate_series($1::int, $2) n WHERE id = 'model'`,
	`INSERT INTO gradings (submission, round, amendment, current, state, public, sealed, public_score, full_score, ended_at)
		SELECT n, round, amendment, true, state, public, sealed, public_score, full_score, ended_at
		FROM gradings, generate_series($1::int, $2) n WHERE submission = 'model' AND current`,
	`INSERT INTO shards (grading, first, count, sealed, cores, participant, class, turn, state, attempt) SELECT g.id, first, count, h.sealed, cores, participant, class, turn, h.state, attempt
		FROM ` + twins + ` JOIN shards h ON h.grading = model.id`,
	`INSERT INTO attempts SELECT mine.id, number, a.host, started_at, a.ended_at, ending, a.cause, detail FROM ` + twins + `
		JOIN shards h ON h.grading = model.id JOIN attempts a ON a.shard = h.id JOIN shards mine ON (mine.grading, mine.first) = (g.id, h.first)`,
	`WITH made AS (SELECT g.id, x.*, overlay(data PLACING int2send(n::int2) FROM 1) AS data FROM ` + twins + `
			JOIN results x ON x.grading = model.id JOIN predictions ON sha256 = prediction),
		kept AS (INSERT INTO predictions SELECT sha256(data), data FROM made ON CONFLICT DO NOTHING)
		INSERT INTO results SELECT id, position, sealed, reason, flops, final_mse, score, detail, sha256(data), pack, compute FROM made`,
}

const twins = `generate_series($1::int, $2) n JOIN gradings g ON g.submission = n::text JOIN gradings model ON model.submission = 'model' AND model.current`

// BenchmarkAmend changes the price of residual time, and then the truth, of 100 and of 1,000 stored submissions.
func BenchmarkAmend(b *testing.B) {
	small, _ := rulebook.Named("v1-warmup")
	small.Flopscope, small.ShardSize, small.FLOPBudget = rules().Flopscope, 10, 1e9
	seeds := []byte("[0")
	for i := 1; i < amendedMLPs; i++ {
		seeds = fmt.Append(seeds, ",", i)
	}
	var bakes []string
	for _, samples := range []string{"50", "100"} {
		bakes = append(bakes, filepath.Join(testbed.Dir(b), "bake"))
		testbed.NewSite(b).Run("dataset", "bake", fmt.Sprint("--n-mlps=", amendedMLPs), "--n-samples="+samples, "--width=256", "--depth=8",
			"--mlp-seeds", testbed.File(b, "seeds.json", string(seeds)+"]"), "--output", bakes[len(bakes)-1])
	}
	took := map[string]series{}
	for _, stored := range []int{100, 1000} {
		database := testbed.Database(b)
		d := testbed.StartDaemon(b, "postgres.url="+database, "nats.url="+testbed.StartNATS(b, 1, "").URL("graderd"))
		d.Run("round", "create", "one", "--rules", testbed.RulesFile(b, small), "--dataset", bakes[0])
		d.Run("round", "create", "live", "--rules", testbed.RulesFile(b, small), "--dataset", bakes[1], "--public=public:0-9")
		d.Run("round", "create", "zeros", "--rules", testbed.RulesFile(b, small), "--dataset", bakes[1])
		d.Run("submit", example("mean_propagation"), "--round=one", "--participant=model", "--id=model", "--wait")
		d.Run("submit", example("zeros"), "--round=zeros", "--participant=zeros", "--wait")
		var running series
		for range 3 {
			start := time.Now()
			d.Run("rescore", "start", "--from=zeros", "--to=zeros", "--wait")
			running = append(running, 1e3*time.Since(start).Seconds()/amendedMLPs)
		}
		db, err := pgx.Connect(b.Context(), database)
		testbed.Must(b, err)
		for first := 2; first <= stored; first += 100 {
			for _, statement := range copyGradings {
				_, err := db.Exec(b.Context(), statement, first, min(first+99, stored))
				testbed.Must(b, err)
			}
		}
		_, err = db.Exec(b.Context(), "ANALYZE; CHECKPOINT")
		testbed.Must(b, err)
		testbed.Must(b, db.Close(b.Context()))

		priced := small
		priced.Lambda *= 2
		for _, change := range [][]string{{"price", "--rules", testbed.RulesFile(b, priced)}, {"truth", "--truth", bakes[1]}} {
			seconds, live := amend(b, d, stored, change[1:])
			took[change[0]] = append(took[change[0]], seconds)
			compare(fmt.Sprintf("the %s of %d submissions, in %.1f s, with a live one graded in %.1f s", change[0], stored, seconds, live), "ms for an MLP",
				"running zeros", running, "amending", series{1e3 * seconds / float64(stored*amendedMLPs)})
		}
		fmt.Printf("the daemon's peak with %d submissions: %v MB\n", stored, peakMemory(b, d))
		d.Stop(syscall.SIGTERM)
	}
	for change, seconds := range took {
		compare("the "+change, "s", "1,000 submissions", seconds[1:], "100", seconds[:1])
	}
}

// amend times an amendment from its start, through its preview, to its apply, while a live submission is graded.
func amend(b *testing.B, d *testbed.Daemon, stored int, flags []string) (seconds, live float64) {
	start, graded := time.Now(), make(chan float64)
	go func() {
		if err := d.Command("submit", example("zeros"), "--round=live", "--participant=live", "--wait").Run(); err != nil {
			b.Error(err)
		}
		graded <- time.Since(start).Seconds()
	}()
	var preview rescore.Preview
	d.JSON(&preview, append([]string{"round", "amend", "one", "--wait"}, flags...)...)
	d.JSON(&preview, "rescore", "show", fmt.Sprint(preview.ID))
	d.Run("rescore", "apply", fmt.Sprint(preview.ID))
	seconds = time.Since(start).Seconds()
	if preview.ReusedMLPs != stored*amendedMLPs || len(preview.Submissions[0].Causes) == 0 {
		b.Errorf("%d MLPs were reused, and the first submission is %+v", preview.ReusedMLPs, preview.Submissions[0])
	}
	return seconds, <-graded
}

func peakMemory(b *testing.B, d *testbed.Daemon) series {
	process, err := procfs.NewProc(d.Process.Pid)
	testbed.Must(b, err)
	status, err := process.NewStatus()
	testbed.Must(b, err)
	return series{float64(status.VmHWM) / 1e6}
}
