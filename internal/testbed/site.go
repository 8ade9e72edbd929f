package testbed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/rulebook"
)

var buildBinary = sync.OnceValue(func() error {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", fmt.Sprint("-race=", race), "-o", Shared("bin/graderd"), "./cmd/graderd")
	build.Dir = Path()
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

// Binary is graderd, built from the tree as it is, and with the race detector if the test has it.
func Binary(t testing.TB) string {
	t.Helper()
	Must(t, buildBinary())
	return Shared("bin/graderd")
}

// A Site is one host's folders and settings, on which the real graderd runs.
type Site struct {
	Config config.Config
	Env    []string
	t      testing.TB
}

// NewSite takes settings as KEY=VALUE. When the test ends, it checks that graderd has left nothing behind.
func NewSite(t testing.TB, settings ...string) *Site {
	t.Helper()
	s := &Site{Config: Config(t), Env: append(os.Environ(), "GRADERD_CONFIG="+os.DevNull), t: t}
	c := s.Config
	s.Set("state_dir="+c.StateDir, "cache_dir="+c.CacheDir, "run_dir="+c.RunDir, "grading.cgroup="+c.Grading.Cgroup,
		"nats.listen="+c.NATS.Listen, "http.listen="+c.HTTP.Listen, "http.monitor_listen="+c.HTTP.MonitorListen)
	s.Set(settings...)
	ShareCalibrations(t, c.RunDir)
	t.Cleanup(s.CheckClean)
	return s
}

// Set changes settings, given as KEY=VALUE, for what is started from now on.
func (s *Site) Set(settings ...string) {
	s.t.Helper()
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		Must(s.t, input.SettingsOf(&s.Config).SetText(key, value))
		s.Env = append(s.Env, "GRADERD_"+strings.ToUpper(strings.ReplaceAll(key, ".", "_"))+"="+value)
	}
}

// Command prepares graderd with the Site's settings.
func (s *Site) Command(args ...string) *exec.Cmd {
	command := exec.Command(Binary(s.t), args...)
	command.Env, command.SysProcAttr = s.Env, &syscall.SysProcAttr{Setpgid: true}
	return command
}

// Unprivileged prepares a program as the user nobody, with graderd on its PATH, no settings, and a home that lasts for a package's tests.
func Unprivileged(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	const nobody = 65534
	home := Shared("home")
	Must(t, errors.Join(os.MkdirAll(home, 0o755), os.Chown(home, nobody, nobody)))
	command := exec.Command("/usr/bin/env", append([]string{program}, args...)...)
	command.Dir, command.Env = home, []string{"HOME=" + home, "PATH=" + filepath.Dir(Binary(t)) + ":/usr/bin:/bin", "GRADERD_CONFIG=" + os.DevNull}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(strings.ToUpper(variable), "="); strings.HasPrefix(name, "PIP_") || strings.HasSuffix(name, "_PROXY") {
			command.Env = append(command.Env, variable)
		}
	}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return command
}

// An Output is how a command ended.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// Capture runs a command to its end.
func Capture(t testing.TB, command *exec.Cmd) Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return Output{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Succeed runs a command that must exit with 0, and returns its stdout.
func Succeed(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	out := Capture(t, command)
	if out.Status != 0 {
		t.Fatalf("%.300q ended with status %d:\n%s%s", command.Args, out.Status, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

// Try runs graderd, which may fail.
func (s *Site) Try(args ...string) Output {
	s.t.Helper()
	return Capture(s.t, s.Command(args...))
}

// Run runs graderd, which must succeed, and returns its stdout.
func (s *Site) Run(args ...string) string {
	s.t.Helper()
	return Succeed(s.t, s.Command(args...))
}

// JSON runs graderd with --json, and decodes its output into v.
func (s *Site) JSON(v any, args ...string) {
	s.t.Helper()
	Must(s.t, json.Unmarshal([]byte(s.Run(append(args, "--json")...)), v))
}

// CreateRound makes a round on Dataset. The flags may name public and sealed MLPs.
func (s *Site) CreateRound(name string, rules contest.Rulebook, flags ...string) {
	s.t.Helper()
	s.Run(append([]string{"round", "create", name, "--rules", RulesFile(s.t, rules), "--dataset", Dataset(s.t)}, flags...)...)
}

var baking sync.Mutex

// Dataset is a folder with one split, full, of 12 MLPs in the shape of Rules. Its seeds are fixed.
func Dataset(t testing.TB) string {
	t.Helper()
	dir := Shared("dataset")
	baking.Lock()
	defer baking.Unlock()
	if _, err := os.Stat(dir); err != nil {
		NewSite(t).Run("dataset", "bake", "--n-mlps=12", "--n-samples=20000", "--width=64", "--depth=4", "--split=full",
			"--mlp-seeds", File(t, "seeds.json", "[1,2,3,4,5,6,7,8,9,10,11,12]"), "--output", dir)
	}
	return dir
}

// File writes a file in a folder of its own.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(Dir(t), name)
	Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// RulesFile writes a rulebook's file.
func RulesFile(t testing.TB, rules contest.Rulebook) string {
	t.Helper()
	var text strings.Builder
	Must(t, rulebook.Write(&text, rules))
	return File(t, "rules.toml", text.String())
}

// Entry writes an estimator whose predict() runs the lines and then, unless they return, predicts zeros.
func Entry(t testing.TB, lines ...string) string {
	t.Helper()
	return File(t, "estimator.py", "import os, sys, time\nimport flopscope.numpy as fnp\nfrom whestbench import BaseEstimator\n\n"+
		"class Estimator(BaseEstimator):\n    def predict(self, mlp, budget):\n        "+
		strings.Join(append(lines, "return fnp.zeros((mlp.depth, mlp.width))\n"), "\n        "))
}
