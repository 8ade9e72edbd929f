package submission

import (
	"archive/tar"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func noise(n int) string {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

// seeds are uncompressed, since a change to gzip data seldom gets past gzip.
func seeds(t testing.TB) [][]byte {
	return [][]byte{
		tarOf(t, validWith()...),
		tarOf(t, validWith(folder("./a/"), file("a/e\u0301", "x"), emptyFile("__pycache__/b.pyc"))...),
		tarOf(t, validWith(emptyFile(strings.Repeat("long/", 12)+strings.Repeat("n", 120)))...),
		tarOf(t, validWith(special(tar.TypeSymlink, "a", ".."), emptyFile("a/out"))...),
	}
}

// withHeaderSums repairs the checksum of each tar header, so that a changed header is still read.
func withHeaderSums(data []byte) []byte {
	data = slices.Clone(data)
	for block := range slices.Chunk(data, tarBlockBytes) {
		if len(block) < tarBlockBytes || string(block[257:262]) != "ustar" {
			continue
		}
		copy(block[148:], "        ")
		sum := 0
		for _, b := range block {
			sum += int(b)
		}
		copy(block[148:], fmt.Sprintf("%06o\x00", sum))
	}
	return data
}

// survives adds to the checks of extract that a refusal is one short, printable line.
func survives(t *testing.T, archive []byte) (accepted bool) {
	t.Helper()
	_, _, err := extract(t, archive)
	if err == nil {
		return true
	}
	if text := err.Error(); len(text) > 1000 || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		t.Fatalf("unfit message %q", text)
	}
	return false
}

func TestMutatedArchivesPassOrAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	mutate := func(data []byte) []byte {
		data = slices.Clone(data)
		for range 1 + random.IntN(4) {
			data[random.IntN(len(data))] = byte(random.Uint32())
		}
		return data
	}
	for _, seed := range seeds(t) {
		for range 100 {
			survives(t, mutate(gzipOf(t, seed)))
			survives(t, gzipOf(t, withHeaderSums(mutate(seed))))
		}
	}
}

func TestRandomLayoutsPassOrAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	parts := []string{"a", "a", "b", "b", ".", "..", "", "\u00e9", "e\u0301", "._a", "__pycache__", manifestName, strings.Repeat("n", 255)}
	kinds := []byte{tar.TypeReg, tar.TypeReg, tar.TypeReg, tar.TypeDir, tar.TypeDir, tar.TypeSymlink}
	accepted := 0
	for range 400 {
		members := validWith()
		for range 1 + random.IntN(4) {
			name := "a"
			for range random.IntN(3) {
				name = parts[random.IntN(len(parts))] + "/" + name
			}
			members = append(members, special(kinds[random.IntN(len(kinds))], name, ".."))
		}
		if survives(t, archiveOf(t, members...)) {
			accepted++
		}
	}
	if accepted < 40 || accepted > 360 {
		t.Errorf("%d of 400 passed, so one outcome is hardly tested", accepted)
	}
}

func FuzzExtract(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed, true)
		f.Add(gzipOf(f, seed), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, compress bool) {
		if compress {
			data = gzipOf(t, withHeaderSums(data))
		}
		survives(t, data)
	})
}
