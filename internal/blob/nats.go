package blob

import (
	"context"
	"errors"
	"io"

	"graderd/queue"
)

// Shared holds weights and runtime images in NATS.
func Shared(q *queue.Queue) Store { return Store{inNATS{q.Files()}} }

type inNATS struct{ queue.Bucket }

func (n inNATS) Delete(ctx context.Context, sha256 string) error {
	if err := n.Bucket.Delete(ctx, sha256); !errors.Is(err, queue.ErrNoObject) {
		return err
	}
	return nil
}

func (n inNATS) open(ctx context.Context, sha256 string) io.ReadCloser {
	return piped(func(w io.Writer) error {
		return n.Read(ctx, sha256, func(content io.Reader) error {
			_, err := io.Copy(w, content)
			return err
		})
	})
}
