package metering

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"graderd/internal/contest"
	"graderd/sandbox"
)

//go:embed locks/*.txt python/*/*.py
var files embed.FS

// Where the containers see things.
const (
	codeDir       = "/opt/graderd"
	librariesDir  = "/opt/libraries"
	flopscopeDir  = "/opt/flopscope"
	linkDir       = "/link"
	weightsDir    = "/weights"
	submissionDir = "/submission"
)

// Versions lists the flopscope versions in the runtime image: one for each lock file.
func Versions() []string {
	locks, _ := fs.Glob(files, "locks/flopscope-*.txt") // the pattern is well-formed
	for i, lock := range locks {
		locks[i] = strings.TrimSuffix(strings.TrimPrefix(lock, "locks/flopscope-"), ".txt")
	}
	slices.Sort(locks)
	return locks
}

func lock(name string) string {
	text, _ := files.ReadFile("locks/" + name + ".txt") // embedded
	return string(text)
}

// sides sorts a version's wheels into folders. The client and the library are both imported as flopscope, so they cannot share one.
func sides(version, requirements string) map[string]string {
	folders := map[string]string{}
	for line := range strings.Lines(requirements) {
		side := "meter-"
		if strings.HasPrefix(line, "flopscope-client") {
			side = "estimator-"
		}
		folders[side+version] += line
	}
	return folders
}

// Recipe describes the runtime image that workers need.
func Recipe() sandbox.Recipe {
	wheels := map[string]string{"meter": lock("meter"), "estimator": lock("estimator")}
	for _, version := range Versions() {
		maps.Copy(wheels, sides(version, lock("flopscope-"+version)))
	}
	return sandbox.Recipe{
		Wheels:      wheels,
		MountPoints: []string{codeDir, librariesDir, flopscopeDir, linkDir, weightsDir, submissionDir},
	}
}

// An Environment is what all of a process's workers share.
type Environment struct {
	runtime *sandbox.Runtime
	image   sandbox.Image
	runDir  string
	workDir string
	adding  *sync.Mutex
}

// NewEnvironment writes the containers' Python into runDir, whose path must leave room for a
// socket's. workDir must be on the same file system as the weights.
func NewEnvironment(runtime *sandbox.Runtime, image sandbox.Image, runDir, workDir string) (_ *Environment, err error) {
	defer contest.Doing(&err, "prepare the workers' files")
	code, err := fs.Sub(files, "python")
	if err != nil {
		return nil, err
	}
	e := &Environment{runtime: runtime, image: image, runDir: runDir, workDir: workDir, adding: new(sync.Mutex)}
	return e, os.CopyFS(e.code(), code)
}

func (e *Environment) code() string { return filepath.Join(e.runDir, "python") }

// CodeID changes whenever the containers' Python or the calibration's margins do.
func CodeID() string {
	hash := sha256.New()
	fmt.Fprint(hash, baseAllowance, requestMargin, valueMargin, usualMargin)
	names, _ := fs.Glob(files, "python/*/*.py") // embedded
	for _, name := range names {
		text, _ := files.ReadFile(name)
		hash.Write(text)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
