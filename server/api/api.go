// Package api is the wire of the network API: bulkhead.proto and the code generated from it. A Go program uses package
// client instead.
package api

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate
