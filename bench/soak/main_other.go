//go:build !linux

package main

import "log"

func main() { log.Fatal("the soak runs only on Linux") }
