package dataset

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

// damaged returns copies of a file as a disk may leave it: with a bit flipped, a stretch zeroed, or cut short.
func damaged(sound []byte, each int) (copies [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for range each {
		flipped, zeroed, at := slices.Clone(sound), slices.Clone(sound), random.IntN(len(sound))
		flipped[at] ^= 1 << random.IntN(8)
		clear(zeroed[at:min(at+4, len(sound))])
		copies = append(copies, flipped, zeroed, sound[:at])
	}
	return copies
}

func TestDamagedRecordIsMadeAgain(t *testing.T) {
	d := open(t, fixture(t, "one-group"), t.TempDir())
	mlps := mustImport(t, d, everything)
	c := cache(filepath.Dir(mlps[0].WeightsPath))
	path, anothers := c.record(&mlps[3]), readFile(t, c.record(&mlps[2]))
	for _, content := range append(damaged(readFile(t, path), 20), anothers) {
		testbed.Must(t, os.WriteFile(path, content, 0o600))
		wantFixtureRows(t, mustImport(t, d, everything), everything)
	}
}

func TestDamagedWeightsAreImportedAgain(t *testing.T) {
	d := open(t, fixture(t, "one-group"), t.TempDir())
	path := mustImport(t, d, everything)[3].WeightsPath
	for _, content := range damaged(readFile(t, path), 5) {
		testbed.Must(t, os.WriteFile(path, content, 0o600))
		wantFixtureRows(t, mustImport(t, d, everything), everything)
	}
}

func TestDamagedSnapshotIsMadeAgain(t *testing.T) {
	serveHub(t, fixture(t, "many-files"))
	cacheDir, source := t.TempDir(), testRepo+"@"+testCommit
	want := open(t, source, cacheDir).Fingerprint // covers all that a snapshot holds
	path := cachedFiles(t, cacheDir, ".json")[0]
	for _, content := range damaged(readFile(t, path), 20) {
		testbed.Must(t, os.WriteFile(path, content, 0o600))
		if open(t, source, cacheDir).Fingerprint != want {
			t.Fatalf("this snapshot was used: %q", content)
		}
	}
}

func TestDamagedDownloadIsFetchedAgain(t *testing.T) {
	h, cacheDir := serveHub(t, fixture(t, "uncompressed")), t.TempDir()
	d := open(t, testRepo+"@v1", cacheDir)
	mustImport(t, d, Range{testSplit, 0, 1})
	mustImport(t, d, Range{testSplit, 1, 1})
	if got := h.downloaded(); len(got) != 1 {
		t.Errorf("downloaded %v, although the file was sound", got)
	}
	path := cachedFiles(t, cacheDir, "")[0]
	sound := readFile(t, path)
	// One weight of MLP 4 becomes another finite number, which Parquet does not notice.
	content := bytes.ReplaceAll(sound, contest.FloatBytes([]float32{4005}), contest.FloatBytes([]float32{0}))
	if bytes.Equal(content, sound) {
		t.Fatal("the file does not hold the weight")
	}
	testbed.Must(t, os.WriteFile(path, content, 0o600))
	wantFixtureRows(t, mustImport(t, d, everything), everything)
}

func TestRemovedWeightsAreFetchedAgainFromTheHub(t *testing.T) {
	serveHub(t, fixture(t, "many-files"))
	d := open(t, testRepo+"@v1", t.TempDir())
	testbed.Must(t, os.Remove(mustImport(t, d, everything)[2].WeightsPath))
	wantFixtureRows(t, mustImport(t, d, Range{testSplit, 2, 1}), Range{testSplit, 2, 1})
}

// The first release wrote no checksums, so damage to its files cannot be ruled out.
func TestCacheWithoutChecksumsIsMadeAgainInPlace(t *testing.T) {
	h, cacheDir := serveHub(t, fixture(t, "one-group")), t.TempDir()
	d := open(t, testRepo+"@v1", cacheDir)
	listed := cachedFiles(t, cacheDir, ".json")[0]
	for _, mlp := range mustImport(t, d, everything) {
		var record bytes.Buffer
		mlp.Truth[0] = 7
		testbed.Must(t, gob.NewEncoder(&record).Encode(mlp))
		testbed.Must(t, os.WriteFile(cache(filepath.Dir(mlp.WeightsPath)).record(&mlp), record.Bytes(), 0o600))
	}
	plain, err := json.Marshal(snapshot{h.files[metadataName], d.files})
	testbed.Must(t, err)
	testbed.Must(t, os.WriteFile(listed, plain, 0o600))

	d = open(t, d.Source, cacheDir)
	for _, r := range []Range{{testSplit, 0, 2}, everything} {
		wantFixtureRows(t, mustImport(t, d, r), r)
	}
	if downloads, weights := h.downloaded(), cachedFiles(t, cacheDir, ".f32"); len(downloads) != 2 || len(weights) != everything.Count {
		t.Errorf("downloaded %v, and the cache holds %v", downloads, weights)
	}
}
