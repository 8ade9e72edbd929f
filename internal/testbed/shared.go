package testbed

// Starting a server takes longer than most tests, so a package's tests share what they do not harm.

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"go.uber.org/zap"

	"graderd/internal/config"
)

var sharing sync.Mutex // guards atExit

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
		if err := copyCalibrations(calibrations, c.RunDir); err != nil {
			return h, err
		}
		if h, err = open(context.Background(), c, zap.NewNop()); err == nil {
			onExit(func() error {
				return errors.Join(copyCalibrations(c.RunDir, calibrations), CheckNoWorkers(c), h.Close())
			})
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

// calibrations holds what any test has measured. The files' names keep boots, images and code apart.
var calibrations = filepath.Join(os.TempDir(), "graderd-test-calibrations")

// ShareCalibrations gives a run folder what other tests' hosts have measured, and passes on what it measures itself.
func ShareCalibrations(t testing.TB, runDir string) {
	Must(t, copyCalibrations(calibrations, runDir))
	t.Cleanup(func() { Must(t, copyCalibrations(runDir, calibrations)) })
}

// A host that reads half a file measures again.
func copyCalibrations(from, to string) error {
	err := os.MkdirAll(to, 0o755)
	paths, _ := filepath.Glob(filepath.Join(from, "calibration-*.json"))
	for _, path := range paths {
		if saved, _ := os.ReadFile(path); json.Valid(saved) {
			err = errors.Join(err, os.WriteFile(filepath.Join(to, filepath.Base(path)), saved, 0o600))
		}
	}
	return err
}
