// Package sandbox runs untrusted programs in containerd containers and reads what they used.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	containerd "github.com/containerd/containerd/v2/client"
	"github.com/containerd/errdefs"
	"google.golang.org/grpc"
	grpcbackoff "google.golang.org/grpc/backoff"

	"graderd/internal/contest"
)

const (
	namespace  = "graderd"
	ownerLabel = "graderd.owner"
	// callTimeout bounds one exchange with containerd, on a machine that may be very busy.
	callTimeout = time.Minute
)

// Config says where containers run and who answers for them.
type Config struct {
	Address string // containerd's socket
	Owner   string // unique to this process; labels its containers and prefixes their cgroups
	Dir     string // a private folder for FIFOs and runc's state
	Cgroup  string // the parent cgroup of all containers, as a path from the root
	Memory  int64  // the parent cgroup's limit, in bytes; 0 keeps the one that it has
}

// A Runtime starts containers.
type Runtime struct {
	config   Config
	client   *containerd.Client
	removals sync.WaitGroup
}

// Connect waits for containerd to answer, and sets up the parent cgroup.
func Connect(ctx context.Context, config Config) (*Runtime, error) {
	var err error
	if config.Memory == 0 {
		config.Memory, err = parentLimit(config.Cgroup)
	} else {
		err = LimitParent(config.Cgroup, config.Memory)
	}
	if err != nil {
		return nil, fmt.Errorf("set up the cgroup %q: %w", config.Cgroup, err)
	}
	// gRPC's own first pause is a second, which is most of a short grading.
	eager := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           grpcbackoff.Config{BaseDelay: 10 * time.Millisecond, Multiplier: 1.3, MaxDelay: time.Second},
		MinConnectTimeout: 10 * time.Second,
	})
	client, err := containerd.New(config.Address, containerd.WithDefaultNamespace(namespace),
		containerd.WithDefaultRuntime(runcRuntime), containerd.WithExtraDialOpts([]grpc.DialOption{eager}))
	if err != nil {
		return nil, fmt.Errorf("connect to containerd at %s: %w", config.Address, err)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout/2)
	defer cancel()
	if _, err := client.IsServing(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("containerd at %s does not answer: %w", config.Address, err), client.Close())
	}
	return &Runtime{config: config, client: client}, nil
}

// Memory is how many bytes all containers together may use now. Another process may change that.
func (r *Runtime) Memory() int64 {
	limit, err := parentLimit(r.config.Cgroup)
	if err != nil {
		return r.config.Memory // the cgroup was removed by hand
	}
	return limit
}

// Version is containerd's version.
func (r *Runtime) Version(ctx context.Context) (string, error) {
	version, err := r.client.Version(ctx)
	return version.Version, err
}

// Reap removes all that is left of an owner's containers.
// It goes by cgroup too, since the owner may have used a containerd that is gone.
func (r *Runtime) Reap(ctx context.Context, owner string) (err error) {
	defer contest.Doing(&err, "remove the containers of %s", owner)
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	containers, err := r.client.Containers(ctx, fmt.Sprintf("labels.%q==%q", ownerLabel, owner))
	for _, container := range containers {
		err = errors.Join(err, r.delete(ctx, container.ID()))
	}
	for _, parent := range []string{"*", literal(r.config.Cgroup)} { // the owner's parent may have had another name
		err = errors.Join(err, removeCgroups(ctx, filepath.Join(parent, owner+"-*")))
	}
	return err
}

// Close waits for removals under way, and reaps whatever else this Runtime started.
func (r *Runtime) Close() error {
	r.removals.Wait()
	return errors.Join(r.Reap(context.Background(), r.config.Owner), r.client.Close())
}

// remove deletes a container in the background, and outlasts a restart of containerd.
// What it cannot delete is left to Close.
func (r *Runtime) remove(id string, then func()) {
	r.removals.Go(func() {
		defer then()
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout/2)
		defer cancel()
		_, _ = backoff.Retry(ctx, func() (any, error) { return nil, r.delete(ctx, id) })
		_ = removeCgroups(ctx, filepath.Join(literal(r.config.Cgroup), id))
	})
}

func (r *Runtime) delete(ctx context.Context, id string) error {
	container, err := r.client.LoadContainer(ctx, id)
	if err != nil {
		return unlessGone(err)
	}
	task, err := container.Task(ctx, nil)
	if err == nil {
		if _, err = task.Delete(ctx); errdefs.IsFailedPrecondition(err) {
			_, err = task.Delete(ctx, containerd.WithProcessKill)
		}
	}
	if unlessGone(err) != nil {
		return err
	}
	return unlessGone(container.Delete(ctx))
}

func unlessGone(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}
