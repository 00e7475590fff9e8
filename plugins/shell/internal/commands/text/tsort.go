package text

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

var tsort = command.Command{
	Name: "tsort", Summary: "order items so that the first of each pair comes first", Usage: "[FILE]", Run: runTsort,
}

// vertex is a word, with those that must follow it and those that it must follow.
type vertex struct {
	name             string
	later, earlier   []*vertex
	waitsFor, walked int
	queued           bool
}

func runTsort(ctx context.Context, call *command.Call) error {
	names, err := call.Flags().ParseOperands(0, 1)
	if err != nil {
		return err
	}
	name := cmp.Or(append(names, "-")...)
	content, err := call.ReadInput(ctx, name)
	if err != nil {
		return err
	}
	words := strings.FieldsFunc(string(content), func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' })
	if len(words)%2 != 0 {
		return fmt.Errorf("%s: input contains an odd number of tokens", name)
	}
	items := linkItems(words)
	queue := slices.DeleteFunc(slices.Clone(items), func(it *vertex) bool { return it.waitsFor > 0 })
	for _, it := range queue {
		it.queued = true
	}
	for written, unqueued := 0, 0; written < len(items); written++ {
		if written == len(queue) {
			for items[unqueued].queued {
				unqueued++
			}
			loop := findLoop(items[unqueued], written+1)
			call.Failf("%s: input contains a loop:", name)
			for _, it := range loop {
				call.Warnf("%s", it.name)
			}
			queue, loop[0].queued = append(queue, loop[0]), true
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		call.Stdout.WriteString(queue[written].name + "\n")
		for _, next := range slices.Backward(queue[written].later) {
			if next.waitsFor--; next.waitsFor == 0 && !next.queued {
				queue, next.queued = append(queue, next), true
			}
		}
	}
	return nil
}

// linkItems returns the items of some pairs, sorted by name.
func linkItems(words []string) []*vertex {
	byName := map[string]*vertex{}
	for _, word := range words {
		if byName[word] == nil {
			byName[word] = &vertex{name: word}
		}
	}
	for pair := range slices.Chunk(words, 2) {
		if first, second := byName[pair[0]], byName[pair[1]]; first != second {
			first.later, second.earlier = append(first.later, second), append(second.earlier, first)
			second.waitsFor++
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *vertex) int { return strings.Compare(a.name, b.name) })
}

// findLoop goes back from an item that waits until it comes to one again. Each walk has a mark of its own.
func findLoop(it *vertex, mark int) []*vertex {
	var path []*vertex
	for it.walked != mark {
		it.walked, path = mark, append(path, it)
		for it.earlier[0].queued {
			it.earlier = it.earlier[1:]
		}
		it = it.earlier[0]
	}
	loop := path[slices.Index(path, it):]
	slices.Reverse(loop[1:])
	return loop
}
