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
	for _, name := range []string{"go_goroutines", "process_open_fds", "process_resident_memory_bytes"} {
		value, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(metrics)[1], 64)
		testbed.Must(t, err)
		used[name] = value
	}
	for _, dir := range []string{d.Config.RunDir, filepath.Join(d.Config.CacheDir, "work")} {
		_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
			if info, err := entry.Info(); err == nil {
				used["scratch_files"]++
				used["scratch_bytes"] += float64(info.Size())
			}
			return nil
		})
	}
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
		testbed.Eventually(t, "the last containers are gone", func() bool {
			streams, _ := filepath.Glob(filepath.Join(d.Config.RunDir, "graderd-*", "fifo", "*")) // they go last
			return len(streams) == 0
		})
	}

	gradeUpTo(sized(12, 100))
	early := footprint(t, d)
	gradeUpTo(sized(48, 1000))
	// One leak in each submission is more than these. Pooled connections account for some slack.
	slack := map[string]float64{"go_goroutines": 15, "process_open_fds": 15, "process_resident_memory_bytes": 15 << 20, "scratch_files": 15, "scratch_bytes": 1 << 20}
	late := footprint(t, d)
	for name, before := range early {
		t.Logf("%s: %.0f, and %.0f after %d submissions", name, before, late[name], sent)
		if late[name] > before+slack[name] {
			t.Errorf("%s has grown", name)
		}
	}
}
