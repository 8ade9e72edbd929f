//go:build !linux

package host

import (
	"errors"
	"runtime"
)

func pipeInode() (uint32, error) { return 0, errors.ErrUnsupported }

func memfdInode() (uint32, error) { return 0, errors.ErrUnsupported }

func allowedCores() (cores []int, _ error) {
	for core := range runtime.NumCPU() {
		cores = append(cores, core)
	}
	return cores, nil
}

func onCore(int, func() error) error { return errors.ErrUnsupported }
