// Package invented makes up the source of entries, for the tests of similarity.
package invented

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"graderd/internal/submission"
	"graderd/internal/testbed"
)

// FunctionLines is the length of an invented function, with its blank line.
const FunctionLines = 20

// A Program is a list of Python functions, for comparing as source. It does not run.
type Program []string

// New writes array code from a small vocabulary, so that unrelated programs share idioms as real ones do.
func New(random *rand.Rand, functions int) (p Program) {
	for range functions {
		var text strings.Builder
		fmt.Fprintf(&text, "def step_%d(v0, v1, v2):\n", random.Uint32())
		known := 3
		for range FunctionLines - 3 {
			value := expression(random, known, 2)
			known = min(known+1, 9)
			fmt.Fprintf(&text, "    v%d = %s\n", random.IntN(known), value)
		}
		fmt.Fprintf(&text, "    return v%d\n\n", random.IntN(known))
		p = append(p, text.String())
	}
	return p
}

var libraryCalls = strings.Fields("sqrt exp maximum outer sum mean diagonal tanh where einsum stack abs")

func expression(random *rand.Rand, known, depth int) string {
	inner := func() string { return expression(random, known, depth-1) }
	switch kind := random.IntN(8); {
	case depth == 0 && kind == 0:
		return fmt.Sprintf("%.2f", random.Float64())
	case depth == 0:
		return fmt.Sprint("v", random.IntN(known))
	case kind < 2:
		return "fnp." + libraryCalls[random.IntN(len(libraryCalls))] + "(" + inner() + ", " + inner() + ")"
	case kind == 2:
		return "(" + inner() + ").T"
	default:
		return inner() + " " + string("+-*/@"[kind-3]) + " " + inner()
	}
}

func (p Program) String() string { return "import flopscope.numpy as fnp\n\n" + strings.Join(p, "") }

// Revised has one function written anew.
func (p Program) Revised(random *rand.Rand) Program {
	p = slices.Clone(p)
	p[random.IntN(len(p))] = New(random, 1)[0]
	return p
}

var variable = regexp.MustCompile(`\bv(\d)`)

// Disguised has other names, order, comments and line ends, and scales each result.
func (p Program) Disguised() string {
	p = slices.Clone(p)
	slices.Reverse(p)
	return strings.NewReplacer(
		"fnp", "arrays", "step_", "phase", "):\n", "):\n    \"\"\"Our own idea.\"\"\"\n", "    return ", "    # done\n    return 1.0001 * ", "\n", "\r\n",
	).Replace(variable.ReplaceAllString(p.String(), "tensor_${1}x"))
}

// Packed is the archive of an entry with the text as its one file.
func Packed(t testing.TB, source string) []byte {
	t.Helper()
	dir, err := os.MkdirTemp("", "entry-") // a benchmark packs too many to keep until its end
	testbed.Must(t, err)
	defer os.RemoveAll(dir)
	testbed.Must(t, os.WriteFile(filepath.Join(dir, "estimator.py"), []byte(source), 0o644))
	var archive bytes.Buffer
	testbed.Must(t, submission.Pack(dir, &archive))
	return archive.Bytes()
}
