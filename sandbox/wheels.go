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

	"graderd/internal/contest"
)

var wheelArchitectures = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}

// pip takes only wheels for the image's Python, so no package's code runs.
func pip(ctx context.Context, verb string, args ...string) *exec.Cmd {
	machine := wheelArchitectures[runtime.GOARCH]
	return exec.CommandContext(ctx, "python3", append([]string{
		"-m", "pip", verb, "--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.11", "--implementation=cp",
		"--platform=manylinux2014_" + machine, "--platform=manylinux_2_28_" + machine,
	}, args...)...)
}

// install fills a folder under target for each set of requirements, and compiles those and any more of the image's.
func (i Image) install(ctx context.Context, folders map[string]string, target string, more ...string) error {
	// The image's own Python must compile the wheels, so they start out inside its root.
	wheels := filepath.Join(i.root(), "wheels")
	defer os.RemoveAll(wheels)
	for name, requirements := range folders {
		command := pip(ctx, "install", "--no-compile", "--require-hashes", "--target", filepath.Join(wheels, name), "--requirement", "/dev/stdin")
		command.Stdin = strings.NewReader(requirements)
		if err := finish(command); err != nil {
			return err
		}
	}
	compile := exec.CommandContext(ctx, Python, slices.Concat([]string{"-B", "-m", "compileall", "-q", "-f",
		"--invalidation-mode=unchecked-hash", "-x", "/tests/"}, more, []string{"/wheels"})...)
	compile.SysProcAttr, compile.Dir, compile.Env = &syscall.SysProcAttr{Chroot: i.root()}, "/", []string{"PYTHONHASHSEED=0"}
	if err := finish(compile); err != nil {
		return err
	}
	return os.Rename(wheels, target)
}

// Pin fetches the wheel of a requirement such as name==1.0, and returns the requirement with that wheel's hash.
func Pin(ctx context.Context, requirement string) (string, error) {
	dir, err := os.MkdirTemp("", "graderd-wheel-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := finish(pip(ctx, "download", "--dest", dir, "--", requirement)); err != nil {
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
