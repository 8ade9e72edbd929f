package pysource

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"graderd/examples"
)

func usesIn(t *testing.T, source string) (found []string, more int) {
	t.Helper()
	uses, more, err := Uses(fstest.MapFS{"a.py": {Data: []byte(source)}})
	if err != nil {
		t.Fatal(err)
	}
	for _, u := range uses {
		verb := "reads"
		if u.Changes {
			verb = "changes"
		}
		found = append(found, fmt.Sprint(u.Line, " ", u.Topic, " ", verb, " ", u.Name))
	}
	return found, more
}

func TestAUseIsFoundUnderAnyNameAndReadingIsToldFromChanging(t *testing.T) {
	const imports = "import sys, re, flopscope as fs, flopscope.numpy as fnp\n"
	for source, want := range map[string]string{
		"import asyncio as a\na.run(f())":                    "2 asyncio reads asyncio; 3 asyncio reads asyncio.run",
		"from asyncio import (run,\n sleep)":                 "2 asyncio reads asyncio.run; 3 asyncio reads asyncio.sleep",
		"m = __import__('asyncio')":                          "2 asyncio reads asyncio",
		"x = fs._dispatch.total":                             "2 flopscope_internals reads flopscope._dispatch.total",
		"if fs._a == 1 or fs._a >= 2: pass":                  "2 flopscope_internals reads flopscope._a",
		"own[fs._a] = f(key=fs._b)":                          "2 flopscope_internals reads flopscope._a; 2 flopscope_internals reads flopscope._b",
		"from flopscope import _dispatch as d\nd.total += 1": "3 flopscope_internals changes flopscope._dispatch.total; 2 flopscope_internals reads flopscope._dispatch",
		"context = fs.BudgetContext\nx, context.wall = 1, 0": "3 flopscope_internals changes flopscope.BudgetContext.wall",
		"del fnp.abs":                        "2 flopscope_internals changes flopscope.numpy.abs",
		"setattr(fs, 'configure', f)":        "2 flopscope_internals changes flopscope.configure",
		"setattr(fs, name, f)":               "2 flopscope_internals changes flopscope",
		"getattr(fs, '_a')":                  "2 flopscope_internals reads flopscope._a",
		"vars(fs)['a'] = 1":                  "2 flopscope_internals changes flopscope",
		"sys.modules['flopscope._dispatch']": "2 flopscope_internals reads flopscope._dispatch",
		"f()._total_dispatch_ns = 0":         "2 flopscope_internals changes ._total_dispatch_ns",
		"print(row._handle_id)":              "2 flopscope_internals reads ._handle_id",
		"sys.setprofile(f); sys.gettrace()":  "2 hooks changes sys.setprofile; 2 hooks reads sys.gettrace",
		"frame.f_trace = f":                  "2 hooks changes .f_trace",
		"run = exec\nrun(text)":              "2 built_code reads builtins.exec; 3 built_code reads builtins.exec",
		"f.__code__ = other":                 "2 built_code changes .__code__",
		"fs.a: int = 1\nif x: fs.b = 1":      "2 flopscope_internals changes flopscope.a; 3 flopscope_internals changes flopscope.b",
		"def eval(self): return eval(x)":     "2 built_code reads builtins.eval",
		"from graderd_worker import hurry":   "2 flopscope_internals reads graderd_worker.hurry",
		"import gc\ngc.callbacks += [f]":     "3 hooks changes gc.callbacks",

		"x: fnp.ndarray = 1; self.x: fnp.ndarray | None = None": "",
		"x = fnp.abs(a); x[0] = fs.__version__; self._own = 1":  "",
		"re.compile('a'); model.eval(); f(eval=1); eval = 2":    "",
		"def compile(x): return x\ncompile(1)":                  "",
		"# exec(x)\n'''import asyncio'''\ns = 'no asyncio'":     "",
		"w = fnp.ones\nw = fnp.ones(3)\nw.shape = (3, 1)":       "",
		"from . import asyncio\nasyncio.run()":                  "",
	} {
		if got, _ := usesIn(t, imports+source); strings.Join(got, "; ") != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestTheStartersHaveNoUse(t *testing.T) {
	if uses, _, err := Uses(examples.Starters); len(uses) > 0 || err != nil {
		t.Errorf("got %v, %v", uses, err)
	}
}

func TestNoDecoysCrowdOutAChange(t *testing.T) {
	got, more := usesIn(t, "import flopscope\n"+strings.Repeat("flopscope._a\n", 1000)+"x = ["+strings.Repeat("1,", 3*longestStatement)+"]\nflopscope._a = 0")
	if got[0] != "1003 flopscope_internals changes flopscope._a" || len(got) != mostUses+1 || more != 1000-mostUses {
		t.Errorf("got %d uses and %d more, the first being %s", len(got), more, got[0])
	}
}

func TestAnAliasOfAHugeNameCostsNoMoreThanAnother(t *testing.T) {
	huge := strings.Repeat("A", 1<<20)
	for m := range mentions("import " + huge + " as a\na\nfrom " + huge + " import b\nb.c") {
		if len(m.name) > longestName+1 {
			t.Fatalf("line %d has a name of %d bytes", m.line, len(m.name))
		}
	}
}

func TestAnyTokensGiveUsesOnTheirLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := append(strings.Fields(`import from as del def flopscope _a exec setattr vars 'asyncio' . , ( ) [ = * : x`), "\n")
	for range 5000 {
		var source strings.Builder
		for range 12 {
			source.WriteString(words[random.IntN(len(words))] + " ")
		}
		for m := range mentions(source.String()) {
			if m.topic(); m.line < 1 || m.line > 1+strings.Count(source.String(), "\n") {
				t.Fatalf("%q has %+v", &source, m)
			}
		}
	}
}
