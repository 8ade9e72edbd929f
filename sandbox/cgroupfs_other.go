//go:build !linux

package sandbox

import "errors"

func unified() bool                              { return false }
func members(string) ([]int, error)              { return nil, errors.ErrUnsupported }
func writeControl(_, _, _ string) error          { return errors.ErrUnsupported }
func readControl(_, _, _ string) (uint64, error) { return 0, errors.ErrUnsupported }
