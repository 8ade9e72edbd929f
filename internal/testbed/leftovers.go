package testbed

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"graderd/internal/config"
)

// CheckClean fails the test if a process, mount, cgroup or work folder of the Site's remains.
func (s *Site) CheckClean() {
	s.t.Helper()
	// A shim ends a moment after its container is deleted, and tells nobody.
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for start := time.Now(); len(s.leftovers()) > 0 && time.Since(start) < 5*time.Second; {
		<-ticker.C
	}
	for _, left := range s.leftovers() {
		s.t.Errorf("left behind: %s", left)
	}
}

func (s *Site) leftovers() (left []string) {
	c := s.Config
	for _, pattern := range []string{
		"/sys/fs/cgroup/" + c.Grading.Cgroup, "/sys/fs/cgroup/*/" + c.Grading.Cgroup,
		filepath.Join(c.RunDir, "graderd-*"), filepath.Join(c.CacheDir, "work", "*"), filepath.Join(c.CacheDir, "intake-*"),
	} {
		paths, _ := filepath.Glob(pattern)
		left = append(left, paths...)
	}
	mounts, _ := os.ReadFile("/proc/self/mounts")
	for mount := range strings.Lines(string(mounts)) {
		if strings.Contains(mount, filepath.Dir(c.RunDir)+"/") {
			left = append(left, "the mount "+mount)
		}
	}
	for _, p := range Processes(c, "") {
		args, _ := p.CmdLine()
		left = append(left, fmt.Sprintf("process %d, %q", p.PID, args))
	}
	return left
}

// Processes finds the servers, shims and containers that were started under a configuration, and whose command line holds a text.
func Processes(c config.Config, text string) (found []procfs.Proc) {
	all, _ := procfs.AllProcs()
	for _, p := range all {
		args, _ := p.CmdLine()
		line := strings.Join(args, " ")
		cgroups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", p.PID))
		ours := strings.Contains(line, c.RunDir+"/") || strings.Contains(string(cgroups), c.Grading.Cgroup+"/")
		if line != "" && ours && strings.Contains(line, text) {
			found = append(found, p)
		}
	}
	return found
}

// CheckNoWorkers fails if an open host still has the folder of a worker.
func CheckNoWorkers(c config.Config) error {
	links, _ := filepath.Glob(filepath.Join(c.RunDir, "graderd-*", "memory", "*", "worker-*"))
	weights, _ := filepath.Glob(filepath.Join(c.CacheDir, "work", "*", "worker-*"))
	if left := slices.Concat(links, weights); len(left) > 0 {
		return fmt.Errorf("workers left %v", left)
	}
	return nil
}
