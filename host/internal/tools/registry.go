package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bulkhead-run/bulkhead/host/internal/wildcard"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// Group is the tools whose names begin alike, by their whole names.
type Group interface {
	Tools(ctx context.Context) (map[string]*Tool, error)
}

// Fixed is a group of Go functions.
type Fixed map[string]*Tool

// Tools implements [Group].
func (f Fixed) Tools(context.Context) (map[string]*Tool, error) { return f, nil }

// Registry holds the groups by their names.
type Registry map[string]Group

// GroupOf returns what comes before the first dot of a name or a pattern.
func GroupOf(name string) string {
	group, _, _ := strings.Cut(name, ".")
	return group
}

// Covers reports whether a pattern could match a tool of the group. Its own group has no star, unless that is all of it.
func Covers(pattern, group string) bool { return pattern == "*" || GroupOf(pattern) == group }

// List returns the tools that the patterns match, in the order of their names, and why any group could not be asked.
func (r Registry) List(ctx context.Context, patterns []string) (tools []*Tool, _ error) {
	names := slices.Sorted(maps.Keys(r))
	found, failures := make([]map[string]*Tool, len(names)), make([]error, len(names))
	var asking sync.WaitGroup
	for i, group := range names {
		if slices.ContainsFunc(patterns, func(pattern string) bool { return Covers(pattern, group) }) {
			asking.Go(func() { found[i], failures[i] = r[group].Tools(ctx) })
		}
	}
	asking.Wait()
	for _, group := range found {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			if wildcard.Any(patterns, name) {
				tools = append(tools, group[name])
			}
		}
	}
	return tools, errors.Join(failures...)
}

// Find returns a tool that the patterns match. Its error tells nothing of the tools that they don't.
func (r Registry) Find(ctx context.Context, patterns []string, name string) (*Tool, error) {
	group := r[GroupOf(name)]
	if group == nil || !wildcard.Any(patterns, name) {
		return nil, fmt.Errorf("this backend is not granted the tool; it has %s", strings.Join(patterns, ", "))
	}
	tools, err := group.Tools(ctx)
	if err != nil || tools[name] != nil {
		return tools[name], err
	}
	granted := slices.DeleteFunc(slices.Collect(maps.Keys(tools)), func(name string) bool { return !wildcard.Any(patterns, name) })
	return nil, errors.New(strings.TrimSpace("there is no such tool. " + suggest.Hint(name, granted)))
}

// Close ends the servers.
func (r Registry) Close() {
	var closing sync.WaitGroup
	for _, group := range r {
		if server, ok := group.(*Server); ok {
			closing.Go(server.Close)
		}
	}
	closing.Wait()
}
