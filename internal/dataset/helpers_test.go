package dataset

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

const (
	testSplit = "my-split"
	oneFile   = "data/my-split-00000-of-00001.parquet"
)

var (
	everything = Range{testSplit, 0, 5}
)

func TestMain(m *testing.M) { testbed.Main(m) }

// run runs a program of the development environment, which must not reach the real hub.
func run(ctx context.Context, out io.Writer, program string, args ...string) error {
	var stderr strings.Builder
	command := exec.CommandContext(ctx, testbed.Path(".venv", "bin", program), args...)
	command.Stdout, command.Stderr = out, &stderr
	command.Env = append(os.Environ(), "HF_HOME="+testbed.Shared("hf"), "HF_HUB_DISABLE_TELEMETRY=1", "OPENBLAS_NUM_THREADS=1")
	if program == "whest" {
		command.Env = append(command.Env, "HF_HUB_OFFLINE=1")
	}
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, &stderr)
	}
	return nil
}

func python(ctx context.Context, script string, args []string, out io.Writer) error {
	return run(ctx, out, "python", append([]string{"-c", script}, args...)...)
}

// runJSON decodes a program's output into v.
func runJSON(t *testing.T, v any, program string, args ...string) {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), &out, program, args...); err != nil {
		t.Fatal(err, out.String())
	}
	testbed.Must(t, json.Unmarshal([]byte(out.String()), v))
}

var writeFixtures = sync.OnceValue(func() error {
	return run(context.Background(), nil, "python", "testdata/fixtures.py", testbed.Shared(""))
})

// fixture returns a private copy of a dataset from testdata/fixtures.py.
func fixture(t *testing.T, name string) string {
	t.Helper()
	testbed.Must(t, writeFixtures())
	dir := filepath.Join(t.TempDir(), "dataset")
	testbed.Must(t, os.CopyFS(dir, os.DirFS(testbed.Shared(name))))
	return dir
}

// editMetadata overwrites top-level fields of a dataset's metadata.
func editMetadata(t *testing.T, dir, fields string) {
	t.Helper()
	var m map[string]json.RawMessage
	testbed.Must(t, json.Unmarshal(readFile(t, dir, metadataName), &m))
	testbed.Must(t, json.Unmarshal([]byte("{"+fields+"}"), &m))
	data, err := json.Marshal(m)
	testbed.Must(t, err)
	writeFile(t, dir, metadataName, data)
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	testbed.Must(t, err)
	return data
}

func writeFile(t *testing.T, dir, name string, data []byte) {
	t.Helper()
	testbed.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
}

func open(t testing.TB, source, cacheDir string) *Dataset {
	t.Helper()
	d, err := Open(t.Context(), source, Options{CacheDir: cacheDir})
	testbed.Must(t, err)
	return d
}

func mustImport(t *testing.T, d *Dataset, r Range) []contest.MLP {
	t.Helper()
	mlps, err := d.Import(t.Context(), r)
	testbed.Must(t, err)
	return mlps
}

// wantFixtureRows checks every field against what testdata/fixtures.py wrote.
func wantFixtureRows(t *testing.T, mlps []contest.MLP, r Range) {
	t.Helper()
	series := func(n int, start, stride float32) (values []float32) {
		for i := range n {
			values = append(values, start+stride*float32(i))
		}
		return values
	}
	if len(mlps) != r.Count {
		t.Fatalf("got %d MLPs, want %d", len(mlps), r.Count)
	}
	for offset, got := range mlps {
		i := r.First + offset
		hash := sha256Hex(contest.FloatBytes(series(18, float32(1000*i), 1)))
		truth := series(6, float32(-1000*i), -1)
		want := contest.MLP{
			Split: testSplit, Index: i, Name: fmt.Sprint("mlp-", i), Seed: int64(100 + i),
			WeightsSHA256: hash, WeightsPath: got.WeightsPath,
			Truth: truth, FinalTruth: truth[3:], AvgVariance: float64(i) / 4,
			Sampling: &contest.Breakdown{FLOPs: int64(i), ByNamespace: map[string]contest.Namespace{}},
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
		if sha256Hex(readFile(t, got.WeightsPath)) != hash {
			t.Errorf("MLP %d has the wrong weights", i)
		}
	}
}

// cachedFiles lists the files under a cache folder that have one of the extensions.
func cachedFiles(t *testing.T, cacheDir string, extensions ...string) (paths []string) {
	t.Helper()
	testbed.Must(t, filepath.WalkDir(cacheDir, func(path string, entry fs.DirEntry, err error) error {
		for _, extension := range extensions {
			if err == nil && !entry.IsDir() && filepath.Ext(path) == extension && filepath.Base(filepath.Dir(path)) != "checksums" {
				paths = append(paths, path)
			}
		}
		return err
	}))
	return paths
}

func wantNothingAdded(t *testing.T, cacheDir string) {
	t.Helper()
	if paths := cachedFiles(t, cacheDir, ".f32", ".gob"); len(paths) > 0 {
		t.Errorf("the cache holds %v", paths)
	}
}

func wantRefusal(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if !contest.IsRefusal(err) {
		t.Fatalf("got %v, want a refusal", err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q does not say %q", err, phrase)
		}
	}
}

func wantFault(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || contest.IsRefusal(err) || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v, want a plain error that says %q", err, phrase)
	}
}
