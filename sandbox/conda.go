package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"graderd/internal/cpython"
)

// rattler is conda's own client, so a host needs nothing but pip.
const rattler = "py-rattler==0.30.0" +
	" --hash=sha256:01f325df4a174af9f7ebdc286f2c8dcda71f9719d2c3a96c8d6768aa76714a6d" +
	" --hash=sha256:30b3a85d4b722cf4337834ccc6d614484de10ae95cb84e00582531f09147ed0a"

//go:embed conda.py
var unpackConda string

// condaPackages lists those of the Pythons that Debian lacks, by their folder in the image.
func condaPackages() map[string][]string {
	packages := map[string][]string{}
	for _, python := range cpython.Releases {
		if len(python.Debian) == 0 {
			packages[python.Prefix()] = python.Conda()
		}
	}
	return packages
}

// extractConda unpacks packages into root. No package's code runs.
func extractConda(ctx context.Context, root string, packages map[string][]string) error {
	client, err := os.MkdirTemp(filepath.Dir(root), "rattler-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(client)
	if err := pipInstall(ctx, cpython.Unnamed, rattler, client); err != nil {
		return err
	}
	for folder, pins := range packages {
		prefix := filepath.Join(root, folder)
		if err := os.MkdirAll(prefix, 0o755); err != nil {
			return err
		}
		unpack := exec.CommandContext(ctx, "python3", "-c", unpackConda, prefix)
		unpack.Dir, unpack.Stdin = client, strings.NewReader(strings.Join(pins, "\n"))
		if err := finish(unpack); err != nil {
			return fmt.Errorf("fetch %s from conda-forge: %w", filepath.Base(folder), err)
		}
	}
	return nil
}
