package metering

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/sandbox"
)

const (
	// A slot's first core picks its two users, so that no two running workers share one.
	firstUID = 1_900_000_000
	userName = "estimator"
	// maxTasks bounds an estimator's threads and processes where the rulebook allows any.
	maxTasks   = 128
	maxScratch = 1 << 30
	// Large temporaries otherwise spend a third of their time being mapped and unmapped.
	allocatorTuning = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4294967296:glibc.malloc.hugetlb=1"
)

func meterUID(cores []int) uint32 { return firstUID + 2*uint32(cores[0]) }

// python describes a container that runs Python with one side's libraries.
func (e *Environment) python(side string, with contest.Software, cores []int, args ...string) sandbox.Spec {
	python, _ := cpython.Named(with.Python) // a rulebook's is checked when it is read
	return sandbox.Spec{
		Image: e.image,
		Args:  append([]string{python.Program(), "-B", "-S", "-u"}, args...),
		Env: []string{
			"PYTHONPATH=" + strings.Join([]string{codeDir, flopscopeDir, librariesDir}, ":"),
			"PYTHONHASHSEED=0", "LANG=C.UTF-8", "PATH=" + python.Prefix() + "/bin:/usr/bin", "PYTHONTZPATH=/usr/share/zoneinfo", "HOME=" + sandbox.ScratchDir,
			fmt.Sprint("OPENBLAS_NUM_THREADS=", len(cores)), fmt.Sprint("GRADERD_PACE=", python.Pace, " ", python.VariedPace),
		},
		Dir:       codeDir, // Python puts it on its path
		UID:       meterUID(cores),
		Cores:     cores,
		Protected: true,
		Tasks:     int64(len(cores)), // BLAS's threads
		Mounts: []sandbox.Mount{
			{Source: e.code(), Target: codeDir},
			{Source: e.image.Wheels(side), Target: librariesDir, Executable: true},
			{Source: e.image.Wheels(side + "-" + with.Flopscope), Target: flopscopeDir},
		},
	}
}

func (w *Worker) meterSpec() sandbox.Spec {
	spec := w.env.python("meter", w.Rules.Software(), w.Cores, "-m", "graderd_worker.meter")
	spec.Env = append(spec.Env, "GLIBC_TUNABLES="+allocatorTuning)
	spec.Memory, spec.Protected = w.Rules.ArrayMemoryLimitMB<<20, !w.Scout
	spec.Mounts = append(spec.Mounts,
		sandbox.Mount{Source: w.linkDir, Target: linkDir, Writable: true},
		sandbox.Mount{Source: w.weightsDir, Target: weightsDir})
	spec.Stdin, spec.Stdout, spec.Stderr = w.pipe.meterStdin, w.pipe.meterStdout, w.meterLog
	return spec
}

func (w *Worker) estimatorSpec() sandbox.Spec {
	spec := w.env.python("estimator", w.Rules.Software(), w.Cores, "-m", "graderd_worker.harness")
	spec.UID++
	spec.Memory, spec.Protected = w.Rules.MemoryLimitMB<<20, !w.Scout
	spec.Env = append(spec.Env, "USER="+userName, "LOGNAME="+userName, "PWD="+submissionDir, fmt.Sprint("GRADERD_MEMORY=", spec.Memory))
	spec.Scratch = min(maxScratch, spec.Memory/2)
	if w.Rules.PurePython {
		spec.Tasks = 1
		for _, python := range cpython.Releases {
			spec.Hidden = append(spec.Hidden, w.env.image.Find(python.Library()+"/lib-dynload/_ctypes.*")...)
		}
	} else {
		spec.Tasks, spec.NativeCode = maxTasks, true
	}
	spec.Mounts = append(spec.Mounts,
		sandbox.Mount{Source: w.linkDir, Target: linkDir},
		sandbox.Mount{Source: w.Submission, Target: submissionDir, Executable: spec.NativeCode})
	spec.Stdout, spec.Stderr = w.output, w.output
	return spec
}

// RunNumpy runs a script of our own, with numpy, in a container on the cores, and copies its stdout to out.
func (e *Environment) RunNumpy(ctx context.Context, cores []int, script string, args []string, out io.Writer) (err error) {
	defer contest.Doing(&err, "run a script in the sandbox")
	spec := e.python("meter", contest.Software{Flopscope: Versions()[0]}, cores, append([]string{"-c", script}, args...)...)
	spec.Memory = 16 << 30
	return e.run(ctx, spec, out)
}

// run copies a container's stdout to out until it ends.
func (e *Environment) run(ctx context.Context, spec sandbox.Spec, out io.Writer) error {
	var log bytes.Buffer
	reader, writer := io.Pipe()
	spec.Stdout, spec.Stderr = writer, &log
	container, err := retryStart(ctx, func() (program, error) { return e.launch(ctx, spec) })
	if err != nil {
		return err
	}
	defer container.Remove()
	defer context.AfterFunc(ctx, container.Kill)()
	go func() {
		container.Drain()
		writer.Close()
	}()
	if _, err := io.Copy(out, reader); err != nil {
		container.Kill()
		_, _ = io.Copy(io.Discard, reader)
		return err
	}
	code, err := container.Wait()
	if err == nil && code != 0 {
		err = fmt.Errorf("the script ended with status %d: %s", code, contest.CleanText(log.String()))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
