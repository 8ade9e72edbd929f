package rulebook_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
	"graderd/internal/testbed"
)

var versions = []string{"0.10.0", "0.12.3", "0.7.0"}

func builtIn(t *testing.T, name string) contest.Rulebook {
	t.Helper()
	rules, err := rulebook.Load(name, versions)
	testbed.Must(t, err)
	return rules
}

// written is a rulebook's file, with one key's line replaced.
func written(rules contest.Rulebook, key, line string) (text string) {
	for _, s := range rulebook.Settings(rules) {
		if s.Key == key {
			text += line + "\n"
		} else {
			text += s.Key + " = " + s.Value + "\n"
		}
	}
	return text
}

func loadText(t *testing.T, text string) (contest.Rulebook, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.toml")
	testbed.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return rulebook.Load(path, versions)
}

func wantRefusal(t *testing.T, err error, phrase string) {
	t.Helper()
	if !contest.IsRefusal(err) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want a refusal that says %q", err, phrase)
	}
}

func TestBuiltInRulebooksAreTheContests(t *testing.T) {
	none := contest.Limit(math.Inf(1))
	want := []contest.Rulebook{{
		Name: "v1-phase1", Width: 256, Depth: 32, FLOPBudget: 272e9, Lambda: 1e11, ResidualLimit: none, WallLimit: 60, SetupTimeout: 5,
		MemoryLimitMB: 65536, ArrayMemoryLimitMB: 16384, Flopscope: "0.10.0", ShardSize: 10, Python: "3.10.20",
	}, {
		Name: "v1-warmup", Width: 256, Depth: 8, FLOPBudget: 68e9, Lambda: 1e11, ResidualLimit: none, WallLimit: 60, SetupTimeout: 5,
		MemoryLimitMB: 65536, ArrayMemoryLimitMB: 16384, Flopscope: "0.7.0", ShardSize: 1, Python: "3.10.20",
	}, {
		Name: "v2-phase2", Width: 1024, Depth: 16, FLOPBudget: 1 << 41, ResidualLimit: 0.4, WallLimit: 120, SetupTimeout: 5,
		MemoryLimitMB: 8192, ArrayMemoryLimitMB: 16384, PurePython: true, Flopscope: "0.12.3", ShardSize: 10, Python: "3.10.21",
	}}
	var got []contest.Rulebook
	for _, name := range rulebook.BuiltIn() {
		got = append(got, builtIn(t, name))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestPrintedSettingsReadBack(t *testing.T) {
	for _, name := range rulebook.BuiltIn() {
		want := builtIn(t, name)
		want.Name = `règles "+Inf" \ 一`
		if got, err := loadText(t, written(want, "", "")); got != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestFileFromWindowsWithAnExponentIsRead(t *testing.T) {
	want := builtIn(t, "v1-phase1")
	text := "\ufeff" + strings.ReplaceAll(written(want, "flop_budget", "flop_budget = 2.72e11 # révisé"), "\n", "\r\n")
	if got, err := loadText(t, text); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryKeyButThePythonAndTheStandardHostIsRequired(t *testing.T) {
	rules := builtIn(t, "v2-phase2")
	for _, s := range rulebook.Settings(rules) {
		_, err := loadText(t, written(rules, s.Key, ""))
		if s.Key == "python" || strings.HasPrefix(s.Key, "reference_") {
			testbed.Must(t, err)
			continue
		}
		wantRefusal(t, err, "a required key is missing; add "+s.Key)
	}
}

func TestBadValueIsRefusedByItsKey(t *testing.T) {
	rules := builtIn(t, "v2-phase2")
	for line, phrase := range map[string]string{
		`name = ""`:                         "name must be plain text",
		`name = "a\u001b[2J"`:               "name must be plain text",
		"width = 0":                         "width is 0; it must be from 1 to 16384",
		"depth = 1.5":                       "depth must be a whole number",
		"flop_budget = -1":                  "flop_budget is -1",
		"lambda_flops_per_second = nan":     "lambda_flops_per_second is NaN",
		"wall_time_limit_s = inf":           "wall_time_limit_s is +Inf",
		"residual_wall_time_limit_s = 0":    "residual_wall_time_limit_s is 0",
		"memory_limit_mb = 8":               "from 64 to 16777216",
		"shard_size = 0":                    "shard_size is 0",
		`pure_python = "yes"`:               "pure_python must be true or false",
		`flopscope = "9.9"`:                 "this grader has 0.10.0, 0.12.3, 0.7.0",
		"setup_timeout_s = 5\nflop_cap = 1": `the nearest is "flop`,
	} {
		_, err := loadText(t, written(rules, strings.Fields(line)[0], line))
		wantRefusal(t, err, phrase)
	}
}

func TestUnknownNameListsTheBuiltInOnes(t *testing.T) {
	_, err := rulebook.Load("v1-phase2", versions)
	wantRefusal(t, err, "v1-phase1, v1-warmup, v2-phase2")
}

func TestDatasetMustHaveTheRulebooksShape(t *testing.T) {
	rules := builtIn(t, "v1-phase1")
	testbed.Must(t, rulebook.CheckShape(rules, 256, 32))
	wantRefusal(t, rulebook.CheckShape(rules, 256, 8), "the dataset is 256x8 but v1-phase1 needs 256x32")
	wantRefusal(t, rulebook.CheckShape(rules, 1024, 32), "1024x32")
}

func TestCompareListsOnlyWhatDiffers(t *testing.T) {
	before := builtIn(t, "v1-phase1")
	after := before
	after.Flopscope, after.ResidualLimit = "0.12.3", 0.4
	want := []rulebook.Difference{{Key: "flopscope", Old: `"0.10.0"`, New: `"0.12.3"`}, {Key: "residual_wall_time_limit_s", Old: "inf", New: "0.4"}}
	if got := rulebook.Compare(before, after); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestFirstRulebooksStayValidAndAreStoredAsTheyWere(t *testing.T) {
	const first = `{"name":"old","width":8,"depth":2,"flop_budget":100,"lambda_flops_per_second":0,"wall_time_limit_s":1,` +
		`"residual_wall_time_limit_s":1,"setup_timeout_s":1,"memory_limit_mb":64,"array_memory_limit_mb":128,"pure_python":true,"flopscope":"0.7.0","shard_size":1}`
	rules, err := rulebook.Load(testbed.File(t, "rules.toml", strings.NewReplacer("{", "", "}", "", ":", "=", ",", "\n").Replace(first)), versions)
	if stored, _ := json.Marshal(rules); err != nil || string(stored) != first {
		t.Errorf("got %s and %v", stored, err)
	}
}
