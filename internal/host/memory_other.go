//go:build !linux

package host

import "errors"

func mountMemory(string) error { return errors.ErrUnsupported }

func unmount(string) {}
