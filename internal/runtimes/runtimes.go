// Package runtimes keeps the versions of flopscope that an admin has added to a host.
package runtimes

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"graderd/internal/contest"
)

var versionPattern = regexp.MustCompile(`^\d{1,4}(\.\d{1,4}){1,3}((a|b|rc|\.post|\.dev)\d{1,4})?$`)

// CheckVersion refuses what is not the plain number of a release.
func CheckVersion(version string) error {
	if !versionPattern.MatchString(version) {
		return contest.Refuse("%.40q is not a version; write one such as 0.12.4", version)
	}
	return nil
}

var number = regexp.MustCompile(`\d+`)

// Compare orders versions by their numbers.
func Compare(a, b string) int {
	numbers := func(version string) (all []int) {
		for _, digits := range number.FindAllString(version, -1) {
			n, _ := strconv.Atoi(digits) // CheckVersion bounds them
			all = append(all, n)
		}
		return all
	}
	return cmp.Or(slices.Compare(numbers(a), numbers(b)), cmp.Compare(a, b))
}

// Merge sorts lists of versions into one. Where two have the same, the first counts.
func Merge(lists ...[]contest.Runtime) []contest.Runtime {
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b contest.Runtime) int { return Compare(a.Version, b.Version) })
	return slices.CompactFunc(all, func(a, b contest.Runtime) bool { return a.Version == b.Version })
}

// Versions names them.
func Versions(all []contest.Runtime) (versions []string) {
	for _, r := range all {
		versions = append(versions, r.Version)
	}
	return versions
}

// Previous is the last of sorted versions that comes before this one, or else the first.
func Previous(versions []string, version string) string {
	at, _ := slices.BinarySearchFunc(versions, version, Compare)
	return versions[max(0, at-1)]
}

// A Folder holds the versions that were added to a host, one file each.
type Folder string

// FolderIn is that of a state directory.
func FolderIn(stateDir string) Folder { return Folder(filepath.Join(stateDir, "runtimes")) }

// A file is a line of JSON, and then the archive.
func (f Folder) file(version string) string { return filepath.Join(string(f), version+".flopscope") }

// Put replaces what the folder has of the version.
func (f Folder) Put(r contest.Runtime, archive []byte) (err error) {
	defer contest.Doing(&err, "keep flopscope %s", r.Version)
	if err := CheckVersion(r.Version); err != nil {
		return err
	}
	head, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return err
	}
	content := slices.Concat(head, []byte("\n"), archive)
	return renameio.WriteFile(f.file(r.Version), content, 0o644, renameio.WithTempDir(string(f)), renameio.WithStaticPermissions(0o644))
}

// Get fails unless the folder has the version, undamaged.
func (f Folder) Get(version string) (r contest.Runtime, archive []byte, err error) {
	data, err := os.ReadFile(f.file(version))
	if err != nil {
		return r, nil, fmt.Errorf("this host lacks flopscope %s; run `graderd runtime add %[1]s`: %w", version, err)
	}
	head, archive, _ := bytes.Cut(data, []byte("\n"))
	if json.Unmarshal(head, &r) != nil || r.Version != version || r.SHA256 != fmt.Sprintf("%x", sha256.Sum256(archive)) {
		return r, nil, fmt.Errorf("%s is damaged; run `graderd runtime add %s` again", f.file(version), version)
	}
	return r, archive, nil
}

// List leaves out what is damaged.
func (f Folder) List() (all []contest.Runtime) {
	files, _ := os.ReadDir(string(f)) // a host may have no folder
	for _, file := range files {
		if r, _, err := f.Get(strings.TrimSuffix(file.Name(), ".flopscope")); err == nil {
			all = append(all, r)
		}
	}
	return all
}
