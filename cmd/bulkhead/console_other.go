//go:build !linux && !darwin

package main

import "errors"

func flushInput(int) error { return errors.ErrUnsupported }
