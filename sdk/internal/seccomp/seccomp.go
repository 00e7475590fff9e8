// Package seccomp turns a table of rules into a filter on every thread of this process and on all that it starts.
// It works on Linux for amd64 and arm64, and imports nothing that would keep a binary from being static.
package seccomp
