package submission

import (
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Source is a Python file of an archive.
type Source struct{ Name, Text string }

// Sources reads an archive by the rules of Extract, and writes nothing. The entry's own file comes first.
func Sources(r io.Reader) ([]Source, error) {
	files := pythonFiles{}
	entry, err := unpack(r, files)
	if err != nil {
		return nil, err
	}
	sources := []Source{{entry.File, files[entry.File]}}
	delete(files, entry.File)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sources = append(sources, Source{name, files[name]})
	}
	return sources, nil
}

type pythonFiles map[string]string

func (pythonFiles) makeFolder(string) error { return nil }

func (p pythonFiles) writeFile(name string, content io.Reader) error {
	if path.Ext(name) != ".py" {
		return nowhere{}.writeFile(name, content)
	}
	var text strings.Builder
	_, err := io.Copy(&text, content)
	p[name] = text.String()
	return err
}
