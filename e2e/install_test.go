//go:build long

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"graderd/internal/testbed"
)

func TestInstalledEitherWayItNeedsNoCheckout(t *testing.T) {
	t.Parallel()
	dir := testbed.Dir(t)
	clone, prefix, root := filepath.Join(dir, "clone"), filepath.Join(dir, "prefix"), filepath.Join(dir, "root")
	run := func(args ...string) string { return testbed.Succeed(t, exec.Command(args[0], args[1:]...)) }
	run("git", "clone", "--quiet", "file://"+testbed.Path(), clone)
	run("make", "-C", clone, "install", "package", "PREFIX="+prefix)

	packages, _ := filepath.Glob(filepath.Join(clone, "dist", "*.deb"))
	if len(packages) != 1 {
		t.Fatalf("make package wrote %v", packages)
	}
	expectText(t, run("dpkg-deb", "--field", packages[0], "Depends", "Recommends"), "containerd", "runc", "postgresql", "mmdebstrap")
	testbed.Must(t, os.MkdirAll(filepath.Join(root, "var", "lib", "dpkg"), 0o755))
	run("dpkg", "--root", root, "--log=/dev/null", "--force-depends", "--force-script-chrootless", "--install", packages[0])
	testbed.Must(t, os.RemoveAll(clone))

	for installed, seenAt := range map[string]string{prefix: prefix, filepath.Join(root, "usr"): "/usr"} {
		site := testbed.NewSite(t)
		graderd := func(args ...string) string {
			command := site.Command(append(args, "--config", filepath.Join(root, "etc", "graderd", "graderd.toml"))...)
			command.Path, command.Dir = filepath.Join(installed, "bin", "graderd"), "/"
			return testbed.Succeed(t, command)
		}
		expectText(t, graderd("version"), "graderd 0.", "0.12.3")
		expectText(t, graderd("grade", filepath.Join(installed, "share/doc/graderd/examples/mean_propagation"),
			"--rules", testbed.RulesFile(t, patientRules()), "--dataset", testbed.Dataset(t), "--n-mlps=2"), "2 of 2 MLPs passed")
		expectText(t, readText(t, filepath.Join(installed, "lib/systemd/system/graderd.service")), "ExecStart="+seenAt+"/bin/graderd serve")
		expectText(t, readText(t, filepath.Join(installed, "share/bash-completion/completions/graderd")), "__start_graderd")
	}
}
