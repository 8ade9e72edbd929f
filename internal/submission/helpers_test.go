package submission

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

const estimatorSource = `from whestbench import BaseEstimator


class Mine(BaseEstimator):
    def predict(self, mlp, budget):
        return None
`

type member struct {
	tar.Header
	body string
}

func file(name, body string) member {
	return member{tar.Header{Typeflag: tar.TypeReg, Name: name, Size: int64(len(body)), Mode: 0o4700}, body}
}

func special(kind byte, name, target string) member {
	return member{Header: tar.Header{Typeflag: kind, Name: name, Linkname: target}}
}

func folder(name string) member { return special(tar.TypeDir, name, "") }

func estimator() member { return file("estimator.py", estimatorSource) }

func numbered(n int, build func(string) member) []member {
	var members []member
	for i := 1; i <= n; i++ {
		members = append(members, build(fmt.Sprint(i)))
	}
	return members
}

func emptyFile(name string) member { return file(name, "") }

func hashOf(body string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(body))) }

// manifestText lists estimator.py and the given files.
func manifestText(listed ...member) string {
	var files []string
	for _, m := range append([]member{estimator()}, listed...) {
		files = append(files, fmt.Sprintf(`{"name": %q, "sha256": %q}`, m.Name, hashOf(m.body)))
	}
	return `{"schema_version": "1.0", "api_version": "2.0", "python": {"min_version": "9.99"},
"entrypoint": {"module": "estimator", "class": "Mine"},
"files": [` + strings.Join(files, ", ") + "]}\n"
}

func tarOf(t testing.TB, members ...member) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range members {
		testbed.Must(t, w.WriteHeader(&m.Header))
		_, err := w.Write([]byte(m.body))
		testbed.Must(t, err)
	}
	testbed.Must(t, w.Close())
	return out.Bytes()
}

func gzipOf(t testing.TB, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	testbed.Must(t, err)
	_, err = w.Write(data)
	testbed.Must(t, err)
	testbed.Must(t, w.Close())
	return out.Bytes()
}

func archiveOf(t testing.TB, members ...member) []byte {
	t.Helper()
	return gzipOf(t, tarOf(t, members...))
}

// validWith is a valid submission followed by members that its manifest doesn't list.
func validWith(extra ...member) []member {
	return append([]member{estimator(), file(manifestName, manifestText())}, extra...)
}

// extract unpacks an archive and holds the outcome to what is true of every archive:
// no fault of ours, Check agrees, and nothing but plain files and folders, all inside dir.
func extract(t *testing.T, archive []byte) (entry Entry, files map[string]string, refusal error) {
	t.Helper()
	parent := t.TempDir()
	dir := filepath.Join(parent, "submission")
	testbed.Must(t, os.Mkdir(dir, 0o700))
	entry, refusal = Extract(bytes.NewReader(archive), dir)
	if refusal != nil && !contest.IsRefusal(refusal) {
		t.Fatalf("Extract took the blame: %v", refusal)
	}
	if checked := Check(bytes.NewReader(archive)); fmt.Sprint(checked) != fmt.Sprint(refusal) || contest.IsRefusal(checked) != (refusal != nil) {
		t.Fatalf("Check said %v, but Extract said %v", checked, refusal)
	}
	if beside, err := os.ReadDir(parent); err != nil || len(beside) != 1 {
		t.Fatalf("beside the folder: %v, %v", beside, err)
	}
	files = map[string]string{}
	testbed.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		testbed.Must(t, err)
		info, err := d.Info()
		testbed.Must(t, err)
		if !d.IsDir() && !d.Type().IsRegular() || refusal == nil && info.Mode() != 0o555 && info.Mode() != fs.ModeDir|0o755 {
			t.Fatalf("%q has mode %v", name, info.Mode())
		}
		if d.IsDir() {
			return nil
		}
		body, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(body)
		return err
	}))
	if _, ok := files[entry.File]; refusal == nil && !ok {
		t.Fatalf("the entry file %q was not extracted", entry.File)
	}
	return entry, files, refusal
}

// wantFiles expects an archive to pass and to yield the named files besides estimator.py and the manifest.
func wantFiles(t *testing.T, archive []byte, names ...string) Entry {
	t.Helper()
	entry, files, err := extract(t, archive)
	testbed.Must(t, err)
	want := slices.Sorted(slices.Values(append([]string{"estimator.py", manifestName}, names...)))
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		t.Errorf("extracted %q\nwant      %q", got, want)
	}
	if files["estimator.py"] != estimatorSource {
		t.Errorf("estimator.py holds %q", files["estimator.py"])
	}
	return entry
}

func wantRefusal(t *testing.T, err error, message string) {
	t.Helper()
	if !contest.IsRefusal(err) || err.Error() != message {
		t.Errorf("got  %v (refusal: %t)\nwant %s", err, contest.IsRefusal(err), message)
	}
}

func folderOf(t *testing.T, members ...member) string {
	t.Helper()
	dir := t.TempDir()
	for _, m := range members {
		path := filepath.Join(dir, m.Name)
		testbed.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if m.Typeflag == tar.TypeSymlink {
			testbed.Must(t, os.Symlink(m.Linkname, path))
		} else {
			testbed.Must(t, os.WriteFile(path, []byte(m.body), 0o600))
		}
	}
	return dir
}

func pack(t *testing.T, path string) []byte {
	t.Helper()
	var out bytes.Buffer
	testbed.Must(t, Pack(path, &out))
	return out.Bytes()
}

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v (has `make setup` run?)\n%s%s", program, err, out, &stderr)
	}
	return out
}
