package dataset

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet/file"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func TestImportReadsOnlyTheRowsAskedForInAnyLayout(t *testing.T) {
	for _, name := range []string{"one-group", "many-groups", "many-files", "uncompressed"} {
		t.Run(name, func(t *testing.T) {
			cacheDir := t.TempDir()
			d := open(t, fixture(t, name), cacheDir)
			middle := Range{testSplit, 2, 2}
			wantFixtureRows(t, mustImport(t, d, middle), middle)
			paths := cachedFiles(t, filepath.Join(cacheDir, "datasets"), ".f32")
			if len(paths) != 2 {
				t.Fatalf("the cache holds %v", paths)
			}
			if info, err := os.Stat(paths[0]); err != nil || info.Mode() != 0o444 {
				t.Errorf("got %v, %v; want a read-only file", info, err)
			}
			wantFixtureRows(t, mustImport(t, d, everything), everything)
		})
	}
}

func TestSecondImportReadsNoParquet(t *testing.T) {
	dir := fixture(t, "one-group")
	d := open(t, dir, t.TempDir())
	mustImport(t, d, everything)
	testbed.Must(t, os.RemoveAll(dir))
	wantFixtureRows(t, mustImport(t, d, everything), everything)
}

func TestChangedFileIsImportedAgain(t *testing.T) {
	dir, cacheDir := fixture(t, "one-group"), t.TempDir()
	mustImport(t, open(t, dir, cacheDir), everything)
	writeFile(t, dir, oneFile, readFile(t, fixture(t, "nan-weight"), oneFile))
	testbed.Must(t, os.Chtimes(filepath.Join(dir, oneFile), time.Time{}, time.Unix(1, 0)))
	_, err := open(t, dir, cacheDir).Import(t.Context(), everything)
	wantRefusal(t, err, "NaN")
}

func TestDamagedCacheIsRepaired(t *testing.T) {
	d := open(t, fixture(t, "one-group"), t.TempDir())
	mlps := mustImport(t, d, everything)
	c := cache(filepath.Dir(mlps[0].WeightsPath))
	testbed.Must(t, os.Remove(c.weights(&mlps[1])))
	testbed.Must(t, os.Truncate(c.record(&mlps[3]), 10))
	// This is what a killed import leaves.
	testbed.Must(t, os.Mkdir(string(c.staging()), 0o700))
	testbed.Must(t, os.WriteFile(c.staging().weights(&mlps[1]), []byte("half"), 0o444))
	wantFixtureRows(t, mustImport(t, d, everything), everything)
}

// The lock is per open file, so goroutines contend for it exactly as processes do.
func TestImportsAtOnceAllSucceed(t *testing.T) {
	dir, cacheDir := fixture(t, "many-groups"), t.TempDir()
	ranges := []Range{everything, {testSplit, 0, 3}, {testSplit, 2, 3}, everything}
	results, errs := make([][]contest.MLP, len(ranges)), make([]error, len(ranges))
	var imports sync.WaitGroup
	for i, r := range ranges {
		d := open(t, dir, cacheDir)
		imports.Go(func() { results[i], errs[i] = d.Import(t.Context(), r) })
	}
	imports.Wait()
	testbed.Must(t, errors.Join(errs...))
	for i, r := range ranges {
		wantFixtureRows(t, results[i], r)
	}
}

type writerFunc func(p []byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestInterruptedImportAddsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := Options{t.TempDir(), writerFunc(func([]byte) { cancel() })}
	d, err := Open(ctx, fixture(t, "many-groups"), o)
	testbed.Must(t, err)
	if _, err := d.Import(ctx, everything); !errors.Is(err, context.Canceled) || contest.IsRefusal(err) {
		t.Errorf("got %v, want a cancellation", err)
	}
	wantNothingAdded(t, o.CacheDir)
}

func TestImportRefusesBadRowsAndAddsNothing(t *testing.T) {
	for name, phrase := range map[string]string{
		"too-few-rows":  "has 4 rows but metadata.json gives n_mlps as 5",
		"no-column":     "column final_means is missing",
		"float64":       "column final_means holds DOUBLE",
		"nan-weight":    "weights of MLP 3 has the non-finite value NaN at position 15",
		"inf-truth":     "all_layer_means of MLP 3 has the non-finite value +Inf",
		"inf-final":     "final_means of MLP 3 has the non-finite value -Inf",
		"nan-variance":  "avg_variance of MLP 3 is the non-finite value NaN",
		"null-weight":   "weights of MLP 3 has a null",
		"null-weights":  "weights of MLP 3 has a null",
		"null-seed":     "mlp_seed of MLP 3 is null",
		"negative-seed": "mlp_seed of MLP 3 is negative",
		"nul-in-name":   "mlp_name of MLP 3",
		"bad-breakdown": "sampling_budget_breakdown of MLP 3",
		"ragged":        "weights of MLP 3 does not have the shape [2, 3, 3]",
		"transposed":    "all_layer_means of MLP 3 does not have the shape [2, 3]",
		"too-deep":      "weights of MLP 3 does not have the shape",
		"too-shallow":   "weights of MLP 3 does not have the shape",
	} {
		t.Run(name, func(t *testing.T) {
			dir, cacheDir := fixture(t, name), t.TempDir()
			// The second range ends with the bad row.
			for _, r := range []Range{everything, {testSplit, 0, 4}} {
				_, err := open(t, dir, cacheDir).Import(t.Context(), r)
				wantRefusal(t, err, filepath.Join(dir, "data", testSplit), phrase)
				wantNothingAdded(t, cacheDir)
			}
		})
	}
}

func TestImportRefusesAnIncompleteSetOfFiles(t *testing.T) {
	second := dataFileName(testSplit, 1, 3)
	for phrase, damage := range map[string]func(dir string){
		second + " is missing":   func(dir string) { testbed.Must(t, os.Remove(filepath.Join(dir, second))) },
		second + " is truncated": func(dir string) { testbed.Must(t, os.Truncate(filepath.Join(dir, second), 1000)) },
		"truncated or corrupt":   func(dir string) { writeFile(t, dir, second, nil) },
		"different bakes":        func(dir string) { writeFile(t, dir, oneFile, nil) },
		"past the end":           func(dir string) { writeFile(t, dir, dataFileName(testSplit, 3, 3), nil) },
	} {
		dir := fixture(t, "many-files")
		damage(dir)
		_, err := open(t, dir, t.TempDir()).Import(t.Context(), everything)
		wantRefusal(t, err, phrase)
	}
}

func TestSplitWhoseNameExtendsAnothersIsNotMixedIn(t *testing.T) {
	dir := fixture(t, "one-group")
	writeFile(t, dir, dataFileName(testSplit+"-2", 0, 1), nil)
	wantFixtureRows(t, mustImport(t, open(t, dir, t.TempDir()), everything), everything)
}

func TestCorruptByteIsRefusedOrHarmlessButNeverAFault(t *testing.T) {
	dir := fixture(t, "uncompressed")
	sound, refused := readFile(t, dir, oneFile), 0
	for i := 0; i < len(sound); i += 11 {
		corrupt := slices.Clone(sound)
		corrupt[i] ^= byte(1 + i%255)
		writeFile(t, dir, oneFile, corrupt)
		_, err := open(t, dir, t.TempDir()).Import(t.Context(), Range{testSplit, 4, 1})
		if contest.IsRefusal(err) {
			refused++
		} else if err != nil {
			t.Errorf("byte %d: %v", i, err)
		}
	}
	if refused == 0 {
		t.Error("no corruption was noticed")
	}
}

func TestPanicInTheParquetLibraryIsARefusal(t *testing.T) {
	dir := fixture(t, "one-group")
	d := open(t, dir, "")
	err := d.readParquet(d.files[0], bytes.NewReader(readFile(t, dir, oneFile)), func(reader *file.Reader) error {
		reader.RowGroup(7)
		return nil
	})
	wantRefusal(t, err, oneFile, "corrupt")
}

type failingDisk struct{}

func (failingDisk) ReadAt([]byte, int64) (int, error) { return 0, syscall.EIO }

func TestDiskFaultIsNotARefusal(t *testing.T) {
	dir := fixture(t, "one-group")
	d := open(t, dir, filepath.Join(dir, metadataName))
	_, err := d.Import(t.Context(), everything)
	wantFault(t, err, "not a directory")
	wantFault(t, d.readParquet(d.files[0], failingDisk{}, nil), "input/output error")
}

func TestImportWritesOneLineToALog(t *testing.T) {
	var progress strings.Builder
	d, err := Open(t.Context(), fixture(t, "one-group"), Options{t.TempDir(), &progress})
	testbed.Must(t, err)
	mustImport(t, d, everything)
	if progress.String() != "importing my-split: 5 MLPs\n" {
		t.Errorf("got %q", &progress)
	}
}
