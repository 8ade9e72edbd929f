package metering

// A version of flopscope that is not built in is an archive of two folders, which join a process's copy of the image.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/sandbox"
)

// BuiltIn describes the Versions.
func BuiltIn() (all []contest.Runtime) {
	for _, version := range Versions() {
		all = append(all, contest.Runtime{Version: version, BuiltIn: true, PriceOnce: PricesOnce(version), Wheels: strings.Split(strings.TrimSpace(lock("flopscope-"+version)), "\n")})
	}
	return all
}

// PricesOnce reports whether one of the Versions passes ProveRepeats. A test checks that.
func PricesOnce(version string) bool { return version == "0.12.3" }

// ProveRepeats runs seeded random programs with and without remembered prices. It returns what differed, which is nothing if they may be used.
func (e *Environment) ProveRepeats(ctx context.Context, with contest.Software, cores []int, programs int) (difference string, err error) {
	defer contest.Doing(&err, "try remembered prices with flopscope %s", with.Flopscope)
	spec := e.python("meter", with, cores, "-m", "graderd_worker.differential", fmt.Sprint(programs))
	spec.Memory = 1 << 30
	var out strings.Builder
	err = e.run(ctx, spec, &out)
	return strings.TrimSpace(out.String()), err
}

// Fetch pins the wheels of a version of flopscope, and makes the archive that Provide takes. It runs none of their code.
func (e *Environment) Fetch(ctx context.Context, version string) (r contest.Runtime, archive []byte, err error) {
	r = contest.Runtime{Version: version, AddedAt: time.Now().UTC()}
	for _, name := range []string{"flopscope", "flopscope-server", "flopscope-client"} {
		pinned, err := sandbox.Pin(ctx, name+"=="+version)
		if err != nil && ctx.Err() == nil {
			return r, nil, contest.Refuse("could not fetch %s %s; check the version, and that pip reaches its index: %w", name, version, err)
		}
		r.Wheels = append(r.Wheels, pinned)
	}
	archive, err = e.image.PackWheels(ctx, sides(version, strings.Join(r.Wheels, "\n")+"\n"))
	r.SHA256 = fmt.Sprintf("%x", sha256.Sum256(archive))
	return r, archive, err
}

// Provide lets workers use a version of flopscope. It asks for the archive only if they cannot yet.
func (e *Environment) Provide(version string, archive func() ([]byte, error)) error {
	return e.provide("meter-"+version, archive)
}

func (e *Environment) provide(folder string, archive func() ([]byte, error)) error {
	e.adding.Lock()
	defer e.adding.Unlock()
	if _, err := os.Stat(e.image.Wheels(folder)); err == nil {
		return nil
	}
	data, err := archive()
	if err != nil {
		return err
	}
	return e.image.AddWheels(data)
}

// Moved lists the private names that workers rely on, and that a version of flopscope lacks.
func (e *Environment) Moved(ctx context.Context, with contest.Software, cores []int) (_ []string, err error) {
	defer contest.Doing(&err, "look into flopscope %s", with.Flopscope)
	var out strings.Builder
	for _, side := range []string{"meter", "estimator"} {
		spec := e.python(side, with, cores, "-m", "graderd_worker.private", side)
		spec.Memory = 1 << 30
		if err := e.run(ctx, spec, &out); err != nil {
			return nil, err
		}
	}
	return strings.FieldsFunc(out.String(), func(r rune) bool { return r == '\n' }), nil
}

// RunStock runs a script of our own on a version's stock client, against its stock server over ZeroMQ, and copies its stdout to out.
// It fetches pyzmq, which workers do without.
func (e *Environment) RunStock(ctx context.Context, with contest.Software, cores []int, folder, script string, out io.Writer) (err error) {
	defer contest.Doing(&err, "run flopscope %s's own server", with.Flopscope)
	err = e.provide("stock", func() ([]byte, error) { return e.image.PackWheels(ctx, map[string]string{"stock": lock("stock")}) })
	if err != nil {
		return err
	}
	// The folders that workers have for their link and weights are free here.
	spec := e.python("meter", with, cores, "-m", "graderd_worker.stock", linkDir, weightsDir, path.Join(submissionDir, script))
	spec.Memory, spec.Scratch, spec.Tasks, spec.NativeCode = 2<<30, 1<<20, maxTasks, true
	spec.Mounts = append(spec.Mounts,
		sandbox.Mount{Source: e.image.Wheels("stock"), Target: linkDir, Executable: true},
		sandbox.Mount{Source: e.image.Wheels("estimator-" + with.Flopscope), Target: weightsDir},
		sandbox.Mount{Source: folder, Target: submissionDir})
	return e.run(ctx, spec, out)
}
