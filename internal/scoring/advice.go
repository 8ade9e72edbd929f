package scoring

import (
	"regexp"

	"graderd/internal/contest"
)

// A hint goes with the exceptions whose "Type: message" matches said, and whose traceback matches where.
type hint struct {
	said, where *regexp.Regexp
	text        string
}

func when(said, where, text string) hint {
	return hint{regexp.MustCompile(said), regexp.MustCompile(where), text}
}

const pureRule = "This round's pure_python rule allows no "

// purePythonHints name the rule behind what the kernel refused.
var purePythonHints = []hint{
	when(`can't start new thread`, ``, pureRule+"threads: do the work in the calling thread."),
	when(`^BlockingIOError: \[Errno 11\]`, ``, pureRule+"further processes: do the work in the estimator's own."),
	when(`^(OSError|PermissionError|FileNotFoundError)`, `multiprocessing/`, pureRule+"further processes: do the work in the estimator's own."),
	when(`_ctypes`, ``, pureRule+"ctypes: use flopscope's operations."),
	when(`failed to map segment`, ``, pureRule+"native libraries: ship Python only."),
	when(`^PermissionError: \[Errno 1\]`, `mmap|memfd_create`, pureRule+"executable memory: use flopscope's operations."),
}

const (
	available = "Only Python 3.11's standard library, flopscope, whestbench's three types and the files of your submission can be imported."
	remote    = "The grader runs flopscope-client, which lacks some of what in-process flopscope has; test with `graderd grade`."
)

var hints = []hint{
	when(`No module named 'numpy`, ``, "Use flopscope.numpy, and remove the import even if it is unused. "+available),
	when(`^(ImportError|ModuleNotFoundError|AttributeError): .*'whestbench`, ``, "Of whestbench, only BaseEstimator, SetupContext and MLP are here."),
	when(`^(ImportError|ModuleNotFoundError|AttributeError): .*(flopscope|Remote(Array|Scalar|Generator))`, ``, remote),
	when(`^Remote(Callback|Serialization)Error|^UnsupportedFunctionError|^TypeError: .*(RemoteArray|immutable)`, ``, remote),
	when(`^ModuleNotFoundError`, ``, available),
	when(`^FileNotFoundError`, ``, "Package the whole folder, check that .whestignore and .gitignore leave the file in, and open it under context.submission_dir."),
	when(`Read-only file system|No space left on device`, ``, "Only context.scratch_dir is writable, and it holds at most 1 GiB, half the memory limit, and 10,000 files."),
	when(`^BlockingIOError: \[Errno 11\]|can't start new thread`, ``, "An estimator may have 128 threads and processes in all."),
	when(`^(URLError|gaierror|ConnectionError)|^PermissionError`, `socket|urllib`, "An estimator has no network: ship what it needs as files."),
	when(`^TypeError: .*(predict|setup)\(\) (takes|missing)|abstract method`, ``, "The grader calls setup(self, context) and predict(self, mlp, budget)."),
}

func advice(rules contest.Rulebook, e contest.Exception) string {
	lists := [][]hint{hints}
	if rules.PurePython {
		lists = [][]hint{purePythonHints, hints}
	}
	for _, list := range lists {
		for _, h := range list {
			if h.said.MatchString(e.Type+": "+e.Message) && h.where.MatchString(e.Traceback) {
				return h.text
			}
		}
	}
	return "See the traceback."
}
