package guards

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/scoring"
	"graderd/metering"
)

func TestAnEntryIsToldOfARefusalThatItCaught(t *testing.T) {
	cases := []struct{ call, fallback, want string }{
		{"fnp.ones((2, 2, 2)).sum(axis=(0, 1))", "pass", `^Your code caught .* raised TypeError at estimator.py line 14: .*one axis at a time`},
		{"a.shape = (2, 2)", "a.reshape(2, 2)", `AttributeError at estimator.py line 17: .*x.reshape`},
		{"a.mT", "a + 1", `AttributeError at estimator.py line 20: .*works in-process`},
		{"fnp.array(range(3))", "fnp.arange(3)", `at estimator.py line 23: .*Use fnp.arange`},
		{"{}['own']", "a + 1", `^$`},
		{"a + 1", "pass", `^$`},
	}
	predict := []byte("a = fnp.ones(4)")
	for i, c := range cases {
		predict = fmt.Appendf(predict, "\nif mlp.seed == %d:\n  try: %s\n  except Exception: %s", i, c.call, c.fallback)
	}
	r := newRig(t)
	for _, version := range metering.Versions() {
		outcome := r.run(t, entry{mlps: len(cases), predict: string(predict), rules: func(r *contest.Rulebook) { r.Flopscope = version }})
		for i, result := range want(t, outcome.Run, slices.Repeat([]contest.Reason{contest.OK}, len(cases))...) {
			if note := scoring.CaughtNote(result.Measurement); !regexp.MustCompile(cases[i].want).MatchString(note) {
				t.Errorf("%s in %s: got %q, want %s", cases[i].call, version, note, cases[i].want)
			}
		}
	}
}
