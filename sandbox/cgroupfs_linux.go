package sandbox

import (
	"fmt"
	"strings"

	"github.com/opencontainers/cgroups"
	"github.com/opencontainers/cgroups/fscommon"
)

// runc's own library reads and writes the control files. Its managers would read dozens for each window, where we need four.
var (
	unified      = cgroups.IsCgroup2UnifiedMode
	members      = cgroups.GetPids
	writeControl = cgroups.WriteFile
)

// readControl returns the number after key in a control file, or the file's only number if key is empty.
func readControl(dir, file, key string) (uint64, error) {
	if key == "" {
		return fscommon.GetCgroupParamUint(dir, file)
	}
	// The library's GetValueByKey gives 0 for a missing key, which would pass for "never killed".
	text, err := cgroups.ReadFile(dir, file)
	if err != nil {
		return 0, err
	}
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, key+" ") {
			_, value, err := fscommon.ParseKeyValue(line)
			return value, err
		}
	}
	return 0, fmt.Errorf("%s in %s has no %s", file, dir, key)
}
