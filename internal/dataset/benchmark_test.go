package dataset

import (
	"flag"
	"testing"

	"graderd/internal/testbed"
)

var benchmarkDataset = flag.String("dataset", "", "the dataset whose default split BenchmarkImport reads; without it, two 1024x16 MLPs are baked")

func BenchmarkImport(b *testing.B) {
	source := *benchmarkDataset
	if source == "" {
		source = b.TempDir() + "/dataset"
		testbed.Must(b, Bake(b.Context(), python, Recipe{MLPs: 2, Samples: 1, Width: 1024, Depth: 16}, source, nil))
	}
	var d *Dataset
	load := func(b *testing.B) {
		r, err := d.Select("")
		testbed.Must(b, err)
		_, err = d.Import(b.Context(), r)
		testbed.Must(b, err)
	}
	b.Run("first", func(first *testing.B) {
		for first.Loop() {
			d = open(first, source, b.TempDir())
			load(first)
		}
	})
	b.Run("again", func(again *testing.B) {
		if d == nil {
			again.Fatal("run \"first\" too, which fills the cache")
		}
		for again.Loop() {
			load(again)
		}
	})
}
