package runtimes

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func TestVersionsGoByTheirNumbers(t *testing.T) {
	versions := Versions(Merge([]contest.Runtime{{Version: "0.12.3"}, {Version: "0.7.0"}}, []contest.Runtime{{Version: "0.12.10"}, {Version: "0.7.0"}}))
	if got := fmt.Sprintln(versions, Previous(versions, "0.12.4"), Previous(versions, "0.12.3"), Previous(versions, "0.5.0")); got != "[0.7.0 0.12.3 0.12.10] 0.12.3 0.7.0 0.7.0\n" {
		t.Errorf("got %s", got)
	}
	for _, bad := range []string{"latest", "0.12.*", "../0.1", "0.12.4 --index-url x", "1"} {
		if !contest.IsRefusal(CheckVersion(bad)) {
			t.Errorf("%q passes", bad)
		}
	}
}

func TestADamagedFileIsNotUsed(t *testing.T) {
	folder, archive := FolderIn(t.TempDir()), []byte("some\nfiles")
	testbed.Must(t, folder.Put(contest.Runtime{Version: "1.0", SHA256: fmt.Sprintf("%x", sha256.Sum256(archive))}, archive))
	if _, got, err := folder.Get("1.0"); err != nil || string(got) != string(archive) || len(folder.List()) != 1 {
		t.Fatalf("got %q, %v", got, err)
	}
	info, _ := os.Stat(folder.file("1.0"))
	testbed.Must(t, os.Truncate(folder.file("1.0"), info.Size()-1))
	if _, _, err := folder.Get("1.0"); err == nil || !strings.Contains(err.Error(), "damaged") || len(folder.List()) != 0 {
		t.Errorf("got %v", err)
	}
}
