package metering

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"

	"graderd/sandbox"
)

// A plain program is an ordinary process of the user's. A folder of links stands in for its container's mounts.
type plain struct {
	command *exec.Cmd
	root    string
	limit   int64
	exited  chan struct{}
}

func startPlain(python string, spec sandbox.Spec) (_ *plain, err error) {
	p := &plain{limit: spec.Memory, exited: make(chan struct{})}
	// A socket's path has room for about 100 bytes, most of which macOS's own temporary folder would take.
	if p.root, err = os.MkdirTemp("/tmp", "graderd-"); err != nil {
		return nil, err
	}
	scratch := p.root + sandbox.ScratchDir
	err = os.Mkdir(scratch, 0o700)
	moves := []string{"=" + sandbox.ScratchDir, "=" + scratch}
	for _, m := range spec.Mounts {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(p.root+m.Target), 0o700), os.Symlink(m.Source, p.root+m.Target))
		moves = append(moves, m.Target, p.root+m.Target)
	}
	// The -S among the arguments hides the user's own packages, numpy too. It starts in an empty folder, which Python puts on its path.
	p.command = exec.Command(python, spec.Args[1:]...)
	p.command.Env = []string{"GRADERD_ROOT=" + p.root, "TMPDIR=" + scratch, "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH"), fmt.Sprint("VECLIB_MAXIMUM_THREADS=", len(spec.Cores))}
	p.command.Env = append(p.command.Env, "GRADERD_CORES="+strings.Trim(fmt.Sprint(spec.Cores), "[]"))
	for _, variable := range spec.Env {
		p.command.Env = append(p.command.Env, strings.NewReplacer(moves...).Replace(variable))
	}
	p.command.Dir, p.command.Stdin, p.command.Stdout, p.command.Stderr = filepath.Join(p.root, "empty"), spec.Stdin, spec.Stdout, spec.Stderr
	p.command.SysProcAttr, p.command.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, lastWords/2
	if err = errors.Join(err, os.Mkdir(p.command.Dir, 0o700)); err == nil {
		err = p.command.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", python, err), os.RemoveAll(p.root))
	}
	go func() {
		_ = p.command.Wait()                        // its state says how it ended
		_ = syscall.Kill(-p.Pid(), syscall.SIGKILL) // its children
		close(p.exited)
	}()
	return p, nil
}

func (p *plain) Pid() int                { return p.command.Process.Pid }
func (p *plain) Exited() <-chan struct{} { return p.exited }
func (p *plain) Lost() error             { return nil }
func (p *plain) Drain()                  { <-p.exited }
func (p *plain) Suspended() bool         { return false }
func (p *plain) Protect()                {}
func (p *plain) Kill()                   { _ = p.command.Process.Kill() }

func (p *plain) Wait() (int, error) {
	<-p.exited
	if status, _ := p.command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return p.command.ProcessState.ExitCode(), nil
}

func (p *plain) Remove() {
	p.Kill()
	<-p.exited
	_ = os.RemoveAll(p.root)
}

// Usage has only the peak of memory, and only on Linux. A peak over the limit counts as the kill that a container would have had.
func (p *plain) Usage() (u sandbox.Usage, _ error) {
	if process, err := procfs.NewProc(p.Pid()); err == nil {
		status, _ := process.NewStatus() // empty once it has ended
		if u.PeakMemory = int64(status.VmHWM); u.PeakMemory > p.limit {
			u.OOMKills, u.ReachedLimit = 1, true
		}
	}
	return u, nil
}
