package blob

import (
	"context"
	"io"

	"graderd/store"
)

// Files are cut up so that no host needs a whole one in memory. The last piece is the first that is shorter.
const chunkSize = 1 << 20

// Archives holds the submissions' archives in PostgreSQL. On a transaction's queries, its changes are part of that transaction.
func Archives(q store.Queries) Store { return Store{inPostgres{q}} }

type inPostgres struct{ store.Queries }

func (p inPostgres) Put(ctx context.Context, sha256 string, content io.Reader, _ int64) error {
	for position := 0; ; position++ {
		chunk, err := io.ReadAll(io.LimitReader(content, chunkSize))
		if err != nil {
			return err
		}
		added, err := p.AddChunk(ctx, sha256, position, chunk)
		if err != nil || !added || len(chunk) < chunkSize {
			return err
		}
	}
}

func (p inPostgres) Has(ctx context.Context, sha256 string) (bool, error) {
	return p.HasChunks(ctx, sha256)
}

func (p inPostgres) Delete(ctx context.Context, sha256 string) error {
	return p.DeleteChunks(ctx, sha256)
}

func (p inPostgres) open(ctx context.Context, sha256 string) io.ReadCloser {
	return piped(func(w io.Writer) error {
		for position := 0; ; position++ {
			chunk, err := p.Chunk(ctx, sha256, position)
			if err != nil {
				return err
			}
			if _, err := w.Write(chunk); err != nil || len(chunk) < chunkSize {
				return err
			}
		}
	})
}

// piped reads what write writes.
func piped(write func(io.Writer) error) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(write(writer)) }()
	return reader
}

// DropArchives deletes those of some submissions, but for any that another submission keeps.
func DropArchives(ctx context.Context, tx store.Tx, submissions []string) error {
	if len(submissions) == 0 {
		return nil
	}
	unused, err := tx.ReleaseArchives(ctx, submissions)
	if err != nil {
		return err
	}
	for _, sum := range unused {
		if err := Archives(tx.Queries).Delete(ctx, sum); err != nil {
			return err
		}
	}
	return nil
}
