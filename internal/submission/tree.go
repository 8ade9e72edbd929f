package submission

import (
	"path"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
)

// A tree is the layout of a submission. It finds every clash and excess in memory,
// so that no verdict depends on a disk. Its methods take canonical names.
type tree struct {
	isFolder       map[string]bool
	files, folders int
	bytes          uint64
}

func newTree() *tree { return &tree{isFolder: map[string]bool{".": true}} }

func (t *tree) addFolder(name string) error {
	if folder, seen := t.isFolder[name]; seen {
		if !folder {
			return clash(name)
		}
		return nil
	}
	if err := t.addFolder(path.Dir(name)); err != nil {
		return err
	}
	t.isFolder[name] = true
	if t.folders++; t.folders > maxFolders {
		return contest.Refuse("%s is folder number %d and the limit is %d; %s", quote(name), t.folders, maxFolders, leaveOut)
	}
	return nil
}

func (t *tree) addFile(name string, size int64) error {
	if folder, seen := t.isFolder[name]; seen {
		if folder {
			return clash(name)
		}
		return contest.Refuse("the submission holds %s twice; %s", quote(name), repack)
	}
	if err := t.addFolder(path.Dir(name)); err != nil {
		return err
	}
	t.isFolder[name] = false
	if name == manifestName {
		if size > maxManifestBytes {
			return contest.Refuse("%s is %d bytes and the limit is %d (%s); %s",
				manifestName, size, maxManifestBytes, humanize.IBytes(maxManifestBytes), repack)
		}
		return nil
	}
	if t.files++; t.files > maxFiles {
		return contest.Refuse("%s is file number %d and the limit is %d; %s", quote(name), t.files, maxFiles, leaveOut)
	}
	if t.bytes += uint64(size); t.bytes > maxFileBytes {
		return contest.Refuse("%s brings the files to %d bytes and the limit is %d (%s); %s",
			quote(name), t.bytes, maxFileBytes, humanize.IBytes(maxFileBytes), leaveOut)
	}
	return nil
}

func clash(name string) error {
	return contest.Refuse("%s is both a file and a folder in the submission; %s", quote(name), repack)
}
