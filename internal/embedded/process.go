// Package embedded runs the private containerd, PostgreSQL and NATS of a host that names no outside ones.
package embedded

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"go.uber.org/zap"
)

const (
	restartPause = 200 * time.Millisecond
	stopPatience = 30 * time.Second
)

// A process is a server that is started again whenever it ends, until it is stopped.
type process struct {
	logPath string
	cancel  context.CancelFunc
	stopped chan struct{}
}

// supervise runs a server as a user (nil for ours). The signal stops it, also when this process is killed.
func supervise(log *zap.Logger, logPath string, user *syscall.Credential, signal syscall.Signal, args ...string) (*process, error) {
	ctx, cancel := context.WithCancel(context.Background())
	start := func() (*exec.Cmd, error) {
		output, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, err
		}
		defer output.Close()
		command := exec.CommandContext(ctx, args[0], args[1:]...)
		command.Stdout, command.Stderr, command.Dir = output, output, "/"
		command.Env = []string{"PATH=" + os.Getenv("PATH")}
		// Its own group, so that Ctrl-C reaches us alone, and we stop things in order.
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: user}
		dieWithParent(command.SysProcAttr, signal)
		command.Cancel = func() error { return command.Process.Signal(signal) }
		command.WaitDelay = stopPatience
		return command, command.Start()
	}
	command, err := start()
	if err != nil {
		cancel()
		return nil, err
	}
	p := &process{logPath: logPath, cancel: cancel, stopped: make(chan struct{})}
	go func() {
		defer close(p.stopped)
		for {
			if err == nil {
				err = command.Wait()
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(restartPause):
			}
			log.Warn("restarting a private server", zap.String("server", args[0]), zap.String("log", logPath), zap.Error(err))
			command, err = start()
		}
	}()
	return p, nil
}

// capLog empties the log whenever it has grown past size, until the server is stopped.
func (p *process) capLog(size int64) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-p.stopped:
			return
		case <-ticks:
			if info, err := os.Stat(p.logPath); err == nil && info.Size() > size {
				_ = os.Truncate(p.logPath, 0)
			}
		}
	}
}

// Stop ends the server and waits for it.
func (p *process) Stop() {
	p.cancel()
	<-p.stopped
}

// Explain adds the last line of the server's log to an error.
func (p *process) Explain(err error) error {
	log, _ := os.ReadFile(p.logPath)
	text := strings.TrimSpace(string(log))
	return fmt.Errorf("%w; its log ends: %s", err, text[strings.LastIndex(text, "\n")+1:])
}
