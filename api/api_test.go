// Package api proves that the exported Go names of every release still work.
package api

import (
	"flag"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"graderd/internal/testbed"
)

var (
	record = flag.String("record", "", "keep the API as testdata/`NAME`")
	source = flag.String("source", "..", "the `folder` of the checkout to record")
)

// The other packages' functions take and return the types of contest.
var released = []string{"configs", "internal/contest", "metering", "migrations", "queue", "sandbox", "store"}

func load(t *testing.T, dir, name string) *packages.Package {
	config := &packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}
	loaded, err := packages.Load(config, "graderd/"+name)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("load %s: %v", name, err)
	}
	return loaded[0]
}

func TestReleasedNamesStillWork(t *testing.T) {
	for _, name := range released {
		file := filepath.Base(name) + ".export"
		if *record != "" {
			keep(t, load(t, *source, name), filepath.Join("testdata", *record, file))
			continue
		}
		recordings, _ := filepath.Glob(filepath.Join("testdata", "*", file))
		if len(recordings) == 0 {
			t.Errorf("%s has no recording", name)
		}
		now := load(t, "..", name)
		for _, path := range recordings {
			recorded, err := os.Open(path)
			testbed.Must(t, err)
			defer recorded.Close()
			then, err := gcexportdata.Read(recorded, token.NewFileSet(), map[string]*types.Package{}, now.PkgPath)
			testbed.Must(t, err)
			var broken strings.Builder
			testbed.Must(t, apidiff.Changes(then, now.Types).TextIncompatible(&broken, false))
			if broken.Len() > 0 {
				t.Errorf("since %s:\n%s", path, &broken)
			}
		}
	}
}

func keep(t *testing.T, p *packages.Package, path string) {
	testbed.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) // a recording is never replaced
	testbed.Must(t, err)
	defer file.Close()
	testbed.Must(t, gcexportdata.Write(file, token.NewFileSet(), p.Types)) // without positions, which would name this checkout
}

func TestPagesDoNotDependOnContainerd(t *testing.T) {
	dependencies := testbed.Succeed(t, exec.Command("go", "list", "-deps", "graderd/internal/web"))
	if !strings.Contains(dependencies, "graderd/internal/intake") || strings.Contains(dependencies, "containerd") {
		t.Errorf("the pages depend on:\n%s", dependencies)
	}
}
