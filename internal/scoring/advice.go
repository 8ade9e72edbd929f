package scoring

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"graderd/internal/contest"
)

// A hint goes with the exceptions whose "Type: message" matches said, and whose traceback matches where.
type hint struct {
	said, where *regexp.Regexp
	text        string
	trait       contest.Trait // that it must have, if any
}

func newHint(said, where, text string) hint {
	return hint{regexp.MustCompile(said), regexp.MustCompile(where), text, ""}
}

func (h hint) given(trait contest.Trait) hint {
	h.trait = trait
	return h
}

const pureRule = "This round's pure_python rule allows no "

// purePythonHints name the rule behind what the kernel refused.
var purePythonHints = []hint{
	newHint(`can't start new thread`, ``, pureRule+"threads: do the work in the calling thread."),
	newHint(`^BlockingIOError: \[Errno 11\]`, ``, pureRule+"further processes: do the work in the estimator's own."),
	newHint(`^(OSError|PermissionError|FileNotFoundError)`, `multiprocessing/`, pureRule+"further processes: do the work in the estimator's own."),
	newHint(`_ctypes`, ``, pureRule+"ctypes: use flopscope's operations."),
	newHint(`failed to map segment`, ``, pureRule+"native libraries: ship Python only."),
	newHint(`^PermissionError: \[Errno 1\]`, `mmap|memfd_create`, pureRule+"executable memory: use flopscope's operations."),
}

const available = "Only Python's standard library, flopscope, whestbench's three types and the files of your submission can be imported."

var hints = []hint{
	newHint(`No module named 'numpy`, ``, "Use flopscope.numpy, and remove the import even if it is unused. "+available),
	newHint(`^(ImportError|ModuleNotFoundError|AttributeError): .*'whestbench`, ``, "Of whestbench, only BaseEstimator, SetupContext and MLP are here."),
	newHint(`No module named '(scipy|torch|jax|numba|sklearn|pandas|tqdm|matplotlib|mpmath|sympy)`, ``, available),
	newHint(`No module named 'flopscope`, ``, "flopscope has no such module."),
	newHint(`^ModuleNotFoundError`, ``,
		"Only this one file was sent. If it imports a file that lies beside it, send the folder that holds both. "+available).given(contest.LoneFile),
	newHint(`attempted relative import`, ``, "Import your other files by their plain names, as in `import helper`, and send the folder that holds them."),
	newHint(`^ModuleNotFoundError`, ``, available),
	newHint(`array too large: \d+ bytes`, ``, "No single array may have more than 4 GiB; work on it in pieces."),
	newHint(`^PackageNotFoundError`, ``, "No package is installed here under that name; read the module's __version__."),
	newHint(`^FileNotFoundError: .*'/(proc|sys|dev)/`, ``, "An estimator is told nothing of the host; the round's page has its limits."),
	newHint(`^FileNotFoundError: .*/scratch/`, ``, "context.scratch_dir is empty in each new worker; write the file before you read it."),
	newHint(`^FileNotFoundError`, ``, "Only this one file was sent. Send the folder that holds the other, and open it under context.submission_dir.").given(contest.LoneFile),
	newHint(`^FileNotFoundError`, ``, "Package the whole folder, check that .whestignore and .gitignore leave the file in, and open it under context.submission_dir."),
	newHint(`Read-only file system|No space left on device`, ``, "Only context.scratch_dir is writable, and it holds at most 1 GiB, half the memory limit, and 10,000 files."),
	newHint(`^BlockingIOError: \[Errno 11\]|can't start new thread`, ``, "An estimator may have 128 threads and processes in all."),
	newHint(`^(URLError|gaierror|ConnectionError)|^PermissionError`, `socket|urllib`, "An estimator has no network: ship what it needs as files."),
	newHint(`^TypeError: .*(predict|setup)\(\) (takes|missing)|abstract method`, ``, "The grader calls setup(self, context) and predict(self, mlp, budget)."),
}

func advice(rules contest.Rulebook, e contest.Exception) string {
	all := slices.Concat(clientHints, hints)
	if rules.PurePython {
		all = slices.Concat(purePythonHints, all)
	}
	return cmp.Or(firstHint(all, e), "See the traceback.")
}

// firstHint is empty if none matches.
func firstHint(hints []hint, e contest.Exception) string {
	for _, h := range hints {
		if h.said.MatchString(e.Type+": "+e.Message) && h.where.MatchString(e.Traceback) && strings.Contains(e.Traits, string(h.trait)) {
			return h.text
		}
	}
	return ""
}
