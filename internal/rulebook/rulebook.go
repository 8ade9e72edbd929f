// Package rulebook reads rulebooks and compares them.
package rulebook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"graderd/configs"
	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/internal/input"
)

// requiredKeys never grows, so that older rulebooks stay valid. A later key's zero value is its default, and means what
// graderd did without the key. Its JSON tag has omitzero, so that stored rounds stay equal to their rulebooks.
var requiredKeys = []string{
	"array_memory_limit_mb", "depth", "flop_budget", "flopscope", "lambda_flops_per_second", "memory_limit_mb", "name",
	"pure_python", "residual_wall_time_limit_s", "setup_timeout_s", "shard_size", "wall_time_limit_s", "width",
}

// BuiltIn lists the names of the rulebooks that need no file.
func BuiltIn() []string {
	entries, _ := configs.Rulebooks.ReadDir("rulebooks") // embedded
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".toml"))
	}
	return names
}

// Named returns the built-in rulebook of that name, if there is one.
func Named(name string) (contest.Rulebook, bool) {
	data, err := configs.Rulebooks.ReadFile("rulebooks/" + name + ".toml")
	if err != nil {
		return contest.Rulebook{}, false
	}
	rules, err := parse(data)
	return rules, err == nil
}

// Load reads a built-in rulebook by name, or else a file. It must name one of the flopscope versions.
func Load(nameOrPath string, versions []string) (contest.Rulebook, error) {
	if rules, ok := Named(nameOrPath); ok {
		return rules, nil
	}
	data, err := input.ReadFile(nameOrPath, input.MaxTOMLBytes)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("no such file, and the built-in rulebooks are %s", strings.Join(BuiltIn(), ", "))
	}
	var rules contest.Rulebook
	if err == nil {
		rules, err = Parse(data, versions)
	}
	if err != nil {
		return rules, contest.Refuse("rulebook %s: %w", nameOrPath, err)
	}
	return rules, nil
}

// Parse reads a rulebook's text. It must name one of the flopscope versions.
func Parse(data []byte, versions []string) (contest.Rulebook, error) {
	rules, err := parse(data)
	if err != nil {
		return rules, contest.Refuse("%w", err)
	}
	if !slices.Contains(versions, rules.Flopscope) {
		err = contest.Refuse("flopscope is %q, but this grader has %s; an admin adds another with `graderd runtime add`", rules.Flopscope, strings.Join(versions, ", "))
	}
	return rules, err
}

// ForShape is the built-in rulebook for MLPs of a shape, or nil.
func ForShape(width, depth int) *contest.Rulebook {
	for _, name := range BuiltIn() {
		if rules, _ := Named(name); CheckShape(rules, width, depth) == nil {
			return &rules
		}
	}
	return nil
}

func parse(data []byte) (r contest.Rulebook, err error) {
	settings := input.SettingsOf(&r)
	set, err := settings.ReadTOML(data)
	if err != nil {
		return r, err
	}
	if missing := slices.DeleteFunc(slices.Clone(requiredKeys), func(key string) bool { return slices.Contains(set, key) }); len(missing) > 0 {
		return r, fmt.Errorf("a required key is missing; add %s", strings.Join(missing, ", "))
	}
	if r.Name == "" || strings.ContainsFunc(r.Name, unicode.IsControl) {
		return r, errors.New("name must be plain text, and not empty")
	}
	python, known := cpython.Named(r.Python)
	if !known {
		return r, fmt.Errorf("python is %q, but this grader has %s", r.Python, strings.Join(cpython.Names(), ", "))
	}
	if r.Python = python.Name; r.Python == cpython.Unnamed {
		r.Python = ""
	}
	const day = 86400
	for _, bound := range []struct {
		key              string
		value, low, high float64
	}{
		{"width", float64(r.Width), 1, 16384},
		{"depth", float64(r.Depth), 1, 1024},
		{"flop_budget", float64(r.FLOPBudget), 1, 1 << 53},
		{"lambda_flops_per_second", r.Lambda, 0, 1e18},
		{"wall_time_limit_s", r.WallLimit, 0.001, day},
		{"residual_wall_time_limit_s", float64(r.ResidualLimit), 0.001, math.Inf(1)},
		{"setup_timeout_s", r.SetupTimeout, 0.001, day},
		// Below these, Python itself does not start.
		{"memory_limit_mb", float64(r.MemoryLimitMB), 64, 1 << 24},
		{"array_memory_limit_mb", float64(r.ArrayMemoryLimitMB), 128, 1 << 24},
		{"shard_size", float64(r.ShardSize), 1, 1000},
		{"reference_speed", r.ReferenceSpeed, 0, 1e4},
		{"reference_varied", r.ReferenceVaried, 0, 10},
		{"reference_gflops", r.ReferenceGFLOPS, 0, 1e6},
	} {
		if !(bound.value >= bound.low && bound.value <= bound.high) { // NaN too
			return r, fmt.Errorf("%s is %.16g; it must be from %.16g to %.16g", bound.key, bound.value, bound.low, bound.high)
		}
	}
	return r, nil
}

// CheckShape refuses a dataset that is not of the rulebook's shape.
func CheckShape(rules contest.Rulebook, width, depth int) error {
	if width != rules.Width || depth != rules.Depth {
		return contest.Refuse("the dataset is %dx%d but %s needs %dx%d; use that round's dataset",
			width, depth, rules.Name, rules.Width, rules.Depth)
	}
	return nil
}

// Write writes a rulebook as a file that Load reads.
func Write(w io.Writer, rules contest.Rulebook) error {
	return toml.NewEncoder(w).Encode(Explicit(rules))
}

// Explicit is a rulebook as people are shown it, with its Python named.
func Explicit(rules contest.Rulebook) contest.Rulebook {
	rules.Python = cmp.Or(rules.Python, cpython.Unnamed)
	return rules
}

// A Setting is one line of a rulebook.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Settings lists a rulebook's keys, with their values as TOML has them.
func Settings(rules contest.Rulebook) []Setting {
	fields := input.SettingsOf(new(Explicit(rules)))
	var settings []Setting
	for _, key := range fields.Keys() {
		value := fmt.Sprintf("%#v", fields[key])
		if value == "+Inf" {
			value = "inf"
		}
		settings = append(settings, Setting{key, value})
	}
	return settings
}

// A Difference is a key that two rulebooks set differently.
type Difference struct {
	Key string `json:"key"`
	Old string `json:"old"`
	New string `json:"new"`
}

// Compare lists the differences between two rulebooks.
func Compare(before, after contest.Rulebook) []Difference {
	differences := []Difference{}
	changed := Settings(after)
	for i, old := range Settings(before) {
		if old != changed[i] {
			differences = append(differences, Difference{old.Key, old.Value, changed[i].Value})
		}
	}
	return differences
}
