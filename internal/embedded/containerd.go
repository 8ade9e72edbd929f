package embedded

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
	"go.uber.org/zap"

	"graderd/internal/contest"
)

const containerdConfig = `version = 2
root = %q
state = %q
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs",
  "io.containerd.snapshotter.v1.overlayfs", "io.containerd.monitor.v1.cgroups"]
[grpc]
address = %q
[debug]
level = "error"
`

// maxContainerdLog is needed since shims log about 1 kB for each container, whatever the level.
const maxContainerdLog = 256 << 10

// Containerd is a private containerd.
type Containerd struct {
	*process
	Address string
}

func containerdAddress(dir string) string { return filepath.Join(dir, "containerd.sock") }

// StartContainerd starts a containerd that keeps everything in dir. It does not wait for it to answer.
func StartContainerd(dir string, log *zap.Logger) (_ *Containerd, err error) {
	defer contest.Doing(&err, "start the private containerd")
	address, path := containerdAddress(dir), filepath.Join(dir, "containerd.toml")
	config := fmt.Appendf(nil, containerdConfig, filepath.Join(dir, "root"), filepath.Join(dir, "state"), address)
	if err := os.WriteFile(path, config, 0o600); err != nil {
		return nil, err
	}
	p, err := supervise(log, logFile{filepath.Join(dir, "containerd.log"), maxContainerdLog}, nil, syscall.SIGTERM, "containerd", "--config", path)
	if err != nil {
		return nil, fmt.Errorf("%w; install the containerd and runc packages, or set containerd.address", err)
	}
	return &Containerd{p, address}, nil
}

// RemoveShims ends the shims that outlived the containerd in dir. They are known by its address.
func RemoveShims(dir string) {
	sockets, _ := filepath.Glob(filepath.Join(dir, "state", "*", "*", "*", "address"))
	for _, file := range sockets {
		if socket, err := os.ReadFile(file); err == nil {
			_ = os.Remove(strings.TrimPrefix(string(socket), "unix://"))
		}
	}
	processes, _ := procfs.AllProcs()
	for _, p := range processes {
		args, _ := p.CmdLine()
		if slices.Contains(args, containerdAddress(dir)) && strings.HasPrefix(filepath.Base(args[0]), "containerd-shim") {
			_ = syscall.Kill(p.PID, syscall.SIGKILL)
		}
	}
}
