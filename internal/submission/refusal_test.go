package submission

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

const (
	thenRepack   = "; make the archive with `whest package`"
	thenLeaveOut = "; list what the estimator doesn't need in .whestignore and package it again"
)

func TestWrongFormatsAreNamed(t *testing.T) {
	const notTarGz = ", not a .tar.gz archive" + thenRepack
	good := archiveOf(t, validWith()...)
	badSum := slices.Clone(good)
	badSum[len(badSum)-6] ^= 1
	badHeader := tarOf(t, validWith()...)
	badHeader[2*tarBlockBytes] ^= 1
	for message, archive := range map[string][]byte{
		"the submission is an empty file" + notTarGz:                                    nil,
		"the submission is a zip file" + notTarGz:                                       []byte("PK\x03\x04rest"),
		"the submission is an xz file" + notTarGz:                                       []byte("\xfd7zXZ\x00"),
		"the submission is an uncompressed tar file" + notTarGz:                         tarOf(t, validWith()...),
		`the submission is a file that starts with "<html>\n"` + notTarGz:               []byte("<html>\n"),
		"the submission is a gzip file with no tar archive inside" + thenRepack:         gzipOf(t, []byte(estimatorSource)),
		"the archive is cut short after 200 bytes" + thenRepack + " and send all of it": good[:200],
		"the archive is damaged (gzip: invalid checksum)" + thenRepack:                  badSum,
		"the archive is damaged (archive/tar: invalid tar header)" + thenRepack:         gzipOf(t, badHeader),
	} {
		_, _, err := extract(t, archive)
		wantRefusal(t, err, message)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	archive := archiveOf(t, validWith()...)
	for n := range len(archive) {
		if err := Check(bytes.NewReader(archive[:n])); !contest.IsRefusal(err) {
			t.Fatalf("%d of %d bytes gave %v", n, len(archive), err)
		}
	}
}

func TestBadMembersAreRefused(t *testing.T) {
	cut := `"` + strings.Repeat("a", 80) + `"...`
	deep := strings.Repeat("d/", 16) + "f"
	for _, c := range []struct {
		extra   []member
		message string
	}{
		{[]member{emptyFile("../out")}, `the path "../out" is absolute or contains ".."` + thenRepack},
		{[]member{emptyFile("__MACOSX/../../out")}, `the path "__MACOSX/../../out" is absolute or contains ".."` + thenRepack},
		{[]member{emptyFile("/out")}, `the path "/out" is absolute or contains ".."` + thenRepack},
		{[]member{emptyFile("caf\xe9")}, `the name "caf\xe9" is not UTF-8 text; rename it`},
		{[]member{emptyFile(strings.Repeat("a", 256))}, "the name " + cut + " is 256 bytes long and the limit is 255; shorten it"},
		{[]member{emptyFile(strings.Repeat("a", 513))}, "the path " + cut + " is 513 bytes long and the limit is 512; shorten it"},
		{[]member{emptyFile(deep)}, `the path "` + deep + `" is 17 levels deep and the limit is 16; move it up`},
		{[]member{special(tar.TypeSymlink, "a", "..")}, `"a" is a link, and only files and folders are taken; replace it with a copy of ".."`},
		{[]member{special(tar.TypeLink, "a", "estimator.py")}, `"a" is a link, and only files and folders are taken; replace it with a copy of "estimator.py"`},
		{[]member{special(tar.TypeChar, "a", "")}, `"a" is a device, pipe or other special file, and only files and folders are taken; remove it`},
		{[]member{emptyFile("./estimator.py")}, `the submission holds "estimator.py" twice` + thenRepack},
		{[]member{emptyFile(manifestName)}, `the submission holds "manifest.json" twice` + thenRepack},
		{[]member{emptyFile("\u00e9"), emptyFile("e\u0301")}, "the submission holds \"\u00e9\" twice" + thenRepack},
		{[]member{emptyFile("a"), emptyFile("a/b/c")}, `"a" is both a file and a folder in the submission` + thenRepack},
		{[]member{emptyFile("a/b"), emptyFile("a")}, `"a" is both a file and a folder in the submission` + thenRepack},
		{[]member{emptyFile(".")}, `"." is both a file and a folder in the submission` + thenRepack},
		{numbered(50, emptyFile), `"50" is file number 51 and the limit is 50` + thenLeaveOut},
		{numbered(251, folder), `"251" is folder number 251 and the limit is 250` + thenLeaveOut},
		{slices.Repeat([]member{emptyFile("._a")}, 999), "the archive has more than the limit of 1000 members, counting folders and caches" + thenRepack},
	} {
		_, _, err := extract(t, archiveOf(t, validWith(c.extra...)...))
		wantRefusal(t, err, c.message)
	}
}

func TestNULInANameIsRefused(t *testing.T) {
	// Only a PAX record can carry one, and the tar writer won't.
	data := bytes.Replace(tarOf(t, validWith(emptyFile("é@"))...), []byte("path=é@"), []byte("path=é\x00"), 1)
	_, _, err := extract(t, gzipOf(t, data))
	wantRefusal(t, err, "the archive is damaged (archive/tar: invalid tar header)"+thenRepack)
}

func TestBadManifestsAreRefused(t *testing.T) {
	hash := hashOf(estimatorSource)
	for _, c := range []struct{ from, to, message string }{
		{`"files":`, `files:`, "manifest.json can't be read (not valid JSON at line 3: invalid character 'f' looking for beginning of object key string)" + thenRepack},
		{`"1.0"`, `1.0`, "manifest.json can't be read (schema_version must be text in quotes; found number)" + thenRepack},
		{`"1.0"`, `"1.1"`, `manifest.json has schema_version "1.1" and only "1.0" is supported` + thenRepack + " from this round's whestbench"},
		{`"2.0"`, `"1.0"`, `manifest.json has api_version "1.0" and only "2.0" is supported` + thenRepack + " from this round's whestbench"},
		{`"api_version"`, `"other"`, "manifest.json has no api_version" + thenRepack},
		{`"module"`, `"other"`, "manifest.json has no entrypoint.module" + thenRepack},
		{`"files"`, `"other"`, "manifest.json has no files list" + thenRepack},
		{`"name"`, `"other"`, "manifest.json has no name for one of its files" + thenRepack},
		{`"estimator"`, `"../main"`, `the archive has no file "../main.py", which manifest.json names as its entry point` + thenRepack},
		{`"Mine"`, `"a\u0000"`, `manifest.json has entrypoint.class "a\x00", which is not a class name of at most 255 bytes` + thenRepack},
		{`"estimator.py"`, `"pkg/"`, `manifest.json lists "pkg/", which is not a file in the archive` + thenRepack},
		{hash, "abc", `"estimator.py" has SHA-256 ` + hash + ` but manifest.json says "abc"` + thenRepack + " after your last edit"},
		{manifestText(), strings.Repeat(" ", 262145), "manifest.json is 262145 bytes and the limit is 262144 (256 KiB)" + thenRepack},
	} {
		text := strings.Replace(manifestText(), c.from, c.to, 1)
		_, _, err := extract(t, archiveOf(t, estimator(), folder("pkg/"), file(manifestName, text)))
		wantRefusal(t, err, c.message)
	}
}

func TestWrappedArchiveIsToldFromOneWithoutManifest(t *testing.T) {
	_, _, err := extract(t, archiveOf(t, estimator()))
	wantRefusal(t, err, "the archive has no manifest.json"+thenRepack)
	_, _, err = extract(t, archiveOf(t, file("mine/estimator.py", estimatorSource), file("mine/manifest.json", manifestText())))
	wantRefusal(t, err, "manifest.json is inside the folder \"mine\" and must be at the top of the archive; "+
		"pack the folder's contents, or make the archive with `whest package`")
}

// announce is a tar header with no content after it.
func announce(t *testing.T, name string, size int64) []byte {
	t.Helper()
	var out bytes.Buffer
	testbed.Must(t, tar.NewWriter(&out).WriteHeader(plainHeader(name, size)))
	return out.Bytes()
}

func TestOversizedFileIsRefusedBeforeItIsRead(t *testing.T) {
	for _, size := range []int64{maxFileBytes + 1, 1<<63 - 1} {
		_, _, err := extract(t, gzipOf(t, announce(t, "weights", size)))
		wantRefusal(t, err, fmt.Sprintf(`"weights" brings the files to %d bytes and the limit is 52428800 (50 MiB)`, size)+thenLeaveOut)
	}
}

// endless repeats its bytes for ever.
type endless struct{ unit, rest []byte }

func (e *endless) Read(p []byte) (int, error) {
	if len(e.rest) == 0 {
		e.rest = e.unit
	}
	n := copy(p, e.rest)
	e.rest = e.rest[n:]
	return n, nil
}

func TestEndlessArchivesAreRefusedInBoundedMemory(t *testing.T) {
	const unpacksTooFar = "the archive unpacks to more than the limit of 80 MiB, counting headers and caches" + thenRepack
	const tooLarge = "the archive is larger than the limit of 64 MiB" + thenLeaveOut
	const filler = "the archive has more than the limit of 1.0 MiB of filler that unpacks to nothing" + thenRepack
	zeros, noise := make([]byte, 1<<20), make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	commented := emptyFile("a")
	commented.PAXRecords = map[string]string{"comment": strings.Repeat("x", 1<<19)}
	pax := tarOf(t, commented)
	pax = pax[:len(pax)-3*tarBlockBytes]
	good := archiveOf(t, validWith()...)
	for name, c := range map[string]struct {
		start, unit []byte
		message     string
	}{
		"litter":             {gzipOf(t, announce(t, "._big", 1<<40)), gzipOf(t, zeros), unpacksTooFar},
		"PAX headers":        {nil, gzipOf(t, pax), unpacksTooFar},
		"after the tar":      {good, gzipOf(t, zeros), unpacksTooFar},
		"after the gzip":     {good, zeros, filler},
		"empty gzip streams": {nil, bytes.Repeat(gzipOf(t, nil), 1000), filler},
		// Four blocks of ten bits each, after gzip's header.
		"empty deflate blocks": {good[:10], bytes.Repeat([]byte{0x02, 0x08, 0x20, 0x80, 0x00}, 1000), filler},
		"incompressible":       {good, gzipOf(t, noise), tooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			r := &heapWatcher{r: io.MultiReader(bytes.NewReader(c.start), &endless{unit: c.unit})}
			wantRefusal(t, Check(r), c.message)
			if r.peak > 16<<20 {
				t.Errorf("the heap held %d bytes", r.peak)
			}
		})
	}
}

// A heapWatcher measures the live heap at reads 1, 2, 4, 8 and so on.
type heapWatcher struct {
	r           io.Reader
	reads, peak uint64
}

func (h *heapWatcher) Read(p []byte) (int, error) {
	if h.reads++; h.reads&(h.reads-1) == 0 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		h.peak = max(h.peak, stats.HeapAlloc)
	}
	return h.r.Read(p)
}
