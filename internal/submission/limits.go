// Package submission packs, checks and unpacks participants' archives, and never runs their code.
//
// An archive is a gzipped tar with manifest.json at its top, as `whest package` writes it.
// Whatever is wrong with one is a contest.Refusal; any other error is a fault of ours.
package submission

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
)

// MaxArchiveBytes bounds an archive as it is sent, compressed.
const MaxArchiveBytes = 64 << 20

// The contest's limits, which count neither the manifest nor litter.
const (
	maxFiles     = 50
	maxFileBytes = 50 << 20 // of all files together
)

// Our limits, which bound the work that an archive can cause.
const (
	maxMembers       = 1000 // folders and litter included
	maxFolders       = 250  // listed or implied
	maxDepth         = 16
	maxPathBytes     = 512
	maxNameBytes     = 255 // one part of a path; what file systems allow
	maxManifestBytes = 256 << 10
	maxTarBytes      = 80 << 20 // everything that comes out of gzip: headers, litter and padding too
	maxFillerBytes   = 1 << 20  // read beyond twice what has come out of gzip; no compressor expands that much
)

// Limits says the contest's limits in words.
func Limits() string { return fmt.Sprintf("%s and %d files", humanize.IBytes(maxFileBytes), maxFiles) }

func archiveTooLarge() error {
	return contest.Refuse("the archive is larger than the limit of %s; %s", humanize.IBytes(MaxArchiveBytes), leaveOut)
}
