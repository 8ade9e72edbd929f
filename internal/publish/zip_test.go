package publish

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"graderd/internal/testbed"
)

// zipped packs a folder, and then whatever more adds.
func zipped(t *testing.T, dir string, more func(*zip.Writer)) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	testbed.Must(t, archive.AddFS(os.DirFS(dir)))
	more(archive)
	testbed.Must(t, archive.Close())
	return testbed.File(t, "results.zip", data.String())
}

func addMember(t *testing.T, archive *zip.Writer, name string, mode fs.FileMode, content []byte) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(mode)
	member, err := archive.CreateHeader(header)
	testbed.Must(t, err)
	_, err = member.Write(content)
	testbed.Must(t, err)
}

func TestAZipFileVerifiesAsItsFolderDoes(t *testing.T) {
	dir := format1(t)
	got := Verify(zipped(t, dir, func(*zip.Writer) {}))
	wantProblem(t, got, "")
	if want := Verify(dir); got.Digest != want.Digest || got.Entries != 3 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	put(t, dir, pageFile, "other results")
	wantProblem(t, Verify(zipped(t, dir, func(*zip.Writer) {})), "index.html was changed")
}

func TestOddMembersOfAZipFileAreNamed(t *testing.T) {
	for name, want := range map[string]string{
		"notes.txt":                     "notes.txt was added",
		pageFile:                        `has "index.html" twice`,
		"../" + pageFile:                "no file of a published folder",
		"/" + pageFile:                  "no file of a published folder",
		`predictions\a2.npy`:            "no file of a published folder",
		strings.Repeat("a/", 999) + "a": "no file of a published folder",
		pageFile + "/inner":             "cannot be listed",
	} {
		path := zipped(t, format1(t), func(archive *zip.Writer) { addMember(t, archive, name, 0o644, nil) })
		wantProblem(t, Verify(path), want)
	}
}

func TestALinkInAZipFileIsNoFile(t *testing.T) {
	dir := format1(t)
	html, err := os.ReadFile(filepath.Join(dir, pageFile))
	testbed.Must(t, err)
	testbed.Must(t, os.Remove(filepath.Join(dir, pageFile)))
	path := zipped(t, dir, func(archive *zip.Writer) { addMember(t, archive, pageFile, fs.ModeSymlink, html) })
	wantProblem(t, Verify(path), "index.html is missing")
}

func TestCostlyZipFilesAreRefusedCheaply(t *testing.T) {
	for want, more := range map[string]func(*zip.Writer){
		"unpack it and verify the folder": func(archive *zip.Writer) { addMember(t, archive, resultsFile, 0o644, make([]byte, 40<<20)) },
		"its list of files is larger": func(archive *zip.Writer) {
			for n := range 200 {
				addMember(t, archive, fmt.Sprintf("%060000d", n), 0o644, nil)
			}
		},
	} {
		path := zipped(t, t.TempDir(), more)
		testbed.AllocatesAtMost(t, 30, func() { wantProblem(t, Verify(path), want) })
	}
}

func TestAPathThatIsNeitherFolderNorZipFileSaysSo(t *testing.T) {
	wantProblem(t, Verify(testbed.File(t, "results.zip", "a download that broke off")), "neither a folder nor a whole zip file")
	wantProblem(t, Verify(filepath.Join(t.TempDir(), "absent")), "absent: no such file or directory")
}
