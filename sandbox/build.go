package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"graderd/internal/contest"
)

const debianSuite = "bookworm"

var (
	debianPackages = []string{"python3.11-minimal", "libpython3.11-stdlib", "libstdc++6", "tzdata", "libc-bin"}
	// Python's test modules can write to any address. The rest is only bulk.
	leftOut = []string{
		"usr/lib/python3.11/lib-dynload/_test*", "usr/lib/python3.11/lib-dynload/_ctypes_test*",
		"usr/lib/python3.11/lib-dynload/_xx*", "usr/lib/python3.11/lib-dynload/xx*",
		"usr/lib/python3.11/sitecustomize.py", "usr/lib/*/gconv",
		"usr/share/doc", "usr/share/man", "usr/share/locale", "usr/share/info", "var", "dev/*", "etc/apt", "tmp",
		"usr/share/zoneinfo/right", "usr/share/zoneinfo/posix", "sbin/*", "usr/sbin/*",
		"etc/hostname", "etc/resolv.conf",
	}
)

// Build makes the image from Debian's packages and the recipe's wheels. It needs root, mmdebstrap and pip.
func (i Image) Build(ctx context.Context, recipe Recipe) (err error) {
	defer contest.Doing(&err, "build the runtime image")
	return i.create(func(draft Image) error {
		if err := extractDebian(ctx, draft.root(), debianKeys); err != nil {
			return err
		}
		if err := draft.arrange(recipe); err != nil {
			return err
		}
		if err := draft.install(ctx, recipe.Wheels, draft.Wheels(""), "/usr/lib/python3.11"); err != nil {
			return err
		}
		return pack(ctx, draft.Archive(), string(draft), "root", "wheels")
	})
}

func pack(ctx context.Context, archive, dir string, members ...string) error {
	return run(ctx, "tar", append([]string{"--create", "--gzip", "--sort=name", "--mtime=@0", "--numeric-owner", "--file", archive, "--directory", dir}, members...)...)
}

// arrange removes what is left out, and makes the folders and files that a read-only root cannot gain later.
func (i Image) arrange(recipe Recipe) error {
	for _, pattern := range leftOut {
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
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command.Args[0], err, output)
	}
	return nil
}
