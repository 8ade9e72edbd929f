package testbed

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience is how long a test waits for a signal before it gives up. It is no measure of speed.
const Patience = 3 * time.Minute

// A Daemon is a real `graderd serve`. Its Site's commands find it.
type Daemon struct {
	*Site
	URL, MonitorURL string
	Process         *os.Process

	command *exec.Cmd
	exited  chan struct{}
	mu      sync.Mutex
	lines   []string
	logged  chan struct{} // closed and replaced at each line
}

// StartDaemon starts a daemon on a new Site, and waits until it is ready.
func StartDaemon(t testing.TB, settings ...string) *Daemon {
	t.Helper()
	return NewSite(t, settings...).Start()
}

// Start starts a daemon, and waits until it is ready.
func (s *Site) Start() *Daemon {
	s.t.Helper()
	d := s.Launch()
	d.AwaitLog(`"msg":"ready"`)
	return d
}

// Launch starts a daemon, and waits only until it listens. It is stopped when the test ends.
func (s *Site) Launch() *Daemon {
	s.t.Helper()
	if s.Config.Postgres.URL == "" {
		seedDatabase(s.t, s.Config.StateDir)
	}
	d := &Daemon{Site: s, command: s.Command("serve"), exited: make(chan struct{}), logged: make(chan struct{})}
	stderr, err := d.command.StderrPipe()
	Must(s.t, err)
	Must(s.t, d.command.Start())
	d.Process = d.command.Process
	go func() {
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			d.mu.Lock()
			d.lines = append(d.lines, lines.Text())
			close(d.logged)
			d.logged = make(chan struct{})
			d.mu.Unlock()
		}
		_ = d.command.Wait()
		close(d.exited)
	}()
	s.t.Cleanup(func() {
		d.Stop(syscall.SIGTERM)
		if _, race, found := strings.Cut(d.Log(), "WARNING: DATA RACE"); found {
			s.t.Errorf("a data race:%.6000s", race)
		}
		if s.t.Failed() {
			log := d.Log()
			s.t.Logf("the log of %s ends:\n%s", s.Config.Name, log[max(0, len(log)-6000):])
		}
	})
	var addresses struct{ Pages, Monitor string }
	Must(s.t, json.Unmarshal([]byte(d.AwaitLog(`"msg":"listening"`)), &addresses))
	d.URL, d.MonitorURL = addresses.Pages, addresses.Monitor
	return d
}

// Log is all that the daemon has logged.
func (d *Daemon) Log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.Join(d.lines, "\n")
}

// AwaitLog returns the first line of the log that holds all the texts.
func (d *Daemon) AwaitLog(texts ...string) string {
	d.t.Helper()
	timeout := time.After(Patience)
	for read := 0; ; {
		d.mu.Lock()
		lines, logged := d.lines, d.logged
		d.mu.Unlock()
		for ; read < len(lines); read++ {
			if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(lines[read], text) }) {
				return lines[read]
			}
		}
		select {
		case <-logged:
		case <-d.exited:
			d.t.Fatalf("the daemon ended before it logged %q", texts)
		case <-timeout:
			d.t.Fatalf("the daemon never logged %q", texts)
		}
	}
}

// Stop sends a signal to the daemon's process group, as a terminal does, and returns its exit status.
func (d *Daemon) Stop(signal syscall.Signal) int {
	d.t.Helper()
	select {
	case <-d.exited:
		return d.command.ProcessState.ExitCode()
	default:
	}
	_ = syscall.Kill(-d.Process.Pid, signal)
	_ = d.Process.Signal(syscall.SIGCONT)
	select {
	case <-d.exited:
	case <-time.After(Patience):
		d.t.Errorf("the daemon did not stop on %v", signal)
		_ = d.Process.Signal(syscall.SIGQUIT) // logs its goroutines
		<-d.exited
	}
	return d.command.ProcessState.ExitCode()
}

// AvoidMidnight keeps a test that counts quotas within one UTC day.
func AvoidMidnight(t testing.TB) {
	t.Helper()
	Eventually(t, "the day has two minutes left", func() bool {
		now := time.Now().UTC()
		return now.Day() == now.Add(2*time.Minute).Day()
	})
}

// Eventually waits for a state that another process gives no signal of.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ticker, timeout := time.NewTicker(50*time.Millisecond), time.After(Patience)
	defer ticker.Stop()
	for !holds() {
		select {
		case <-ticker.C:
		case <-timeout:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
