package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"graderd/internal/cpython"
)

// These tests need Debian's mirror, as `make setup` does.

func TestDebianIsExtractedOnAHostWithoutItsKeys(t *testing.T) {
	mmdebstrap, err := exec.LookPath("mmdebstrap")
	if err != nil {
		t.Fatal(err)
	}
	// The host keeps a Debian keyring that has no key for the suite, as an old Ubuntu does.
	dir := t.TempDir()
	wrapper := fmt.Sprintf(`#!/usr/bin/env -S unshare --mount sh -e
mount -t tmpfs none /usr/share/keyrings
mount -t tmpfs none /etc/apt/trusted.gpg.d
touch /usr/share/keyrings/debian-archive-keyring.gpg
exec %s "$@"
`, mmdebstrap)
	if err := os.WriteFile(filepath.Join(dir, "mmdebstrap"), []byte(wrapper), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

	image := Image(t.TempDir())
	if err := extractDebian(t.Context(), image.root(), debianKeys); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(string(image)); len(image.Find("/usr/bin/python3.11")) != 1 || len(left) != 1 {
		t.Errorf("the image holds %v, and Python is at %v", left, image.Find("/usr/bin/python3.11"))
	}
}

func TestOnlyThePinnedKeysAreTrusted(t *testing.T) {
	archive, security, _ := strings.Cut(debianKeys, "\n")
	for name, c := range map[string]struct{ keys, says string }{
		"another key under the name": {strings.Repeat("0", 64) + archive[64:] + "\n" + security, "not the ones that graderd knows"},
		"an index signed by another": {security, "is not signed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			image := Image(t.TempDir())
			err := extractDebian(t.Context(), image.root(), c.keys)
			if err == nil || !strings.Contains(err.Error(), c.says) || len(image.Find("/usr/bin/python3.11")) > 0 {
				t.Errorf("got %v, want an error that says %q", err, c.says)
			}
		})
	}
}

func TestOnlyThePinnedPythonIsTaken(t *testing.T) {
	path, _, _ := strings.Cut(cpython.Official().Conda()[2], " ")
	prefix := filepath.Join(t.TempDir(), "root")
	err := extractConda(t.Context(), prefix, map[string][]string{"/": {path + " " + strings.Repeat("0", 64)}})
	if left, _ := os.ReadDir(prefix); err == nil || !strings.Contains(err.Error(), "not the file that graderd knows") || len(left) > 0 {
		t.Errorf("got %v, and the files %v", err, left)
	}
}
