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

	"graderd/internal/filecache"
	"graderd/internal/testbed"
	"graderd/queue"
	"graderd/store"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestFilesOfAnySizeComeBackWholeOrNotAtAll(t *testing.T) {
	ctx := t.Context()
	s, err := store.Open(testbed.Database(t))
	testbed.Must(t, err)
	defer s.Close()
	testbed.Must(t, s.Migrate(ctx))
	q, err := queue.Connect(queue.Options{URL: testbed.StartNATS(t, 1, "").URL("graderd"), Replicas: 1}, zap.NewNop())
	testbed.Must(t, err)
	defer q.Close()
	testbed.Eventually(t, "NATS is prepared", func() bool { return q.Prepare(ctx) == nil })

	for place, files := range map[string]Store{"PostgreSQL": Archives(s.Queries), "NATS": Shared(q)} {
		for _, size := range []int64{0, 10, chunkSize, 2*chunkSize + 1} {
			data, _ := io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), size))
			sum := fmt.Sprintf("%x", sha256.Sum256(data))
			for range 2 {
				testbed.Must(t, files.Put(ctx, sum, bytes.NewReader(data), size))
			}
			var got bytes.Buffer
			if err := files.Copy(ctx, sum, &got); err != nil || !bytes.Equal(got.Bytes(), data) {
				t.Errorf("%s gave %d bytes of %d: %v", place, got.Len(), size, err)
			}

			testbed.Must(t, errors.Join(files.Delete(ctx, sum), files.Delete(ctx, sum)))
			if _, err := files.Open(ctx, sum); !errors.Is(err, ErrNotFound) {
				t.Errorf("%s, after a deletion: %v", place, err)
			}

			testbed.Must(t, files.Put(ctx, sum, bytes.NewReader(append(data, 0)), size+1))
			if err := files.Copy(ctx, sum, io.Discard); !errors.Is(err, filecache.ErrCorrupt) {
				t.Errorf("%s, with a damaged file: %v", place, err)
			}
		}
	}
}
