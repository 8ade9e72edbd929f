package submission

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"graderd/internal/contest"
	"graderd/internal/input"
)

const (
	manifestName  = "manifest.json"
	schemaVersion = "1.0"
	apiVersion    = "2.0"
)

// Entry says which class of which file to load. Class is empty when the loader must choose.
type Entry struct {
	File  string // slash-separated and relative, such as "estimator.py"
	Class string
}

// A manifest has the fields that matter to grading. The rest, python.min_version
// included, only describe the packager's machine.
type manifest struct {
	SchemaVersion string       `json:"schema_version"`
	APIVersion    string       `json:"api_version"`
	Entrypoint    entrypoint   `json:"entrypoint"`
	Files         []listedFile `json:"files"`
}

type entrypoint struct {
	Module string `json:"module"`
	Class  string `json:"class,omitempty"`
}

type listedFile struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// verifyManifest holds a manifest against the SHA-256 of each file in the archive.
func verifyManifest(data []byte, hashes map[string]string) (Entry, error) {
	var m manifest
	if err := input.JSON(data, &m); err != nil {
		return Entry{}, contest.Refuse("%s can't be read (%w); %s", manifestName, err, repack)
	}
	if err := verifyVersion("schema_version", m.SchemaVersion, schemaVersion); err != nil {
		return Entry{}, err
	}
	if err := verifyVersion("api_version", m.APIVersion, apiVersion); err != nil {
		return Entry{}, err
	}
	entry, err := m.Entrypoint.resolve(hashes)
	if err != nil {
		return Entry{}, err
	}
	if m.Files == nil {
		return Entry{}, missingField("files list")
	}
	for _, file := range m.Files {
		if err := file.verify(hashes); err != nil {
			return Entry{}, err
		}
	}
	return entry, nil
}

func verifyVersion(field, found, supported string) error {
	switch found {
	case supported:
		return nil
	case "":
		return missingField(field)
	default:
		return contest.Refuse("%s has %s %s and only %q is supported; %s from this round's whestbench",
			manifestName, field, quote(found), supported, repack)
	}
}

func (e entrypoint) resolve(hashes map[string]string) (Entry, error) {
	if e.Module == "" {
		return Entry{}, missingField("entrypoint.module")
	}
	file := canonical(e.Module + ".py")
	if _, ok := hashes[file]; !ok {
		return Entry{}, contest.Refuse("the archive has no file %s, which %s names as its entry point; %s", quote(file), manifestName, repack)
	}
	if len(e.Class) > maxNameBytes || strings.ContainsFunc(e.Class, unicode.IsControl) {
		return Entry{}, contest.Refuse("%s has entrypoint.class %s, which is not a class name of at most %d bytes; %s",
			manifestName, quote(e.Class), maxNameBytes, repack)
	}
	return Entry{File: file, Class: e.Class}, nil
}

func (f listedFile) verify(hashes map[string]string) error {
	if f.Name == "" {
		return missingField("name for one of its files")
	}
	name := canonical(f.Name)
	if _, ok := hashes[name]; !ok {
		// On Windows, `whest package` writes backslashes in the manifest and slashes in the tar.
		name = canonical(strings.ReplaceAll(f.Name, `\`, "/"))
	}
	hash, ok := hashes[name]
	switch {
	case isLitter(name):
		return nil
	case !ok:
		return contest.Refuse("%s lists %s, which is not a file in the archive; %s", manifestName, quote(f.Name), repack)
	case !strings.EqualFold(hash, f.SHA256):
		return contest.Refuse("%s has SHA-256 %s but %s says %s; %s after your last edit",
			quote(name), hash, manifestName, quote(f.SHA256), repack)
	default:
		return nil
	}
}

func missingField(field string) error {
	return contest.Refuse("%s has no %s; %s", manifestName, field, repack)
}

// missingManifest tells an archive of a submission's folder from one with no manifest at all.
func missingManifest(hashes map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(hashes)) {
		if path.Base(name) == manifestName {
			return contest.Refuse("%s is inside the folder %s and must be at the top of the archive; pack the folder's contents, or %s",
				manifestName, quote(path.Dir(name)), repack)
		}
	}
	return contest.Refuse("the archive has no %s; %s", manifestName, repack)
}
