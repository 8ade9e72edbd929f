//go:build !linux

package embedded

import "syscall"

// dieWithParent does nothing, as only Linux can.
func dieWithParent(*syscall.SysProcAttr, syscall.Signal) {}
