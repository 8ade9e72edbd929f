package dataset

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"graderd/internal/contest"
	"graderd/internal/input"
)

// A folder is a dataset on this host.
type folder string

func listFolder(source string) (listing, error) {
	if source == "" {
		return listing{}, contest.Refuse("no dataset was named; give a folder or hf://OWNER/REPO@TAG")
	}
	root, err := filepath.Abs(source)
	if err != nil {
		return listing{}, err
	}
	list := listing{source: root, origin: folder(root)}
	if list.metadata, err = input.ReadFile(filepath.Join(root, metadataName), maxJSONBytes); err != nil {
		return listing{}, pathFault(err, "a dataset is a folder with metadata.json and data/, or hf://OWNER/REPO@TAG")
	}
	entries, err := os.ReadDir(filepath.Join(root, "data"))
	if err != nil {
		return listing{}, pathFault(err, replaceIt)
	}
	for _, entry := range entries {
		name := "data/" + entry.Name()
		if !dataFilePattern.MatchString(name) {
			continue
		}
		// Stat follows links, which are what huggingface_hub's cache is made of.
		info, err := os.Stat(filepath.Join(root, name))
		if err != nil {
			return listing{}, pathFault(err, replaceIt)
		}
		if info.Mode().IsRegular() {
			list.files = append(list.files, dataFile{name, info.Size(), strconv.FormatInt(info.ModTime().UnixNano(), 10)})
		}
	}
	return list, nil
}

func (root folder) peek(_ context.Context, f dataFile) (readerAt, error) {
	file, err := os.Open(filepath.Join(string(root), f.Name))
	if err != nil {
		return nil, pathFault(err, replaceIt)
	}
	return file, nil
}

func (root folder) fetch(_ context.Context, f dataFile, _ string) (string, error) {
	return filepath.Join(string(root), f.Name), nil
}

// pathFault turns an error about a path that the user named into a refusal, unless the host is at fault.
func pathFault(err error, fix string) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	if errors.Is(err, fs.ErrPermission) {
		return contest.Refuse("%w; change its permissions or run as its owner", err)
	}
	switch errno {
	case syscall.ENOENT, syscall.ENOTDIR, syscall.EISDIR, syscall.ELOOP, syscall.ENAMETOOLONG:
	default:
		if ok {
			return err
		}
	}
	return contest.Refuse("%w; %s", err, fix)
}
