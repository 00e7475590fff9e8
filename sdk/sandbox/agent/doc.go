// Package agent is the first process of a sandbox. It runs guests for the plugin at the other end of its standard
// streams, holds their budgets, and ends everything that each one started. When the stream ends it exits, and the
// kernel takes the sandbox with it.
//
// It needs no capability, so one agent serves namespaces, containers and pods. It must stay static: it imports
// neither net nor os/user, nor package sdk.
package agent
