package sandbox

import (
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
	return fscommon.GetValueByKey(dir, file, key)
}
