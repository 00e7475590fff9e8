//go:build !linux

package engine

import "modernc.org/libc"

func discard(_, _ uintptr) {}

func adviseHuge(_, _ uintptr) {}

func useUTC(*libc.TLS) {}
