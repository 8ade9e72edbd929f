package metering

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// preload reads a file into the page cache without copying it. The kernel charges a page to whoever reads it first,
// so weights that the meter fetched from disk itself would pile up in the entry's memory.
func preload(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- readThrough(path) }() // a stalled disk cannot be interrupted
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("read the weights: %w", context.Cause(ctx))
	}
}

func readThrough(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	for {
		n, err := unix.Sendfile(int(null.Fd()), int(file.Fd()), nil, 1<<30)
		if err != nil && err != unix.EINTR {
			return fmt.Errorf("read the weights: %w", err)
		}
		if n == 0 {
			return nil
		}
	}
}
