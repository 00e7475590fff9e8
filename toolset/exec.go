package toolset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/internal/utf8cut"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

type execArguments struct {
	Source, Kind, Backend, Cwd, Timeout, ID string
	Require, Env                            map[string]scalar
	Input                                   json.RawMessage
	Background                              bool
	Publish                                 []uint16
}

func (s *Set) execTool() Tool {
	var kinds, ids []string
	for _, b := range s.backends {
		if ids = append(ids, b.ID); b.SourceKind != sdk.KindUnknown && !slices.Contains(kinds, b.SourceKind) {
			kinds = append(kinds, b.SourceKind)
		}
	}
	text := property{"type": "string"}
	require := property{"type": "object", "additionalProperties": text}
	require["description"] = `Picks a backend by capability, as in {"native":"true"}.`
	properties := map[string]property{
		"source":     text,
		"backend":    oneOf(ids, property{"type": "string"}),
		"kind":       oneOf(kinds, described("string", "Picks the first backend of this kind.")),
		"require":    require,
		"input":      {"description": "JSON for a backend that takes input."},
		"cwd":        text,
		"env":        {"type": "object", "additionalProperties": text},
		"timeout":    described("string", `Such as "30s".`),
		"id":         described("string", "A call that repeats an id gets the first one's result, and runs nothing."),
		"background": described("boolean", "Keep it running, as for a server or a long job, and return its id."),
	}
	if s.options.AllowPublish {
		properties["publish"] = described("array", "Ports of a background exec to open to the user's browser.")
		properties["publish"]["items"] = property{"type": "integer"}
	}
	tool := Tool{Name: "exec", Description: s.describeExec(), OpenWorld: slices.ContainsFunc(s.backends, mayReachOut)}
	return newTool(tool, properties, []string{"source"}, s.exec)
}

func mayReachOut(b host.Backend) bool {
	network := b.Capabilities.Security.Network
	return network == nil || *network || len(b.Tools) > 0 || len(b.ToolProblems) > 0
}

func (s *Set) exec(ctx context.Context, a execArguments) (Result, error) {
	req, err := s.request(a)
	if err != nil {
		return Result{}, err
	}
	req.Progress = progressOf(ctx)
	if a.Background {
		return s.startJob(ctx, req, a.Publish)
	}
	var result *host.Result
	if req.Progress == nil {
		result, err = s.host.Exec(ctx, req)
	} else {
		result, err = s.execReporting(ctx, req)
	}
	if err != nil {
		return Result{}, err
	}
	result, ending := s.ending(*result, false)
	for _, stream := range []*string{&result.Stdout, &result.Stderr} {
		if len(*stream) > s.options.MaxOutput {
			*stream, result.Truncated = s.shorten(ctx, result.ID, *stream), true
		}
	}
	text := joinLines(shown(result.Stdout), when(result.Stderr != "", "[stderr]\n"+shown(result.Stderr)), ending)
	return Result{Text: cmp.Or(text, "(no output)"), IsError: endedBadly(result), Structured: result}, nil
}

func (s *Set) request(a execArguments) (req host.Request, err error) {
	req = host.Request{
		Source: a.Source, Kind: a.Kind, Backend: cmp.Or(a.Backend, s.options.Backend), Require: texts(a.Require),
		Workspace: s.options.Workspace, Dir: s.options.Dir, Cwd: a.Cwd, Env: texts(a.Env), ID: a.ID, Background: a.Background,
		// More than is shown, so that the place where the host cuts is in the part that is left out.
		BufferSize: 2 * s.options.MaxOutput, Approve: s.options.Approve,
	}
	if string(a.Input) != "null" {
		req.Input = a.Input
	}
	switch {
	case s.options.Backend != "" && req.Backend != s.options.Backend:
		return req, sdk.Refuse(sdk.CodeUnknownBackend, "the only backend here is %q", s.options.Backend)
	case len(a.Publish) > 0 && !a.Background:
		return req, mistake("ports are open only while an exec runs, so publish needs background")
	case a.Timeout != "":
		if req.Limits.Timeout, err = host.ParseDuration(a.Timeout); err != nil {
			return req, mistake("invalid timeout: %s", err)
		}
	}
	return req, nil
}

// shorten keeps a stream's head and tail, in whole lines where it has lines.
func (s *Set) shorten(ctx context.Context, id, stream string) string {
	half := s.options.MaxOutput / 2
	head, tail := utf8cut.TrimEnd(stream[:half]), utf8cut.TrimStart(stream[len(stream)-half:])
	if end := strings.LastIndexByte(head, '\n'); end > half/2 {
		head = head[:end+1]
	}
	if end := strings.IndexByte(tail, '\n'); end < half/2 {
		tail = tail[end+1:]
	}
	size := ""
	if record, err := s.host.Record(ctx, "", id); err == nil {
		size = fmt.Sprintf(" of %d bytes", record.OutputSize)
	}
	rest := readOutputCall(id, int64(len(head)))
	return joinLines(head, fmt.Sprintf("[… the middle%s is left out; %s has it …]\n", size, rest)) + tail
}
