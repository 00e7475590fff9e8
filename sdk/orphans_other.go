//go:build !linux

package sdk

func adoptOrphans() {}
