package metering

import (
	"context"
	"io"

	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/sandbox"
)

// Tests that need a host are outside the package, since host imports it.

type Report = report

func ReadReport(r io.Reader) (Report, error) { return readReport(r, 2<<20) }

func (e *Environment) MeterScript(flopscope string, cores []int, args ...string) sandbox.Spec {
	return e.python("meter", contest.Software{Python: cpython.Official().Name, Flopscope: flopscope}, cores, append([]string{"-c"}, args...)...)
}

func (e *Environment) Run(ctx context.Context, spec sandbox.Spec, out io.Writer) error {
	return e.run(ctx, spec, out)
}
