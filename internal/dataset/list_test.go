package dataset

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"graderd/internal/testbed"
)

func TestListCountsWhatIsImported(t *testing.T) {
	dir, cacheDir := fixture(t, "one-group"), t.TempDir()
	wantList := func(want ...Cached) {
		t.Helper()
		got, err := List(Options{CacheDir: cacheDir})
		testbed.Must(t, err)
		if diff := cmp.Diff(append([]Cached{}, want...), got); diff != "" {
			t.Error(diff)
		}
	}
	editMetadata(t, dir, `"splits": {"my": {"n_mlps": 9}, "my-split": {"n_mlps": 5}}`)
	d := open(t, dir, cacheDir)
	_, err := d.Import(t.Context(), Range{"my", 0, 1})
	wantRefusal(t, err, "is missing")
	wantList()

	mustImport(t, d, Range{testSplit, 0, 2})
	mustImport(t, d, Range{testSplit, 1, 2})
	want := Cached{
		Source: dir, Width: 3, Depth: 2, SeedProtocol: "2.0", Splits: []CachedSplit{{"my", 9, 0}, {testSplit, 5, 3}},
		Folder: filepath.Join(cacheDir, "datasets", d.Fingerprint),
	}
	for _, path := range cachedFiles(t, cacheDir, ".f32", ".gob", ".json") {
		want.Bytes += int64(len(readFile(t, path)))
	}
	wantList(want)
}
