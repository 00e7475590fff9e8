//go:build !linux

package headstart

import "syscall"

func workerAttributes() *syscall.SysProcAttr { return nil }
