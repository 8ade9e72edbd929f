package scripted

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"graderd/internal/blob"
	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/rescore"
	"graderd/internal/review"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

// The steps share a server, and each has a prefix of its own.
func TestABucket(t *testing.T) {
	t.Parallel()
	s3 := testbed.StartS3(t)
	for name, step := range map[string]func(inBucket){
		"changes-no-result":              aBucketChangesNoResult,
		"loses-only-what-nothing-names":  onlyUnnamedFilesAreCollected,
		"belongs-to-one-contest":         aBucketBelongsToOneContest,
		"gives-no-score-from-damage":     aDamagedPredictionIsNeverScored,
		"takes-a-contest-in-any-order":   aMoveMayStopAnywhere,
		"keeps-what-a-snapshot-may-read": aSnapshotHoldsDeletionsBack,
	} {
		t.Run(name, func(t *testing.T) { step(inBucket{newBed(t), s3, name}) })
	}
}

type inBucket struct {
	*bed
	s3     *testbed.S3
	prefix string
}

func (b inBucket) use() {
	bucket := get(blob.OpenBucket(b.s3.Storage(b.prefix)))(b.t)
	b.UseBucket(bucket)
	must(b.t, b.SetHost(b.ctx, contest.Host{Name: "host", Serving: true, Cores: 8, Bucket: bucket.URL()}, time.Hour))
}

// files counts the archives, predictions and final layers that are left after a collection.
func (b inBucket) files() (counts []int) {
	must(b.t, b.Collect(b.ctx))
	for _, kind := range []string{"archives", "predictions", "final-layers"} {
		counts = append(counts, len(b.s3.List(b.prefix+"/"+kind+"/")))
	}
	return counts
}

func (b *bed) filesInDatabase() int64 { return get(b.SpaceOfPlaces(b.ctx))(b.t).FilesInDatabaseBytes }

func (b *bed) dropPredictions() contest.Predictions {
	return get(standing.DropPredictions(b.ctx, b.Store, admin, "main", time.Now()))(b.t)
}

func archiveOf(id string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(id))) }

func aBucketChangesNoResult(b inBucket) {
	b.use()
	shift := float32(0)
	b.entry = func(id string, mlp contest.MLP) contest.Measurement {
		m := byName(id, newSuite(8, 1)[mlp.Seed]) // whatever its truth has become
		m.Prediction[2] += shift
		return m
	}
	b.submit("a-11", "a-22", "b-33")
	b.drain()
	expect(b.t, "[3 24 0] 0", b.files(), b.filesInDatabase())

	preview := b.amend(rounds.Amendment{Truth: bake(newSuite(8, 2))})
	judged := outcome(b.record("a-22"))
	again := get(rescore.Start(b.ctx, b.Store, noMessages, admin, rescore.Order{From: "main", To: "main"}))(b.t).ID
	expect(b.t, "24 0 24", preview.ReusedMLPs, preview.RerunMLPs, b.drain())
	must(b.t, standing.Apply(b.ctx, b.Store, admin, again, ""))
	expect(b.t, strings.TrimSpace(judged), outcome(b.record("a-22")))

	expect(b.t, "{8 128} [3 16 8] {16 256} 0", b.dropPredictions(), b.files(), get(b.Predictions(b.ctx, "main"))(b.t), b.filesInDatabase())
	shift = 1
	rerun := get(review.StartRerun(b.ctx, b.Store, admin, "a-22", ""))(b.t).ID
	b.drain()
	expect(b.t, "0.333", fmt.Sprintf("%.3f", *get(review.ReadRerun(b.ctx, b.Store, rerun))(b.t).Differing[0].Largest))

	must(b.t, standing.Disqualify(b.ctx, b.Store, admin, "a-11"))
	b.unseal("main")
	expect(b.t, "[a-22 b-33]", b.published("main")) // the first from its final layers alone
	get(people.Erase(b.ctx, b.Store, admin, "a"))(b.t)
	expect(b.t, "[1 8 0]", b.files())
}

func onlyUnnamedFilesAreCollected(b inBucket) {
	b.use()
	b.submit("a-1")
	upload := func(content string) store.Upload {
		return get(b.Upload(b.ctx, store.Object{Kind: store.ArchiveFiles, Name: archiveOf(content), Size: int64(len(content))}, strings.NewReader(content)))(b.t)
	}
	keep := func(u store.Upload) error {
		return b.Change(b.ctx, "keep it", func(tx store.Tx) error { return tx.Keep(b.ctx, u) })
	}
	dayPasses := func() { b.sql(`UPDATE objects SET due = due - interval '25 hours'`) }

	abandoned, again := upload("never named"), upload("a-1")
	for _, name := range []string{"w0", "of no round"} {
		get(b.Upload(b.ctx, store.Object{Kind: store.SharedFiles, Name: name, Size: 1}, strings.NewReader("w")))(b.t)
	}
	expect(b.t, "[2 0 0] [of no round w0]", b.files(), get(b.ListShared(b.ctx))(b.t))
	dayPasses()
	expect(b.t, "[1 0 0] [w0] true", b.files(), get(b.ListShared(b.ctx))(b.t), keep(abandoned) != nil)

	// An upload that an erasure overtakes cannot be kept, even once another of the same file has begun.
	get(people.Erase(b.ctx, b.Store, admin, "a"))(b.t)
	expect(b.t, "true", keep(again) != nil)
	later := upload("a-1")
	expect(b.t, "true [1 0 0] <nil>", keep(again) != nil, b.files(), keep(later))
	dayPasses()
	expect(b.t, "[1 0 0]", b.files())
}

func aBucketBelongsToOneContest(b inBucket) {
	probe := func(s *store.Store, prefix, want string) {
		b.t.Helper()
		s.UseBucket(get(blob.OpenBucket(b.s3.Storage(prefix)))(b.t))
		if got := fmt.Sprint(s.ProbeBucket(b.ctx)); !strings.Contains(got, want) {
			b.t.Errorf("%s: got %s, want %s", prefix, got, want)
		}
	}
	probe(b.Store, b.prefix, "no running host has the storage.url")
	b.use()
	b.submit("a-1")
	other := get(store.Open(testbed.Database(b.t)))(b.t)
	defer other.Close()
	must(b.t, other.Migrate(b.ctx))
	probe(other, b.prefix, "the files of another database")

	// A copy takes the place of the bucket once no host uses that, and for good.
	owner := b.text(`SELECT id || ' ' || url FROM bucket`)
	must(b.t, get(blob.OpenBucket(b.s3.Storage("copy")))(b.t).Put(b.ctx, "contest", strings.NewReader(owner), int64(len(owner))))
	probe(b.Store, "copy", "the running hosts keep files in")
	b.sql(`DELETE FROM hosts`)
	probe(b.Store, "typo", "or first copy them all")
	probe(b.Store, "copy", "<nil>")
	probe(b.Store, b.prefix, "this contest has files in s3://grader/copy")
	b.UseBucket(nil)
	expect(b.t, "this contest has files in s3://grader/copy; set storage.url", b.ProbeWrite(b.ctx))
}

func aDamagedPredictionIsNeverScored(b inBucket) {
	b.use()
	b.submit("a-1")
	b.drain()
	b.s3.Flip(b.prefix + "/predictions/" + b.s3.List(b.prefix + "/predictions/")[0])
	get(b.tryAmend(rounds.Amendment{Truth: bake(newSuite(8, 2))}))(b.t)
	expect(b.t, "0 true", b.drain(), strings.Contains(b.text(`SELECT min(cause) FROM shards WHERE state = 'parked'`), contest.ErrCorrupt.Error()))
	get(shards.Retry(b.ctx, b.Store, admin, ""))(b.t)
	expect(b.t, "8", b.drain()) // which also mends it
	get(b.Runs(b.ctx, b.record("a-1").Grading.ID, store.AllPredictions))(b.t)
}

func aMoveMayStopAnywhere(b inBucket) {
	b.entry = byName
	b.submit("a-11", "a-22", "b-33", "c-44", "d-55", "e-66")
	large := strings.Repeat("three pieces ", 200_000)
	must(b.t, b.accept(contest.Submission{ID: "f-77", Participant: "f", Round: "main", Archive: large, SubmittedAt: b.clock}, 0, nil))
	b.drain()
	b.dropPredictions()
	must(b.t, standing.Disqualify(b.ctx, b.Store, admin, "a-11"))
	b.unseal("main")
	_, digest, err := b.tryPublish("main")
	must(b.t, err)

	b.use()
	// Each call is stopped after its first batch, and the first happens in the middle of a download.
	move := func() error {
		ctx, cancel := context.WithCancel(b.ctx)
		defer cancel()
		return b.MoveToBucket(ctx, func(store.Object) { cancel() })
	}
	must(b.t, b.ReadArchive(b.ctx, archiveOf(large), func(content io.Reader) error {
		get(io.CopyN(io.Discard, content, 10))(b.t)
		expect(b.t, "true", errors.Is(move(), context.Canceled))
		expect(b.t, fmt.Sprint(len(large)-10, " 0"), get(io.Copy(io.Discard, content))(b.t), b.text(`SELECT count(*) FROM archive_chunks`))
		return nil
	}))
	stops := 0
	for ; errors.Is(move(), context.Canceled); stops++ {
		_, again, err := b.tryPublish("main")
		expect(b.t, digest+" <nil>", again, err)
	}
	expect(b.t, "3 [7 48 8] 0", stops, b.files(), b.filesInDatabase())
}

func aSnapshotHoldsDeletionsBack(b inBucket) {
	b.use()
	b.submit("a-1")
	b.drain()
	read := 0
	must(b.t, b.Snapshot(b.ctx, func(s store.Snapshot) error {
		get(people.Erase(b.ctx, b.Store, admin, "a"))(b.t)
		expect(b.t, "[1 8 0]", b.files())
		return s.EachObject(b.ctx, func(o store.Object) error {
			read++
			return b.ReadObject(b.ctx, o, func(content io.Reader) error {
				_, err := io.Copy(io.Discard, content)
				return err
			})
		})
	}))
	expect(b.t, "9 [0 0 0]", read, b.files())
}
