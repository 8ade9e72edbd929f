package sandbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"graderd/internal/contest"
	"graderd/internal/cpython"
)

var wheelArchitectures = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}

// pip takes only wheels for one minor version of Python, so no package's code runs.
func pip(ctx context.Context, minor, verb string, args ...string) *exec.Cmd {
	machine := wheelArchitectures[runtime.GOARCH]
	return exec.CommandContext(ctx, "python3", append([]string{
		"-m", "pip", verb, "--quiet", "--no-deps", "--only-binary=:all:", "--python-version=" + minor, "--implementation=cp",
		"--platform=manylinux2014_" + machine, "--platform=manylinux_2_28_" + machine,
	}, args...)...)
}

func pipInstall(ctx context.Context, minor, requirements, target string) error {
	command := pip(ctx, minor, "install", "--no-compile", "--require-hashes", "--target", target, "--requirement", "/dev/stdin")
	command.Stdin = strings.NewReader(requirements)
	return finish(command)
}

// install fills a folder under target for each set of requirements. One folder serves all Pythons,
// since what is compiled for one has its version in its name.
func (i Image) install(ctx context.Context, folders map[string]string, target string) error {
	// The image's own Pythons must compile the wheels, so they start out inside its root.
	wheels, fetched := filepath.Join(i.root(), "wheels"), filepath.Join(string(i), "fetched")
	defer os.RemoveAll(wheels)
	defer os.RemoveAll(fetched)
	for _, python := range cpython.Minors() {
		var fetches errgroup.Group
		fetches.SetLimit(runtime.NumCPU())
		for name, requirements := range folders {
			fetches.Go(func() error {
				return pipInstall(ctx, python.Minor, requirements, filepath.Join(fetched, python.Minor, name))
			})
		}
		if err := fetches.Wait(); err != nil {
			return err
		}
		if err := run(ctx, "cp", "--archive", "--no-target-directory", filepath.Join(fetched, python.Minor), wheels); err != nil {
			return err
		}
		if err := i.compile(ctx, python, "/wheels"); err != nil {
			return err
		}
	}
	return os.Rename(wheels, target)
}

// compile writes the bytecode of a folder inside the root.
func (i Image) compile(ctx context.Context, python cpython.Release, folder string) error {
	compile := exec.CommandContext(ctx, python.Program(), "-B", "-m", "compileall", "-q", "-f", "--invalidation-mode=unchecked-hash", "-x", "/tests/", folder)
	// With no /proc, the loader cannot find the libraries beside the program.
	compile.Env = []string{"PYTHONHASHSEED=0", "LD_LIBRARY_PATH=" + python.Prefix() + "/lib"}
	compile.SysProcAttr, compile.Dir = &syscall.SysProcAttr{Chroot: i.root()}, "/"
	return finish(compile)
}

// Pin fetches the wheel of a requirement such as name==1.0, and returns the requirement with that wheel's hash.
func Pin(ctx context.Context, requirement string) (string, error) {
	dir, err := os.MkdirTemp("", "graderd-wheel-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := finish(pip(ctx, cpython.Official().Minor, "download", "--dest", dir, "--", requirement)); err != nil {
		return "", err
	}
	wheels, _ := filepath.Glob(filepath.Join(dir, "*.whl")) // the pattern is well-formed
	if len(wheels) != 1 {
		return "", fmt.Errorf("pip fetched %d wheels for %s", len(wheels), requirement)
	}
	wheel, err := os.ReadFile(wheels[0])
	return fmt.Sprintf("%s --hash=sha256:%x", requirement, sha256.Sum256(wheel)), err
}

// PackWheels installs hash-pinned requirements, by folder, into an archive for AddWheels. The image must be one from Load.
func (i Image) PackWheels(ctx context.Context, folders map[string]string) (_ []byte, err error) {
	defer contest.Doing(&err, "install wheels")
	dir, err := os.MkdirTemp(string(i), "packing-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	wheels, archive := filepath.Join(dir, "wheels"), filepath.Join(dir, "archive")
	if err := i.install(ctx, folders, wheels); err != nil {
		return nil, err
	}
	if err := pack(ctx, archive, wheels, slices.Sorted(maps.Keys(folders))...); err != nil {
		return nil, err
	}
	return os.ReadFile(archive)
}

// AddWheels adds the folders of an archive from PackWheels to an image from Load.
func (i Image) AddWheels(archive []byte) (err error) {
	defer contest.Doing(&err, "add wheels to the runtime image")
	dir, err := os.MkdirTemp(string(i), "adding-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := extract(bytes.NewReader(archive), dir); err != nil {
		return err
	}
	folders, err := os.ReadDir(dir)
	for _, folder := range folders {
		err = errors.Join(err, os.Rename(filepath.Join(dir, folder.Name()), i.Wheels(folder.Name())))
	}
	return err
}
