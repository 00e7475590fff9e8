package ways

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/toolset"
)

// InGo uses an embedded host or a client, and for edits their tools, which hold nothing to close.
func InGo(name string, h host.API) (Way, error) {
	ctx, w := context.Background(), h.Workspace(Workspace)
	set, err := toolset.New(ctx, h, toolset.Options{Workspace: Workspace})
	if err != nil {
		return Way{}, err
	}
	edit := set.Tools[slices.IndexFunc(set.Tools, func(tool toolset.Tool) bool { return tool.Name == "edit_file" })]
	return Way{
		Name: name,
		Exec: func(e Exec) Run {
			return race.Timed(func() (string, error) {
				req := host.Request{Workspace: Workspace, Backend: e.Backend, Source: e.Source, Input: e.Input}
				if e.Stdin != "" {
					req.Stdin = strings.NewReader(e.Stdin)
				}
				result, err := h.Exec(ctx, req)
				if err != nil {
					return "", err
				}
				return result.Stdout + string(result.Value), nil
			})
		},
		Write: func(name, content string) Run {
			return silent(func() error { return w.WriteFile(ctx, name, strings.NewReader(content), 0o644) })
		},
		Read: func(name string) Run {
			return func() (string, time.Duration, error) {
				began := time.Now()
				content, err := w.ReadFile(name)
				took := time.Since(began)
				return string(content), took, err
			}
		},
		List: func(folder string) Run {
			return race.Timed(func() (string, error) {
				entries, err := w.ReadDir(folder)
				for i := 0; i < len(entries) && err == nil; i++ {
					_, err = entries[i].Info() // The others give sizes too.
				}
				return strconv.Itoa(len(entries)), err
			})
		},
		Edit: func(name, oldText, newText string) Run {
			arguments := encode(editArguments(name, oldText, newText))
			return silent(func() error {
				if result := edit.Call(ctx, arguments); result.IsError {
					return errors.New(result.Text)
				}
				return nil
			})
		},
		Snapshot: func() Run {
			return silent(func() error { _, err := w.Snapshot(ctx); return err })
		},
	}, nil
}
