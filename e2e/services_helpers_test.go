package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/embedded"
	"graderd/internal/testbed"
)

// patientRules have no time limit that a slow or busy host could reach. They are for entries that sleep or work,
// for `graderd grade`, which retries no fault, and for tests that count attempts.
func patientRules() contest.Rulebook {
	rules := testbed.Rules()
	rules.WallLimit, rules.ResidualLimit, rules.SetupTimeout = 60, 30, 60
	return rules
}

// steadyAttempts leaves out those that a host refused as its speed had drifted from the round's, which no rules prevent.
const steadyAttempts = `(SELECT * FROM attempts WHERE cause NOT LIKE '%speed does not fit%')`

// An ownPostgres is a server that one test may stop and kill.
type ownPostgres struct {
	*embedded.Postgres
	t   *testing.T
	dir string
}

func startOwnPostgres(t *testing.T, dir string) *ownPostgres {
	p := &ownPostgres{t: t, dir: dir}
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
func (p *ownPostgres) crash() bool {
	file, _ := os.ReadFile(p.dir + "/state/postgres/postmaster.pid")
	first, _, _ := strings.Cut(string(file), "\n")
	pid, err := strconv.Atoi(first)
	return err == nil && pid > 0 && syscall.Kill(pid, syscall.SIGQUIT) == nil
}

// A contestServices is a NATS and a database that several hosts share.
type contestServices struct {
	t        *testing.T
	nats     testbed.NATSCluster
	postgres string
}

func startServices(t *testing.T) contestServices {
	return contestServices{t, testbed.StartNATS(t, 1, ""), testbed.Database(t)}
}

// site is a host that has nothing but the two addresses.
func (c contestServices) site(name string, settings ...string) *testbed.Site {
	return testbed.NewSite(c.t, append([]string{
		"name=" + name, "nats.url=" + c.nats.URL("graderd"), fmt.Sprint("nats.replicas=", len(c.nats)), "postgres.url=" + c.postgres,
	}, settings...)...)
}

func (c contestServices) pipeline() *natsPipeline {
	return connectPipeline(c.t, c.nats.URL("pipeline"))
}
