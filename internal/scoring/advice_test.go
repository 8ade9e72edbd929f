package scoring

import (
	"strings"
	"testing"

	"graderd/internal/contest"
)

func TestAdviceFitsTheException(t *testing.T) {
	for _, c := range []struct{ said, traceback, pure, otherwise string }{
		{"RuntimeError: can't start new thread", "", "no threads", "128 threads"},
		{"BlockingIOError: [Errno 11] Resource temporarily unavailable", "", "no further processes", "128 threads"},
		{"FileNotFoundError: [Errno 2] No such file or directory", "multiprocessing/synchronize.py", "no further processes", "Package the whole folder"},
		{"ImportError: _ctypes.so: file too short", "", "no ctypes", "See the traceback"},
		{"ImportError: a.so: failed to map segment from shared object", "", "no native libraries", "See the traceback"},
		{"PermissionError: [Errno 1] Operation not permitted", "mmap.mmap(-1, 1)", "no executable memory", "See the traceback"},
		{"PermissionError: [Errno 1] Operation not permitted", "socket.py", "no network", "no network"},
		{"ModuleNotFoundError: No module named 'numpy'", "", "Use flopscope.numpy", "Use flopscope.numpy"},
		{"ModuleNotFoundError: No module named 'torch'", "", "standard library", "standard library"},
		{"ImportError: cannot import name 'sample_mlp' from 'whestbench'", "", "only BaseEstimator", "only BaseEstimator"},
		{"FileNotFoundError: [Errno 2] No such file or directory: '/proc/meminfo'", "", "nothing of the host", "nothing of the host"},
		{"TypeError: 'list' object cannot be interpreted as an integer", "", "See the traceback", "See the traceback"},
		{"OSError: [Errno 28] No space left on device", "", "scratch_dir", "scratch_dir"},
		{"TypeError: Estimator.predict() takes 2 positional arguments but 3 were given", "", "predict(self, mlp, budget)", "predict(self, mlp, budget)"},
		{"AttributeError: property 'shape' of 'RemoteArray' object has no setter", "", "x = x.reshape(...)", "x = x.reshape(...)"},
		{"KeyError: 1", "", "See the traceback", "See the traceback"},
	} {
		e := contest.Exception{Traceback: c.traceback}
		e.Type, e.Message, _ = strings.Cut(c.said, ": ")
		if pure, otherwise := advice(gated, e), advice(priced, e); !strings.Contains(pure, c.pure) || !strings.Contains(otherwise, c.otherwise) {
			t.Errorf("%s: got %q and %q", c.said, pure, otherwise)
		}
	}
}

func TestAnExceptionsMessageIsOneShortLineThatNamesTheParticipantsOwnFrame(t *testing.T) {
	got := exceptionMessage("predict()", gated, contest.Exception{
		Type: "ValueError", Message: strings.Repeat("x", 900) + "\nsecond line",
		Traceback: "  File \"estimator.py\", line 3, in predict\n  File \"lib/a.py\", line 9, in f\n  File \"/usr/lib/b.py\", line 1, in g\n",
	})
	if !strings.HasPrefix(got, "predict() raised ValueError at lib/a.py line 9: xxx") || len(got) > 400 || strings.Contains(got, "\n") {
		t.Errorf("got %q", got)
	}
}
