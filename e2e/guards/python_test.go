package guards

import (
	"testing"

	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/internal/rulebook"
)

func under(python string) func(*contest.Rulebook) {
	return func(r *contest.Rulebook) { r.Python, r.PurePython = python, false }
}

func TestEachPythonIsTheOneNamedAndHasItsStandardLibrary(t *testing.T) {
	r := newRig(t)
	for _, python := range cpython.Releases {
		results := r.passes(t, entry{rules: under(python.Name), predict: `import importlib, platform, zoneinfo
for file in os.listdir(os.path.dirname(os.__file__) + "/lib-dynload"):
    importlib.import_module(file.split(".")[0])
print(platform.python_version(), zoneinfo.ZoneInfo("Europe/Zurich"))`})
		mustSay(t, results[0].Measurement.Output, python.Name)
	}
}

func TestAnEntryWrittenForTheOfficialPythonRunsUnderTheBuiltInRules(t *testing.T) {
	r := newRig(t)
	e := entry{top: "import random", predict: "random.sample({1, 2, 3}, 2)"}
	for _, name := range rulebook.BuiltIn() {
		rules, _ := rulebook.Named(name)
		e.rules = under(rules.Python)
		r.passes(t, e)
	}
	e.rules = under("")
	want(t, r.run(t, e).Run, contest.Raised)
}
