// Package cgroup holds guests' budgets with Linux control groups, version 1 or 2.
//
// A driver finds the [Delegation] below its own group, makes a [Tree] there for each sandbox, and hands its folders to
// the agent, which makes a [Group] in it for each guest that runs at the same time as another.
package cgroup
