// Package early gives the worker of bulkhead exec a head start. It is a package of its own because main is initialised
// last, and like package fork it imports only syscall.
package early
