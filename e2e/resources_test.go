//go:build long

package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"graderd/internal/testbed"
)

// footprint reads an idle daemon's use of each resource.
func footprint(t *testing.T, d *testbed.Daemon) map[string]float64 {
	used := map[string]float64{}
	_, metrics := fetchURL(t, d.MonitorURL+"/metrics")
	for _, name := range []string{"go_goroutines", "process_open_fds", "process_resident_memory_bytes", "go_memstats_next_gc_bytes"} {
		value, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(metrics)[1], 64)
		testbed.Must(t, err)
		used[name] = value
	}
	for _, dir := range []string{d.Config.RunDir, filepath.Join(d.Config.CacheDir, "work")} {
		_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
			if entry == nil { // it has just been removed
				return nil
			}
			if info, err := entry.Info(); err == nil {
				used["scratch_files"]++
				used["scratch_bytes"] += float64(info.Size())
			}
			return nil
		})
	}
	cgroups, _ := filepath.Glob(filepath.Join("/sys/fs/cgroup", "*", d.Config.Grading.Cgroup, "graderd-*"))
	unified, _ := filepath.Glob(filepath.Join("/sys/fs/cgroup", d.Config.Grading.Cgroup, "graderd-*"))
	used["cgroups"], used["processes"] = float64(len(cgroups)+len(unified)), float64(len(testbed.Processes(d.Config, "")))
	return used
}

func TestResourcesStayFlat(t *testing.T) {
	services := startServices(t)
	d := services.site("only").Start()
	d.CreateRound("one", testbed.Rules(), "--public", "full:0-1")
	p := services.pipeline()
	entries := []string{"pass", "raise ValueError", "os._exit(1)", "print('x' * 100000)"}
	sent := 0
	gradeUpTo := func(total int) {
		for first := sent; sent < total; sent++ {
			p.submit(fmt.Sprint(sent), fmt.Sprint("team-", sent%7), "one", testbed.Entry(t, entries[sent%len(entries)], fmt.Sprint("# ", sent)))
			if sent-first >= 20 {
				p.graded(fmt.Sprint(sent - 20))
			}
		}
		for i := range total {
			p.graded(fmt.Sprint(i))
		}
		testbed.Eventually(t, "nothing but containerd is left of the workers", func() bool {
			used := footprint(t, d)
			return used["cgroups"] == 0 && used["processes"] == 1
		})
	}

	gradeUpTo(sized(8, 100))
	early := footprint(t, d)
	gradeUpTo(sized(32, 1000))
	// Less than one leak in each submission, or one of 100 kB. Pooled connections account for some slack,
	// and the goal of the next collection is twice the heap that is in use.
	slack := map[string]float64{
		"go_goroutines": 12, "process_open_fds": 12, "process_resident_memory_bytes": 15 << 20, "go_memstats_next_gc_bytes": 4 << 20,
		"scratch_files": 5, "scratch_bytes": 1 << 20,
	}
	late := footprint(t, d)
	for name, before := range early {
		t.Logf("%s: %.0f, and %.0f after %d submissions", name, before, late[name], sent)
		if late[name] > before+slack[name] {
			t.Errorf("%s has grown", name)
		}
	}
}
