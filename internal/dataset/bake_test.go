package dataset

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func bakeAndImport(t *testing.T, r Recipe) (dir string, mlps []contest.MLP) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "new", "dataset")
	testbed.Must(t, Bake(t.Context(), python, r, dir, nil))
	return dir, importDefault(t, dir)
}

func importDefault(t *testing.T, dir string) []contest.MLP {
	t.Helper()
	d := open(t, dir, t.TempDir())
	r, err := d.Select("")
	testbed.Must(t, err)
	return mustImport(t, d, r)
}

// An MLP of this shape spans several batches and pages, whose edges fall inside layers.
func TestBakeMatchesTheReference(t *testing.T) {
	const samples = 5000
	dir := t.TempDir()
	writeFile(t, dir, "seeds.json", []byte("[0, 9223372036854775807]"))
	seeds, err := ReadSeeds(filepath.Join(dir, "seeds.json"))
	testbed.Must(t, err)
	testbed.Must(t, run(t.Context(), nil, "whest", "dataset", "bake", "--n-mlps", "2", "--n-samples", "5000", "--width", "300", "--depth", "4",
		"--mlp-seeds", filepath.Join(dir, "seeds.json"), "--output", filepath.Join(dir, "reference")))
	theirs := importDefault(t, filepath.Join(dir, "reference"))
	_, ours := bakeAndImport(t, Recipe{MLPs: 2, Samples: samples, Width: 300, Depth: 4, Seeds: seeds})

	for i, want := range theirs {
		got := ours[i]
		if got.WeightsSHA256 != want.WeightsSHA256 || got.Seed != want.Seed {
			t.Errorf("MLP %d has other weights or another seed", i)
		}
		// An activation's variance is about 1 at most.
		for j := range want.Truth {
			if math.Abs(float64(got.Truth[j]-want.Truth[j])) > 1/math.Sqrt(samples) {
				t.Fatalf("MLP %d, neuron %d: got mean %v, want %v", i, j, got.Truth[j], want.Truth[j])
			}
		}
		if !slices.Equal(got.FinalTruth, got.Truth[900:]) || math.Abs(got.AvgVariance/want.AvgVariance-1) > 0.01 {
			t.Errorf("MLP %d: the last layer differs; variance %v, want %v", i, got.AvgVariance, want.AvgVariance)
		}
		if want.Sampling.FLOPs == 0 {
			t.Errorf("MLP %d lost the reference's sampling cost", i)
		}
	}
}

func TestReferenceGradesOnABakedDataset(t *testing.T) {
	dir, mlps := bakeAndImport(t, Recipe{MLPs: 2, Samples: 100, Width: 8, Depth: 3, Split: "mini"})
	scripts := t.TempDir()
	writeFile(t, scripts, "estimator.py", []byte(`
from whestbench import BaseEstimator
class Estimator(BaseEstimator):
    def predict(self, mlp, budget):
        return mlp.weights[-1][: mlp.depth]
`))
	var report struct {
		Results struct {
			PerMLP []struct {
				Name string  `json:"mlp_name"`
				MSE  float64 `json:"final_layer_mse"`
			} `json:"per_mlp"`
		}
	}
	runJSON(t, &report, "whest", "run", "--estimator", filepath.Join(scripts, "estimator.py"), "--dataset", dir,
		"--runner", "local", "--setup-timeout", "60", "--no-residual-wall-time-limit", "--format", "json")
	if len(report.Results.PerMLP) != 2 {
		t.Fatalf("got %+v", report)
	}
	for i, got := range report.Results.PerMLP {
		prediction, want := contest.Floats(readFile(t, mlps[i].WeightsPath))[2*64+2*8:], 0.0
		for j, truth := range mlps[i].FinalTruth {
			want += math.Pow(float64(prediction[j]-truth), 2) / 8
		}
		if got.Name != mlps[i].Name || math.Abs(got.MSE/want-1) > 1e-5 {
			t.Errorf("got %+v, want %s with MSE %v", got, mlps[i].Name, want)
		}
	}
}

func TestBakedArraysHaveHuggingFaceTypes(t *testing.T) {
	dir, _ := bakeAndImport(t, Recipe{MLPs: 1, Samples: 1, Width: 2, Depth: 3})
	var same bool
	runJSON(t, &same, "python", "-c", `
import json, sys, datasets, pyarrow.parquet
from whestbench.dataset_io import make_features
ours = datasets.Features.from_arrow_schema(pyarrow.parquet.read_schema(sys.argv[1]))
print(json.dumps(ours == make_features(width=2, depth=3)))`, filepath.Join(dir, dataFileName("public", 0, 1)))
	if !same {
		t.Error("the features differ from whestbench's")
	}
}

func TestBakeSpreadsManyMLPsOverSeveralRuns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "dataset")
	r := Recipe{MLPs: seedsPerRun + 1, Samples: 1, Width: 1, Depth: 1, Seeds: randomSeeds(seedsPerRun + 1)}
	testbed.Must(t, Bake(t.Context(), python, r, dir, nil))
	got := mustImport(t, open(t, dir, t.TempDir()), Range{"public", seedsPerRun, 1})[0]
	_, alone := bakeAndImport(t, Recipe{MLPs: 1, Samples: 1, Width: 1, Depth: 1, Seeds: r.Seeds[seedsPerRun:]})
	if got.WeightsSHA256 != alone[0].WeightsSHA256 || got.Seed != alone[0].Seed {
		t.Errorf("got %+v, want %+v", got, alone[0])
	}
}

func TestFailedBakeLeavesNothing(t *testing.T) {
	const rowBytes = 4 + 4 + 16
	for _, c := range []struct {
		bytes  int
		err    error
		phrase string
	}{
		{rowBytes / 2, errors.New("killed"), "killed"},
		{rowBytes, errors.New("exit status 1"), "exit status 1"},
		{rowBytes / 2, nil, "EOF"},
		{rowBytes + 1, nil, "too many"},
	} {
		failing := func(_ context.Context, _ string, _ []string, out io.Writer) error {
			_, err := out.Write(make([]byte, c.bytes))
			return errors.Join(c.err, err)
		}
		parent := t.TempDir()
		wantFault(t, Bake(t.Context(), failing, Recipe{MLPs: 1, Samples: 1, Width: 1, Depth: 1}, filepath.Join(parent, "dataset"), nil), c.phrase)
		if left, err := os.ReadDir(parent); len(left) > 0 || err != nil {
			t.Errorf("left %v, %v", left, err)
		}
	}
}

func TestBakeRefusesABadRecipeOrOutput(t *testing.T) {
	for phrase, change := range map[string]func(*Recipe){
		"n_mlps of split public is 0": func(r *Recipe) { r.MLPs = 0 },
		"n_samples is -1":             func(r *Recipe) { r.Samples = -1 },
		"width is 20000":              func(r *Recipe) { r.Width = 20000 },
		"not a split name":            func(r *Recipe) { r.Split = "My_Split" },
		"1 seeds for 2 MLPs":          func(r *Recipe) { r.Seeds = []int64{1} },
		"both 4":                      func(r *Recipe) { r.Seeds = []int64{4, 4} },
		"already exists":              func(*Recipe) {},
	} {
		r := Recipe{MLPs: 2, Samples: 1, Width: 1, Depth: 1}
		change(&r)
		wantRefusal(t, Bake(t.Context(), nil, r, t.TempDir(), nil), phrase)
	}
}

func TestReadSeedsRefusesAnythingButDistinctWholeNumbers(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "seeds.json")
	_, err := ReadSeeds(path)
	wantRefusal(t, err, path)
	for _, text := range []string{"", "null", "[]", "{}", "[1, null]", "[1.5]", `["1"]`, "[true]", "[-1]", "[7, 7]", "[9223372036854775808]"} {
		writeFile(t, dir, "seeds.json", []byte(text))
		_, err := ReadSeeds(path)
		wantRefusal(t, err, path)
	}
}
