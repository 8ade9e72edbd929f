package submission

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"graderd/internal/input"
)

var imports = regexp.MustCompile(`(?m)^[ \t]*(?:from|import)[ \t]+(\w+)`)

// IsSource reports whether a file of that name is taken for one estimator's code.
func IsSource(name string) bool { return strings.EqualFold(filepath.Ext(name), ".py") }

// LeftBehind lists the modules beside one .py file that it imports.
func LeftBehind(path string) (modules []string) {
	if !IsSource(path) {
		return nil
	}
	source, _ := input.ReadFile(path, maxFileBytes) // Pack says what is wrong with it
	for _, found := range imports.FindAllSubmatch(source, 1000) {
		module := filepath.Join(filepath.Dir(path), string(found[1]))
		for _, file := range []string{module + ".py", filepath.Join(module, "__init__.py")} {
			if _, err := os.Stat(file); err == nil && !slices.Contains(modules, string(found[1])) {
				modules = append(modules, string(found[1]))
			}
		}
	}
	return modules
}
