package metering

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAStalledReadOfTheWeightsCanBeCancelled(t *testing.T) {
	stalled := filepath.Join(t.TempDir(), "weights")
	if err := syscall.Mkfifo(stalled, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := preload(ctx, stalled); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	// A writer releases the reader that is still waiting.
	writer, err := os.OpenFile(stalled, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	_ = writer.Close()
}
