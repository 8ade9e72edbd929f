package submission

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func TestOrdinaryArchivesPass(t *testing.T) {
	plain := tarOf(t, validWith()...)
	global := member{Header: tar.Header{Typeflag: tar.TypeXGlobalHeader, Name: "/tmp/GlobalHead.1", PAXRecords: map[string]string{"comment": "abc"}}}
	longest := strings.Repeat("a", 255) + "/" + strings.Repeat("b", 254) + "/c"
	deepest := strings.Repeat("d/", 15) + "f"
	withManifest := func(text string, extra ...member) []byte {
		return archiveOf(t, append(extra, estimator(), file(manifestName, text))...)
	}
	for name, c := range map[string]struct {
		archive []byte
		extra   []string
	}{
		"manifest first":    {archiveOf(t, file(manifestName, manifestText()), estimator()), nil},
		"dot prefixes":      {archiveOf(t, folder("./"), file("./estimator.py", estimatorSource), file("./manifest.json", manifestText())), nil},
		"folder entries":    {archiveOf(t, validWith(folder("a/"), emptyFile("a/b/c"), folder("a/b/"), folder("a/"))...), []string{"a/b/c"}},
		"global header":     {withManifest(manifestText(), global), nil},
		"unlisted files":    {archiveOf(t, validWith(emptyFile("README.md"), emptyFile("sub/manifest.json"))...), []string{"README.md", "sub/manifest.json"}},
		"names at limits":   {archiveOf(t, validWith(emptyFile(longest), emptyFile(deepest))...), []string{longest, deepest}},
		"litter":            {archiveOf(t, validWith(emptyFile("._estimator.py"), emptyFile("__MACOSX/a"), emptyFile("a/.DS_Store"), emptyFile("a/__pycache__/b.pyc"))...), nil},
		"listed litter":     {withManifest(manifestText(emptyFile("__pycache__/e.pyc"), emptyFile("._gone")), emptyFile("__pycache__/e.pyc")), nil},
		"decomposed accent": {withManifest(manifestText(emptyFile("caf\u00e9")), emptyFile("cafe\u0301")), []string{"caf\u00e9"}},
		"Windows manifest":  {withManifest(manifestText(emptyFile(`pkg\a.py`)), emptyFile("pkg/a.py")), []string{"pkg/a.py"}},
		"BOM and CRLF":      {withManifest("\ufeff" + strings.ReplaceAll(manifestText(), "\n", "\r\n")), nil},
		"padding":           {append(gzipOf(t, plain), make([]byte, 3)...), nil},
		"two gzip streams":  {append(gzipOf(t, plain[:600]), gzipOf(t, plain[600:])...), nil},
	} {
		t.Run(name, func(t *testing.T) {
			if entry := wantFiles(t, c.archive, c.extra...); entry != (Entry{"estimator.py", "Mine"}) {
				t.Errorf("entry is %+v", entry)
			}
		})
	}
}

func TestLimitsCountNeitherManifestNorLitter(t *testing.T) {
	members := slices.Concat(
		validWith(file("weights", strings.Repeat("\x00", maxFileBytes-len(estimatorSource)))),
		numbered(48, emptyFile),
		numbered(949, func(name string) member { return file("__pycache__/"+name, "x") }))
	testbed.Must(t, Check(bytes.NewReader(archiveOf(t, members...))))
}

func TestModesIgnoreTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	wantFiles(t, archiveOf(t, validWith(folder("empty"), emptyFile("a/b/c"))...), "a/b/c")
}

func TestSystemTarArchivesPass(t *testing.T) {
	long := strings.Repeat("long", 20) + "/" + strings.Repeat("é", 40)
	dir := folderOf(t, validWith(file(long, "x"), emptyFile("__pycache__/estimator.pyc"), emptyFile("holes"))...)
	testbed.Must(t, os.Truncate(filepath.Join(dir, "holes"), 1<<20))
	for _, flags := range []string{"", "--format=ustar", "--format=pax", "-S", "--format=pax -S"} {
		t.Run(flags, func(t *testing.T) {
			wantFiles(t, run(t, "tar", append(strings.Fields(flags), "-czf", "-", "-C", dir, ".")...), long, "holes")
		})
	}
}

func TestFailedReaderIsOurFault(t *testing.T) {
	archive := archiveOf(t, validWith()...)
	// A dropped connection gives the same error as a short archive.
	for _, cause := range []error{syscall.EIO, io.ErrUnexpectedEOF} {
		for n := range len(archive) + 1 {
			err := Check(io.MultiReader(bytes.NewReader(archive[:n]), iotest.ErrReader(cause)))
			if !errors.Is(err, cause) || contest.IsRefusal(err) {
				t.Fatalf("%v after %d bytes gave %v", cause, n, err)
			}
		}
	}
}

func TestReaderThatFailsInsideAFileIsOurFault(t *testing.T) {
	archive := archiveOf(t, validWith(file("noise", noise(1<<20)))...)
	_, err := Extract(io.MultiReader(bytes.NewReader(archive[:len(archive)/2]), iotest.ErrReader(io.ErrUnexpectedEOF)), t.TempDir())
	if !errors.Is(err, io.ErrUnexpectedEOF) || contest.IsRefusal(err) {
		t.Errorf("got %v", err)
	}
}

func TestFailedDiskIsOurFault(t *testing.T) {
	archive := archiveOf(t, validWith()...)
	for dir, cause := range map[string]error{
		filepath.Join(t.TempDir(), "gone"): fs.ErrNotExist,
		folderOf(t, estimator()):           fs.ErrExist,
	} {
		if _, err := Extract(bytes.NewReader(archive), dir); !errors.Is(err, cause) || contest.IsRefusal(err) {
			t.Errorf("got %v, want %v", err, cause)
		}
	}
}
