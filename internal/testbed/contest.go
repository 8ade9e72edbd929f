package testbed

import (
	"io"
	"strings"
)

// Archive stands in for a submission's where no worker runs.
func Archive(content string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))
}
