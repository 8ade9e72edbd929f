package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/containerd/containerd/api/types/runc/options"
	containerd "github.com/containerd/containerd/v2/client"
	"github.com/containerd/containerd/v2/pkg/cio"
)

const runcRuntime = "io.containerd.runc.v2"

// A Container is one running program. Call Remove when done with it.
type Container struct {
	runtime *Runtime
	id      string
	cgroup  cgroup
	limit   int64
	// With more threads than cores they wait for each other, so only the first one's wait is counted.
	ownThreads bool
	process    *os.Process
	streams    cio.IO

	stopWaiting context.CancelFunc
	exited      chan struct{}
	exit        containerd.ExitStatus
}

// Start creates a container and starts its program.
func (r *Runtime) Start(ctx context.Context, spec Spec) (*Container, error) {
	// An interrupted call could leave half a container that containerd does not list.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	id := r.config.Owner + "-" + rand.Text()[:10]
	c := &Container{
		runtime: r, id: id, cgroup: cgroup(filepath.Join("/", r.config.Cgroup, id)), limit: spec.Memory, ownThreads: spec.Tasks > int64(len(spec.Cores)),
		exited: make(chan struct{}), stopWaiting: func() {},
	}
	if err := c.start(ctx, spec); err != nil {
		c.Remove()
		return nil, fmt.Errorf("start a container: %w", err)
	}
	return c, nil
}

func (c *Container) start(ctx context.Context, spec Spec) error {
	if spec.UID == 0 {
		return errors.New("its user must not be root, which has capabilities")
	}
	config := c.runtime.config
	image, err := filepath.EvalSymlinks(string(spec.Image)) // runc refuses a root behind a link
	if err != nil {
		return err
	}
	spec.Image = Image(image)
	container, err := c.runtime.client.NewContainer(ctx, c.id,
		containerd.WithRuntime(runcRuntime, &options.Options{Root: filepath.Join(config.Dir, "runc")}),
		containerd.WithContainerLabels(map[string]string{ownerLabel: config.Owner}),
		containerd.WithSpec(spec.oci(string(c.cgroup))))
	if err != nil {
		return err
	}
	task, err := container.NewTask(ctx, cio.NewCreator(
		cio.WithStreams(spec.Stdin, spec.Stdout, spec.Stderr), cio.WithFIFODir(filepath.Join(config.Dir, "fifo"))))
	if err != nil {
		return err
	}
	c.streams = task.IO()
	if c.process, err = os.FindProcess(int(task.Pid())); err != nil {
		return err
	}
	waiting, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stopWaiting = stop
	status, err := task.Wait(waiting)
	if err != nil {
		return err
	}
	go func() {
		c.exit = <-status
		close(c.exited)
	}()
	return task.Start(ctx)
}

// Pid is the program's process id on the host.
func (c *Container) Pid() int { return c.process.Pid }

// Exited is closed when the program has ended, or containerd has lost track of it.
func (c *Container) Exited() <-chan struct{} { return c.exited }

// Wait blocks until Exited. The code is 128 + n after signal n.
// An error means that containerd failed, and says nothing about the program.
func (c *Container) Wait() (code int, err error) {
	<-c.exited
	status, _, err := c.exit.Result()
	if err != nil {
		return 0, fmt.Errorf("containerd lost a container: %w", err)
	}
	return int(status), nil
}

// Lost is Wait's error, or nil while the program runs.
func (c *Container) Lost() (err error) {
	select {
	case <-c.exited:
		_, err = c.Wait()
	default:
	}
	return err
}

// Drain blocks until the program has ended and its output has all been written to its Spec's writers.
// It gives up on a program that containerd has lost, which may run on for ever, and on a shim that has stalled.
func (c *Container) Drain() {
	if _, err := c.Wait(); err == nil {
		defer time.AfterFunc(callTimeout, c.streams.Cancel).Stop()
		c.streams.Wait()
	}
}

// Kill ends every process in the container, even while containerd is down:
// a PID namespace dies with its first process.
func (c *Container) Kill() {
	if c.process != nil {
		_ = c.process.Kill() // fails only when it has already ended
	}
}

// Protect makes the program Protected from now on. Processes that it has already started are not.
func (c *Container) Protect() {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", c.Pid()), fmt.Append(nil, protectedScore), 0) // it may have ended
}

// Remove kills the container now, and deletes it in the background.
func (c *Container) Remove() {
	c.Kill()
	c.runtime.remove(c.id, func() {
		c.stopWaiting()
		if c.streams != nil {
			c.streams.Cancel()
			_ = c.streams.Close()
		}
		if c.process != nil {
			_ = c.process.Release()
		}
	})
}
