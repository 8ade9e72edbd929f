package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize"

	"graderd/internal/input"
)

const (
	metadataName  = "metadata.json"
	schemaVersion = "3.0"
	usualSplit    = "public"

	maxJSONBytes   = 64 << 20
	maxWidth       = 16384
	maxDepth       = 4096
	maxWeightBytes = 1 << 30 // of one MLP
	maxMLPs        = 1_000_000
	maxSplitName   = 100
)

var splitPattern = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

// metadata is the part of metadata.json that grading depends on.
type metadata struct {
	SchemaVersion string       `json:"schema_version"`
	SeedProtocol  seedProtocol `json:"seed_protocol"`
	Width         input.Whole  `json:"width"`
	Depth         input.Whole  `json:"depth"`
	Samples       input.Whole  `json:"n_samples"`
	Partial       bool         `json:"is_partial"`

	// A dataset has either these two,
	Split string      `json:"split"`
	MLPs  input.Whole `json:"n_mlps"`
	// or these.
	Splits       map[string]splitMetadata `json:"splits"`
	DefaultSplit string                   `json:"default_split"`
}

type splitMetadata struct {
	MLPs input.Whole `json:"n_mlps"`
}

func (d *Dataset) readMetadata(data []byte) error {
	var m metadata
	if err := input.JSON(data, &m); err != nil {
		return err
	}
	if m.SchemaVersion != schemaVersion {
		return fmt.Errorf("schema_version is %q but only %q can be read; bake the dataset again", m.SchemaVersion, schemaVersion)
	}
	if m.Partial {
		return errors.New("is_partial is true, so this is one slice of a bake; join the slices with `whest dataset merge`")
	}
	d.Width, d.Depth, d.SeedProtocol = int(m.Width), int(m.Depth), m.SeedProtocol.Version
	d.Samples = max(0, int64(m.Samples))
	if err := checkShape(d.Width, d.Depth); err != nil {
		return err
	}
	if err := d.readSplits(m); err != nil {
		return err
	}
	var err error
	d.salt, err = m.SeedProtocol.resolve()
	return err
}

func (d *Dataset) readSplits(m metadata) error {
	if m.Splits == nil {
		m.DefaultSplit = cmp.Or(m.Split, usualSplit)
		m.Splits = map[string]splitMetadata{m.DefaultSplit: {m.MLPs}}
	}
	if len(m.Splits) == 0 {
		return errors.New("splits is empty; list at least one split")
	}
	d.Splits = map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(m.Splits)) {
		d.Splits[name] = int(m.Splits[name].MLPs)
		if err := checkSplit(name, d.Splits[name]); err != nil {
			return err
		}
	}
	d.defaultSplit = m.DefaultSplit
	if _, ok := d.Splits[d.defaultSplit]; !ok && d.defaultSplit != "" {
		return fmt.Errorf("default_split is %q; it must be one of: %s", d.defaultSplit, d.splitNames())
	}
	return nil
}

func checkShape(width, depth int) error {
	if err := cmp.Or(checkCount("width", width, maxWidth), checkCount("depth", depth, maxDepth)); err != nil {
		return err
	}
	if size := 4 * uint64(depth) * uint64(width) * uint64(width); size > maxWeightBytes {
		return fmt.Errorf("an MLP of %dx%d has %s of weights and the limit is %s; use a smaller width or depth",
			width, depth, humanize.IBytes(size), humanize.IBytes(maxWeightBytes))
	}
	return nil
}

func checkSplit(name string, mlps int) error {
	if len(name) > maxSplitName || !splitPattern.MatchString(name) {
		return fmt.Errorf("%q is not a split name; use up to %d lower-case letters, digits and single hyphens, starting with a letter", name, maxSplitName)
	}
	return checkCount("n_mlps of split "+name, mlps, maxMLPs)
}

func checkCount(name string, value, limit int) error {
	if value < 1 || value > limit {
		return fmt.Errorf("%s is %d; set it to a number from 1 to %d", name, value, limit)
	}
	return nil
}
