// Package shell tests the shell backend through a real host, with workers that have locked themselves.
package shell
