package testbed

// Starting a server takes longer than most tests, so a package's tests share what they do not harm.

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"go.uber.org/zap"

	"graderd/internal/config"
)

var sharing sync.Mutex // guards atExit and the calibrations' files

func onExit(end func() error) {
	sharing.Lock()
	defer sharing.Unlock()
	atExit = append(atExit, end)
}

// Host returns a function that gives all of a package's tests one host, with its one containerd. Pass it host.Open.
func Host[H io.Closer](open func(context.Context, config.Config, *zap.Logger) (H, error), changes ...func(*config.Config)) func(testing.TB) (H, config.Config) {
	var c config.Config
	once := sync.OnceValues(func() (h H, err error) {
		if c, err = configIn(Shared("host")); err != nil {
			return h, err
		}
		for _, change := range changes {
			change(&c)
		}
		if h, err = open(context.Background(), c, zap.NewNop()); err == nil {
			onExit(func() error { return errors.Join(CheckNoWorkers(c), h.Close()) })
		}
		return h, err
	})
	return func(t testing.TB) (H, config.Config) {
		t.Helper()
		h, err := once()
		Must(t, err)
		return h, c
	}
}

// ShareCalibrations gives a run folder what the package's other hosts have measured, and passes on what it measures itself.
func ShareCalibrations(t testing.TB, runDir string) {
	pass := func(from, to string) {
		sharing.Lock()
		defer sharing.Unlock()
		Must(t, os.MkdirAll(to, 0o755))
		paths, _ := filepath.Glob(filepath.Join(from, "calibration-*.json"))
		for _, path := range paths {
			saved, err := os.ReadFile(path)
			Must(t, errors.Join(err, os.WriteFile(filepath.Join(to, filepath.Base(path)), saved, 0o600)))
		}
	}
	pass(Shared("host/run"), runDir)
	t.Cleanup(func() { pass(runDir, Shared("host/run")) })
}
