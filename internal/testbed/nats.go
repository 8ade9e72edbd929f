package testbed

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"graderd/configs"
)

var natsServerPath = sync.OnceValues(func() ([]byte, error) { return exec.Command("go", "tool", "-n", "nats-server").Output() })

// A NATSNode is a nats-server process with the users that graderd ships.
type NATSNode struct {
	t       testing.TB
	Dir     string
	address string
	command *exec.Cmd
}

// FreeAddress is one on loopback at which nothing listens.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// A NATSCluster is one NATSNode or several.
type NATSCluster []*NATSNode

// StartNATS starts one server or a cluster. The extra lines go into each configuration.
func StartNATS(t testing.TB, size int, extra string) (cluster NATSCluster) {
	var routes []string
	for range size {
		routes = append(routes, FreeAddress(t))
	}
	for i := range size {
		n := &NATSNode{t: t, Dir: Dir(t), address: FreeAddress(t)}
		config := fmt.Sprintf("server_name: n%d\nlisten: %q\njetstream { store_dir: %q, sync_interval: always }\n%s\n%s\n",
			i, n.address, filepath.Join(n.Dir, "store"), extra, configs.NATSUsers)
		if size > 1 {
			config += fmt.Sprintf("cluster { name: test, listen: %q, routes: [\"nats://%s\"] }\n", routes[i], strings.Join(routes, `", "nats://`))
		}
		Must(t, os.WriteFile(filepath.Join(n.Dir, "nats.conf"), []byte(config), 0o600))
		n.Start()
		t.Cleanup(func() { n.Stop(syscall.SIGKILL) })
		cluster = append(cluster, n)
	}
	return cluster
}

// Start starts a node that was stopped.
func (n *NATSNode) Start() {
	path, err := natsServerPath()
	Must(n.t, err)
	n.command = exec.Command(strings.TrimSpace(string(path)), "--config", filepath.Join(n.Dir, "nats.conf"), "--log", filepath.Join(n.Dir, "log"))
	n.command.Env = []string{"GRADERD_NATS_PASSWORD=graderd-secret", "GRADERD_PIPELINE_PASSWORD=pipeline-secret"}
	Must(n.t, n.command.Start())
}

// Stop ends the node, and waits for it.
func (n *NATSNode) Stop(signal syscall.Signal) {
	_ = n.command.Process.Signal(signal)
	_ = n.command.Wait()
}

// URL names every node, for the user graderd or pipeline.
func (c NATSCluster) URL(user string) string {
	var urls []string
	for _, n := range c {
		urls = append(urls, fmt.Sprintf("nats://%s:%[1]s-secret@%s", user, n.address))
	}
	return strings.Join(urls, ",")
}
