package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/zap"

	"graderd/configs"
	"graderd/internal/embedded"
	"graderd/internal/testbed"
)

var natsServerPath = sync.OnceValues(func() ([]byte, error) { return exec.Command("go", "tool", "-n", "nats-server").Output() })

// A natsNode is a nats-server process with the users that graderd ships.
type natsNode struct {
	t       *testing.T
	dir     string
	address string
	command *exec.Cmd
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

type natsCluster []*natsNode

// startNATS starts one server or a cluster. The extra lines go into each configuration.
func startNATS(t *testing.T, size int, extra string) (cluster natsCluster) {
	var routes []string
	for range size {
		routes = append(routes, freeAddress(t))
	}
	for i := range size {
		n := &natsNode{t: t, dir: testbed.Dir(t), address: freeAddress(t)}
		config := fmt.Sprintf("server_name: n%d\nlisten: %q\njetstream { store_dir: %q, sync_interval: always }\n%s\n%s\n",
			i, n.address, filepath.Join(n.dir, "store"), extra, configs.NATSUsers)
		if size > 1 {
			config += fmt.Sprintf("cluster { name: test, listen: %q, routes: [\"nats://%s\"] }\n", routes[i], strings.Join(routes, `", "nats://`))
		}
		testbed.Must(t, os.WriteFile(filepath.Join(n.dir, "nats.conf"), []byte(config), 0o600))
		n.start()
		t.Cleanup(func() { n.stop(syscall.SIGKILL) })
		cluster = append(cluster, n)
	}
	return cluster
}

func (n *natsNode) start() {
	path, err := natsServerPath()
	testbed.Must(n.t, err)
	n.command = exec.Command(strings.TrimSpace(string(path)), "--config", filepath.Join(n.dir, "nats.conf"), "--log", filepath.Join(n.dir, "log"))
	n.command.Env = []string{"GRADERD_NATS_PASSWORD=graderd-secret", "GRADERD_PIPELINE_PASSWORD=pipeline-secret"}
	testbed.Must(n.t, n.command.Start())
}

func (n *natsNode) stop(signal syscall.Signal) {
	_ = n.command.Process.Signal(signal)
	_ = n.command.Wait()
}

func (c natsCluster) url(user string) string {
	var urls []string
	for _, n := range c {
		urls = append(urls, fmt.Sprintf("nats://%s:%[1]s-secret@%s", user, n.address))
	}
	return strings.Join(urls, ",")
}

// An ownPostgres is a server that one test may stop and kill.
type ownPostgres struct {
	*embedded.Postgres
	t   *testing.T
	dir string
}

func startOwnPostgres(t *testing.T) *ownPostgres {
	p := &ownPostgres{t: t, dir: testbed.Dir(t)}
	p.start()
	t.Cleanup(func() { p.Stop() })
	return p
}

func (p *ownPostgres) start() {
	var err error
	p.Postgres, err = embedded.StartPostgres(p.t.Context(), p.dir+"/state", p.dir+"/run", zap.NewNop())
	testbed.Must(p.t, err)
}

// crash ends the server without a checkpoint. Its supervisor starts it again.
func (p *ownPostgres) crash() {
	file, _ := os.ReadFile(p.dir + "/state/postgres/postmaster.pid")
	first, _, _ := strings.Cut(string(file), "\n")
	if pid, err := strconv.Atoi(first); err == nil && pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGQUIT)
	}
}

// A contestServices is a NATS and a database that several hosts share.
type contestServices struct {
	t        *testing.T
	nats     natsCluster
	postgres string
}

func startServices(t *testing.T) contestServices {
	return contestServices{t, startNATS(t, 1, ""), testbed.Database(t)}
}

// site is a host that has nothing but the two addresses.
func (c contestServices) site(name string, settings ...string) *testbed.Site {
	return testbed.NewSite(c.t, append([]string{
		"name=" + name, "nats.url=" + c.nats.url("graderd"), fmt.Sprint("nats.replicas=", len(c.nats)), "postgres.url=" + c.postgres,
	}, settings...)...)
}

func (c contestServices) pipeline() *natsPipeline { return connectPipeline(c.t, c.nats.url("pipeline")) }
