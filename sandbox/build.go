package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"graderd/internal/contest"
	"graderd/internal/cpython"
)

const debianSuite = "bookworm"

var (
	// Beside Python's own. Native code finds the C, C++ and OpenMP runtimes here.
	debianLibraries = []string{"libstdc++6", "libgomp1", "tzdata", "libc-bin"}
	// Of each standard library. Python's test modules can write to any address.
	leftOutOfPython = []string{"lib-dynload/_test*", "lib-dynload/_ctypes_test*", "lib-dynload/_xx*", "lib-dynload/xx*", "sitecustomize.py"}
	// These need libraries that the image lacks, or are only bulk.
	leftOutOfConda = []string{
		"lib-dynload/_tkinter*", "lib-dynload/_curses*", "lib-dynload/nis.*", "tkinter", "turtledemo", "idlelib", "ensurepip", "lib2to3", "test", "config-*", "../libpython*",
	}
	leftOut = []string{
		"usr/lib/*/gconv", "usr/local/*/bin/openssl",
		"usr/share/doc", "usr/share/man", "usr/share/locale", "usr/share/info", "var", "dev/*", "etc/apt", "tmp",
		"usr/share/zoneinfo/right", "usr/share/zoneinfo/posix", "sbin/*", "usr/sbin/*",
		"etc/hostname", "etc/resolv.conf",
	}
)

func allLeftOut() []string {
	patterns := slices.Clone(leftOut)
	for _, python := range cpython.Releases {
		own := leftOutOfPython
		if len(python.Debian) == 0 {
			own = slices.Concat(own, leftOutOfConda)
		}
		for _, pattern := range own {
			patterns = append(patterns, filepath.Join(python.Library(), pattern))
		}
	}
	return patterns
}

func debianPackages() []string {
	packages := slices.Clone(debianLibraries)
	for _, python := range cpython.Releases {
		packages = append(packages, python.Debian...)
	}
	return packages
}

// Build makes the image from Debian's packages, conda-forge's Pythons and the recipe's wheels. It needs root, mmdebstrap and pip.
func (i Image) Build(ctx context.Context, recipe Recipe) (err error) {
	defer contest.Doing(&err, "build the runtime image")
	return i.create(func(draft Image) error {
		if err := draft.fetchRoot(ctx); err != nil {
			return err
		}
		if err := draft.arrange(recipe); err != nil {
			return err
		}
		var steps errgroup.Group
		steps.Go(func() error { return draft.install(ctx, recipe.Wheels, draft.Wheels("")) })
		for _, python := range cpython.Releases {
			steps.Go(func() error { return draft.compile(ctx, python, python.Library()) })
		}
		if err := steps.Wait(); err != nil {
			return err
		}
		return pack(ctx, draft.Archive(), string(draft), "root", "wheels")
	})
}

// fetchRoot gets Debian's and conda-forge's packages at once. mmdebstrap wants an empty folder to itself.
func (i Image) fetchRoot(ctx context.Context) error {
	conda := filepath.Join(string(i), "conda")
	defer os.RemoveAll(conda)
	var both errgroup.Group
	both.Go(func() error { return extractDebian(ctx, i.root(), debianKeys) })
	both.Go(func() error { return extractConda(ctx, conda, condaPackages()) })
	if err := both.Wait(); err != nil {
		return err
	}
	return run(ctx, "cp", "--archive", "--link", "--no-target-directory", conda, i.root())
}

func pack(ctx context.Context, archive, dir string, members ...string) error {
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(file)
	tar := exec.CommandContext(ctx, "tar", append([]string{"--create", "--sort=name", "--mtime=@0", "--numeric-owner", "--directory", dir}, members...)...)
	tar.Stdout = zipped
	return errors.Join(finish(tar), zipped.Close(), file.Close())
}

// arrange removes what is left out, and makes the folders and files that a read-only root cannot gain later.
func (i Image) arrange(recipe Recipe) error {
	for _, pattern := range allLeftOut() {
		for _, path := range i.Find(pattern) {
			if err := os.RemoveAll(filepath.Join(i.root(), path)); err != nil {
				return err
			}
		}
	}
	for _, dir := range append([]string{"/proc", "/dev", ScratchDir}, recipe.MountPoints...) {
		if err := os.MkdirAll(filepath.Join(i.root(), dir), 0o755); err != nil {
			return err
		}
	}
	for path, content := range recipe.Files {
		if err := os.WriteFile(filepath.Join(i.root(), path), []byte(content), 0o644); err != nil {
			return err
		}
	}
	// runc gives a tmpfs the mode of its mount point.
	if err := os.Chmod(filepath.Join(i.root(), ScratchDir), os.ModeSticky|0o777); err != nil {
		return err
	}
	return os.Symlink(ScratchDir, filepath.Join(i.root(), "tmp"))
}

func run(ctx context.Context, name string, args ...string) error {
	return finish(exec.CommandContext(ctx, name, args...))
}

func finish(command *exec.Cmd) error {
	if command.Cancel != nil {
		// mmdebstrap has mounts to undo.
		command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	}
	var output bytes.Buffer
	command.Stdout, command.Stderr = cmp.Or(command.Stdout, io.Writer(&output)), &output
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command.Args[0], err, &output)
	}
	return nil
}
