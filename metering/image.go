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
	"graderd/internal/sampler"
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
		Files:       systemFiles(),
		MountPoints: []string{codeDir, librariesDir, flopscopeDir, linkDir, weightsDir, submissionDir},
	}
}

// systemFiles are those that ordinary calls of the standard library read, such as Path.owner().
var systemFiles = sync.OnceValue(func() map[string]string {
	const mostCores = 1024
	users, groups := []byte("root:x:0:0::/:/bin/false\n"), []byte("root:x:0:\n")
	for core := range mostCores {
		id := meterUID([]int{core}) + 1
		users = fmt.Appendf(users, "%s:x:%d:%[2]d::%s:/bin/false\n", userName, id, sandbox.ScratchDir)
		groups = fmt.Appendf(groups, "%s:x:%d:\n", userName, id)
	}
	return map[string]string{
		"/etc/passwd": string(users), "/etc/group": string(groups), "/etc/hosts": "127.0.0.1 localhost graderd\n",
		"/etc/os-release": "NAME=graderd\nID=debian\n",
	}
})

// An Environment is what all of a process's workers share.
type Environment struct {
	runtime *sandbox.Runtime
	image   sandbox.Image
	runDir  string
	workDir string
	adding  *sync.Mutex

	plainPython string // set in place of a runtime, at home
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
	fmt.Fprint(hash, baseAllowance, requestMargin, valueMargin, samplesApart, sampler.BlockSize)
	names, _ := fs.Glob(files, "python/*/*.py") // embedded
	for _, name := range names {
		text, _ := files.ReadFile(name)
		hash.Write(text)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
