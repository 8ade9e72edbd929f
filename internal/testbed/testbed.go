// Package testbed gives tests real parts of their own: folders, a sandbox and a database.
package testbed

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/cpython"
)

// sharedDir holds what all of a package's tests use.
var sharedDir = "/nonexistent/call-testbed.Main"

// atExit holds what ends the servers that a package's tests share, oldest first.
var atExit []func() error

// Main is the TestMain of a package whose tests share anything: a Database, Binary, Dataset, Site or Host.
func Main(m *testing.M) {
	var err error
	sharedDir, err = os.MkdirTemp("/tmp", "gt")
	if err = errors.Join(err, useOwnCredentials()); err != nil {
		panic(err)
	}
	_ = os.Chmod(sharedDir, 0o755)
	status := m.Run()
	for _, end := range slices.Backward(atExit) {
		err = errors.Join(err, end())
	}
	if err = errors.Join(err, os.RemoveAll(sharedDir)); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL after the tests:", err)
		status = 1
	}
	os.Exit(status)
}

// Shared is a path that lasts for all of a package's tests.
func Shared(name string) string { return filepath.Join(sharedDir, name) }

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Path finds a file of the repository.
func Path(parts ...string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), "..", "..", filepath.Join(parts...))
}

// Dir is a temporary folder that any user can pass through, with a path short enough for sockets.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "gt")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	Must(t, os.Chmod(dir, 0o755))
	return dir
}

// Config shares nothing with any other, apart from the runtime image that `make setup` has built.
func Config(t testing.TB) config.Config {
	t.Helper()
	c, err := configIn(Dir(t))
	Must(t, err)
	return c
}

func configIn(dir string) (config.Config, error) {
	c := config.Default()
	images := filepath.Join(c.CacheDir, "images")
	c.StateDir, c.CacheDir, c.RunDir = filepath.Join(dir, "state"), filepath.Join(dir, "cache"), filepath.Join(dir, "run")
	c.Grading.Cgroup = "graderd-test-" + rand.Text()[:8]
	c.NATS.Listen, c.HTTP.Listen, c.HTTP.MonitorListen = "127.0.0.1:0", "127.0.0.1:0", "127.0.0.1:0"
	return c, errors.Join(os.MkdirAll(c.CacheDir, 0o755), os.Symlink(images, filepath.Join(c.CacheDir, "images")))
}

// Rules is a small rulebook of the current round's kind. TEST_PYTHON=3.11 gives it that Python.
func Rules() contest.Rulebook {
	python := cpython.Official().Name
	if os.Getenv("TEST_PYTHON") == cpython.Unnamed {
		python = ""
	}
	return contest.Rulebook{
		Name: "small", Width: 64, Depth: 4, FLOPBudget: 50_000_000, WallLimit: 5, ResidualLimit: 0.4, SetupTimeout: 2,
		MemoryLimitMB: 256, ArrayMemoryLimitMB: 512, PurePython: true, Flopscope: "0.12.3", ShardSize: 4, Python: python,
	}
}
