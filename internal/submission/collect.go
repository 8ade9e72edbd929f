package submission

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"graderd/internal/contest"
)

// A localFile is a file on disk and its name in the archive.
type localFile struct {
	name, path string
	size       int64
}

// collect lists the files of a folder that belong in its archive, sorted by name.
// Links, special files and litter are left out.
func collect(folder string) ([]localFile, error) {
	root, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	rules, err := loadIgnoreRules(root)
	if err != nil {
		return nil, err
	}
	if err := requireEntryFile(root, rules); err != nil {
		return nil, err
	}
	var files []localFile
	layout := newTree()
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		if rules.excludesName(entry.Name()) {
			if entry.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		relative, err := filepath.Rel(root, path)
		if err != nil || !entry.Type().IsRegular() || rules.excludesFile(relative) {
			return err
		}
		name, err := memberName(relative)
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files = append(files, localFile{name: name, path: path, size: info.Size()})
		return layout.addFile(name, info.Size())
	})
	slices.SortFunc(files, func(a, b localFile) int { return strings.Compare(a.name, b.name) })
	return files, err
}

func requireEntryFile(root string, rules ignoreRules) error {
	info, err := os.Lstat(filepath.Join(root, entryFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return contest.Refuse("the folder has no %s at its top; give your estimator's file that name, or submit that one file", entryFile)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return contest.Refuse("%s is a link or a folder, not a plain file; put the file itself there", entryFile)
	case rules.excludesFile(entryFile):
		return contest.Refuse("a pattern in .gitignore or .whestignore leaves out %s; remove that pattern", entryFile)
	default:
		return nil
	}
}
