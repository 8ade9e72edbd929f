package metering

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/sandbox"
)

// At home, a worker is the same meter and harness as two plain processes. Nothing confines them.

const probe = `import sys, sysconfig, importlib.util
if not (3, 10) <= sys.version_info[:2] <= (3, 14): sys.exit("it is Python %d.%d" % sys.version_info[:2])
if not importlib.util.find_spec("pip"): sys.exit("it has no pip")
print(sysconfig.get_config_var("SOABI"), sysconfig.get_platform())
print(sys.executable)`

// findPython also returns what tells one kind of Python's wheels from another's.
func findPython(ctx context.Context, candidates []string) (path, kind string, err error) {
	var unfit []string
	for _, name := range candidates {
		said, err := exec.CommandContext(ctx, name, "-E", "-c", "import sys; del sys.path[0]\n"+probe).Output()
		if err == nil {
			kind, path, _ = strings.Cut(strings.TrimSpace(string(said)), "\n")
			return path, kind, nil
		}
		if exit, ran := errors.AsType[*exec.ExitError](err); ran {
			why, _, _ := strings.Cut(string(exit.Stderr), "\n")
			unfit = append(unfit, fmt.Sprintf("; %s will not do: %.100s", name, why))
		}
	}
	return "", "", contest.Refuse("--no-sandbox needs Python 3.10 to 3.14 with pip, on the PATH or named with --python%s", strings.Join(unfit, ""))
}

// Home says how to run workers without root.
type Home struct {
	Python   string           // empty picks one from the PATH
	Software contest.Software // with one of the Versions
	CacheDir string           // for the wheels
	WorkDir  string           // the caller's own, on the same file system as the weights
	Say      func(string)
}

// Open installs the wheels that the cache lacks. The Environment is only for code that its user trusts.
func (h Home) Open(ctx context.Context) (*Environment, error) {
	release, _ := cpython.Named(h.Software.Python)
	candidates := []string{"python" + release.Minor, "python3.11", "python3.10", "python3.12", "python3.13", "python3.14", "python3", "python"}
	if h.Python != "" {
		candidates = []string{h.Python}
	}
	python, kind, err := findPython(ctx, candidates)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(kind, "cpython-"+strings.ReplaceAll(release.Minor, ".", "")) {
		h.Say(fmt.Sprintf("NOTE: the report names the grader's Python, %s, but this run uses %s, which is another. An entry may work in one and fail in the other. "+
			"To use the same, install it, and name it with --python.", release.Minor, python))
	}
	wheels := map[string]string{"estimator": lock("home-estimator"), "meter": lock("home-estimator") + lock("home-numpy")}
	for line := range strings.Lines(lock("meter")) {
		if name, _, _ := strings.Cut(line, "=="); !strings.Contains(wheels["meter"], name+"==") { // pure Python
			wheels["meter"] += line
		}
	}
	image := sandbox.Image(filepath.Join(h.CacheDir, "home", fmt.Sprintf("%.8x", sha256.Sum256([]byte(kind+wheels["meter"])))))
	maps.Copy(wheels, sides(h.Software.Flopscope, lock("flopscope-"+h.Software.Flopscope)))
	announce := sync.OnceFunc(func() {
		h.Say(fmt.Sprintf("Installing flopscope %s for %s into %s. This is needed once.", h.Software.Flopscope, python, image))
	})
	for name, requirements := range wheels {
		if _, err := os.Stat(image.Wheels(name)); err != nil {
			announce()
			if err := install(ctx, python, requirements, image.Wheels(name)); err != nil {
				return nil, err
			}
		}
	}
	e, err := NewEnvironment(nil, image, h.WorkDir, h.WorkDir)
	if err == nil {
		e.plainPython = python
	}
	return e, err
}

// install makes a folder that is whole or absent.
func install(ctx context.Context, python, requirements, target string) (err error) {
	defer contest.Doing(&err, "install wheels into %s", target)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(target), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := os.WriteFile(filepath.Join(draft, "pins.txt"), []byte(requirements), 0o644); err != nil {
		return err
	}
	pip := exec.CommandContext(ctx, python, "-m", "pip", "install", "--quiet", "--no-user", "--no-deps", "--only-binary=:all:", "--require-hashes", "--target=wheels", "--requirement=pins.txt")
	pip.Dir, pip.Env = draft, append(os.Environ(), "PIP_REQUIRE_VIRTUALENV=0")
	if said, err := pip.CombinedOutput(); err != nil {
		return fmt.Errorf("pip: %w\n%s", err, said)
	}
	if err := os.Rename(filepath.Join(draft, "wheels"), target); !os.IsExist(err) { // another process may have been quicker
		return err
	}
	return nil
}

func (e *Environment) atHome() bool { return e.plainPython != "" }

// A program is the meter or the estimator: a sandbox.Container, or at home a plain one.
type program interface {
	Pid() int
	Exited() <-chan struct{}
	Wait() (int, error)
	Lost() error
	Drain()
	Kill()
	Remove()
	Usage() (sandbox.Usage, error)
	Suspended() bool
	Protect()
}

func (e *Environment) launch(ctx context.Context, spec sandbox.Spec) (started program, err error) {
	if e.atHome() {
		started, err = startPlain(e.plainPython, spec)
	} else {
		started, err = e.runtime.Start(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	return started, nil
}
