// Package embedded runs the private containerd, PostgreSQL and NATS of a host that names no outside ones.
package embedded

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
)

const (
	longestRestartPause = 2 * time.Second
	stopPatience        = 30 * time.Second
)

// restartPauses grow, so that a server which cannot start, as on a full disk, does not flood the logs.
func restartPauses() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 200 * time.Millisecond, Multiplier: 1.5, MaxInterval: longestRestartPause}
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// A process is a server that is started again whenever it ends, until it is stopped.
type process struct {
	output  logFile
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// supervise runs a server as a user (nil for ours). The signal stops it, also when this process is killed.
func supervise(log *zap.Logger, output logFile, user *syscall.Credential, signal syscall.Signal, args ...string) (*process, error) {
	ctx, cancel := context.WithCancel(context.Background())
	start := func() (*exec.Cmd, error) {
		file, err := os.OpenFile(output.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		command := exec.CommandContext(ctx, args[0], args[1:]...)
		command.Stdout, command.Stderr, command.Dir = file, file, "/"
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
	p := &process{output: output, cancel: cancel}
	p.running.Go(func() {
		for pause(ctx, time.Second) {
			output.trim()
		}
	})
	p.running.Go(func() {
		for pauses := restartPauses(); ; command, err = start() {
			started := time.Now()
			if err == nil {
				err = command.Wait()
			}
			if time.Since(started) > longestRestartPause {
				pauses.Reset()
			}
			if !pause(ctx, pauses.NextBackOff()) {
				return
			}
			log.Warn("restarting a private server", zap.String("server", args[0]), zap.String("log", output.path), zap.Error(err))
		}
	})
	return p, nil
}

// Stop ends the server and waits for it.
func (p *process) Stop() {
	p.cancel()
	p.running.Wait()
}

// Explain adds the last line of the server's log to an error.
func (p *process) Explain(err error) error {
	return fmt.Errorf("%w; its log ends: %s", err, p.output.lastLine())
}
