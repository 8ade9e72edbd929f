package sandbox

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// debianKeys pins the keys that sign debianSuite, as files of the package debian-archive-keyring.
// The package itself cannot be pinned, since mirrors drop a version when the next comes out.
// Their fingerprints end in B7C5D7D6350947F8 and 254CF3B5AEC0A8F0, and both expire in January 2031.
const debianKeys = `59dbde1397f8edc4e4aa24829ba36f9583ea5b4480091c34b89dad9e56360a19  debian-archive-bookworm-automatic.gpg
8bdddebd345030721f22d0f6a7291a4791a2183621bd444cc6a683d7ade73a6e  debian-archive-bookworm-security-automatic.gpg
`

//go:embed debian-keys.sh
var fetchKeys string

// extractDebian unpacks debianPackages into root. It trusts the pinned keys, and none of the host's.
func extractDebian(ctx context.Context, root, keys string) error {
	keysDir, err := os.MkdirTemp(filepath.Dir(root), "keys-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(keysDir)
	if err := os.Chmod(keysDir, 0o755); err != nil { // apt verifies as a user of its own
		return err
	}
	// apt has one folder of keys and one file, and each --keyring replaces the host's.
	// With --quiet, a failure would not give apt's reason.
	mmdebstrap := exec.CommandContext(ctx, "mmdebstrap", "--mode=root", "--variant=extract",
		"--keyring="+keysDir, "--keyring="+os.DevNull, "--setup-hook="+strings.TrimSpace(fetchKeys),
		"--include="+strings.Join(debianPackages(), ","), debianSuite, root)
	mmdebstrap.Env = append(os.Environ(), "KEYS="+keys, "KEYS_DIR="+keysDir)
	return finish(mmdebstrap)
}
