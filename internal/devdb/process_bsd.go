//go:build unix && !linux

package devdb

import "syscall"

// Here a child outlives a killed parent, until the next start evicts it.
func endWithParent(*syscall.SysProcAttr) {}
