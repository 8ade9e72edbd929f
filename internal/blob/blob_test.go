package blob

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/testbed"
	"graderd/queue"
	"graderd/store"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestFilesOfAnySizeComeBackWholeOrNotAtAll(t *testing.T) {
	ctx := t.Context()
	q, err := queue.Connect(queue.Options{URL: testbed.StartNATS(t, 1, "").URL("graderd"), Replicas: 1}, zap.NewNop())
	testbed.Must(t, err)
	defer q.Close()
	testbed.Eventually(t, "NATS is prepared", func() bool { return q.Prepare(ctx) == nil })
	bucket, err := OpenBucket(testbed.StartS3(t).Storage("a/b"))
	testbed.Must(t, err)

	for _, withBucket := range []bool{false, true} {
		s, err := store.Open(testbed.Database(t))
		testbed.Must(t, err)
		defer s.Close()
		if withBucket {
			s.UseBucket(bucket)
		}
		testbed.Must(t, s.Migrate(ctx))
		shared := Shared{s, q}
		for _, size := range []int64{0, 10, 1 << 20, 2<<20 + 1} {
			data, _ := io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), size))
			sum := fmt.Sprintf("%x", sha256.Sum256(data))
			whole := func(content io.Reader) error {
				got, err := io.ReadAll(content)
				if err == nil && !bytes.Equal(got, data) {
					err = fmt.Errorf("got %d other bytes", len(got))
				}
				return err
			}
			expect := func(what string, got, want error) {
				if !errors.Is(got, want) {
					t.Errorf("%s, with %d bytes and bucket=%v: got %v, want %v", what, size, withBucket, got, want)
				}
			}
			expect("an archive that was never there", s.ReadArchive(ctx, sum, whole), contest.ErrNoFile)
			for range 2 {
				testbed.Must(t, shared.Put(ctx, sum, bytes.NewReader(data), size))
				testbed.Must(t, s.ChangeWithArchive(ctx, "keep it", sum, testbed.Archive(string(data)), store.InFlow, func(store.Tx) error { return nil }))
			}
			expect("an archive", s.ReadArchive(ctx, sum, whole), nil)
			expect("weights", shared.Read(ctx, sum, whole), nil)
			if listed, err := shared.List(ctx); !listed[sum] || len(listed) != 1 {
				t.Errorf("it lists %v: %v", listed, err)
			}
			expect("damaged weights", shared.Read(ctx, sum, func(io.Reader) error { return contest.ErrCorrupt }), contest.ErrCorrupt)
			expect("weights after their damage", shared.Read(ctx, sum, whole), contest.ErrNoFile)

			testbed.Must(t, s.ChangeWithArchive(ctx, "keep it", "other"+sum, testbed.Archive(string(data)), store.InFlow, func(store.Tx) error { return nil }))
			expect("a damaged archive", s.CopyArchive(ctx, "other"+sum, io.Discard), contest.ErrCorrupt)
		}
	}
}
