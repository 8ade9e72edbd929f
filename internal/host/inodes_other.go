//go:build !linux

package host

import "errors"

func pipeInode() (uint32, error) { return 0, errors.ErrUnsupported }

func memfdInode() (uint32, error) { return 0, errors.ErrUnsupported }

func allowedCores() ([]int, error) { return nil, errors.ErrUnsupported }

func onCore(int, func() error) error { return errors.ErrUnsupported }
