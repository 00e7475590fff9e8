//go:build !linux

package sdk

func prepareProcess() {}
