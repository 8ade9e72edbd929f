package submission

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

var venv = testbed.Path(".venv", "bin") + "/"

func TestPackPicksTheFilesThatWhestPackageDoes(t *testing.T) {
	kept := []string{
		"helper.py", "pkg/__init__.py", "pkg/données.npz", ".hidden", "environment.py", "# comment",
		"rooted.txt", "docs/deep/a.md", "run_x.csv",
	}
	members := []member{
		estimator(),
		file(".gitignore", "# comment\r\n\r\n*.log\r\n!keep.log\r\nbuild/\r\n/rooted.txt\r\n"),
		file(".whestignore", "  data/*.bin  \ndocs/deep\nrun_[!a-z].csv\n"),
		special(tar.TypeSymlink, "link.py", "helper.py"),
		special(tar.TypeSymlink, "linked", "pkg"),
	}
	for _, name := range append([]string{
		"a.log", "keep.log", "pkg/build/a.py", "data/sub/a.bin", "run_1.csv", "._helper.py", "pkg/.DS_Store",
		".git/HEAD", ".hg/a", ".svn/a", ".venv/a", "venv/a", "pkg/env/a", "__pycache__/a", "a.pyc", "a.pyo",
		".mypy_cache/a", ".pytest_cache/a", ".ruff_cache/a", ".ipynb_checkpoints/a", "a.tar.gz", "a.tgz", "a.zip",
		"manifest.json", "pkg/manifest.json", ".env", ".env.local", "pkg/A.PEM", "a.key", "a.p12", "a.pfx", "a.keystore",
		"a.jks", "id_rsa.pub", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".pypirc", ".npmrc", ".aws/a", ".ssh/a",
		".gnupg/a", "Credentials/a", "credentials.json",
	}, kept...) {
		members = append(members, emptyFile(name))
	}
	dir := folderOf(t, members...)
	output := filepath.Join(t.TempDir(), "reference.tar.gz")
	run(t, venv+"whest", "package", "--yes", "--estimator", dir, "--output", output)
	reference, err := os.ReadFile(output)
	testbed.Must(t, err)
	if entry := wantFiles(t, reference, kept...); entry != (Entry{"estimator.py", "Mine"}) {
		t.Errorf("the reference's entry is %+v", entry)
	}
	if entry := wantFiles(t, pack(t, dir), kept...); entry != (Entry{File: "estimator.py"}) {
		t.Errorf("our entry is %+v", entry)
	}
}

func TestGlobsMatchAsInPython(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(alphabet string, longest int) string {
		letters, out := []rune(alphabet), make([]rune, random.IntN(longest+1))
		for i := range out {
			out[i] = letters[random.IntN(len(letters))]
		}
		return string(out)
	}
	cases := make([][2]string, 20000)
	for i := range cases {
		cases[i] = [2]string{word(`abé/\**?[[]]!-^`, 7), word(`abé/\[]!-^`, 3)}
	}
	data, err := json.Marshal(cases)
	testbed.Must(t, err)
	answers := run(t, venv+"python", "-c",
		"import fnmatch, json, sys; print(*(int(fnmatch.fnmatch(t, g)) for g, t in json.load(open(sys.argv[1], 'rb'))), sep='')",
		filepath.Join(folderOf(t, file("cases", string(data))), "cases"))
	for i, c := range cases {
		if got := matchGlob([]rune(c[0]), []rune(c[1])); got != (answers[i] == '1') {
			t.Errorf("%q against %q: got %t", c[0], c[1], got)
		}
	}
}

func TestSameContentPacksToSameBytes(t *testing.T) {
	first := folderOf(t, estimator(), file("a/b", "x"))
	second := folderOf(t, file("a/b", "x"), estimator(), emptyFile("._estimator.py"))
	testbed.Must(t, os.Chtimes(filepath.Join(second, "a/b"), time.Time{}, time.Unix(1e9, 0)))
	testbed.Must(t, os.Chmod(filepath.Join(second, "a/b"), 0o755))
	link := filepath.Join(folderOf(t, special(tar.TypeSymlink, "link", second)), "link")
	if !bytes.Equal(pack(t, first), pack(t, link)) {
		t.Error("the archives differ")
	}
}

func TestOneFileBecomesTheEstimator(t *testing.T) {
	dir := folderOf(t, file("01_mine.py", estimatorSource), emptyFile("sibling.py"))
	wantFiles(t, pack(t, filepath.Join(dir, "01_mine.py")))
}

func TestExistingArchiveIsCopied(t *testing.T) {
	archive := archiveOf(t, validWith()...)
	if !bytes.Equal(pack(t, filepath.Join(folderOf(t, file("upload", string(archive))), "upload")), archive) {
		t.Error("the copy differs")
	}
}

func TestBadFoldersAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	for message, members := range map[string][]member{
		"the folder has no estimator.py at its top; give your estimator's file that name, or submit that one file": {emptyFile("sub/estimator.py")},
		"estimator.py is a link or a folder, not a plain file; put the file itself there":                          {emptyFile("a"), special(tar.TypeSymlink, "estimator.py", "a")},
		"a pattern in .gitignore or .whestignore leaves out estimator.py; remove that pattern":                     {estimator(), file(".whestignore", "\ufeff*.py")},
		`"estimator.py" is file number 51 and the limit is 50` + thenLeaveOut:                                      append(numbered(50, emptyFile), estimator()),
	} {
		wantRefusal(t, Pack(folderOf(t, members...), fullDisk{}), message)
	}
}

func TestOversizedPathsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	const tooMuch = `"estimator.py" brings the files to 67108865 bytes and the limit is 52428800 (50 MiB)` + thenLeaveOut
	dir := folderOf(t, estimator(), emptyFile("a.tar.gz"))
	testbed.Must(t, os.Truncate(filepath.Join(dir, "estimator.py"), MaxArchiveBytes+1))
	testbed.Must(t, os.Truncate(filepath.Join(dir, "a.tar.gz"), MaxArchiveBytes+1))
	for name, message := range map[string]string{
		".":            tooMuch,
		"estimator.py": tooMuch,
		"a.tar.gz":     "the archive is larger than the limit of 64 MiB" + thenLeaveOut,
	} {
		wantRefusal(t, Pack(filepath.Join(dir, name), fullDisk{}), message)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestMissingPathAndFailedWriterAreNotRefusals(t *testing.T) {
	if err := Pack(filepath.Join(t.TempDir(), "gone"), io.Discard); !errors.Is(err, fs.ErrNotExist) || contest.IsRefusal(err) {
		t.Errorf("a missing path gave %v", err)
	}
	if err := Pack(folderOf(t, estimator()), fullDisk{}); !errors.Is(err, syscall.ENOSPC) || contest.IsRefusal(err) {
		t.Errorf("a full disk gave %v", err)
	}
}
