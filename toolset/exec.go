package toolset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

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

// scalar is a string that a model may have written as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if strings.ContainsRune(`"{[n`, rune(text[0])) {
		return json.Unmarshal(text, (*string)(s))
	}
	*s = scalar(text)
	return nil
}

func texts(scalars map[string]scalar) map[string]string {
	if len(scalars) == 0 {
		return nil
	}
	converted := make(map[string]string, len(scalars))
	for name, value := range scalars {
		converted[name] = string(value)
	}
	return converted
}

func (s *Set) execTool() Tool {
	var kinds, ids []string
	for _, b := range s.backends {
		if ids = append(ids, b.ID); b.SourceKind != sdk.KindUnknown && !slices.Contains(kinds, b.SourceKind) {
			kinds = append(kinds, b.SourceKind)
		}
	}
	text := property{"type": "string"}
	properties := map[string]property{
		"source":     text,
		"backend":    {"type": "string", "enum": ids},
		"kind":       {"type": "string", "description": "Picks the first backend of this kind."},
		"require":    {"type": "object", "additionalProperties": text, "description": `Picks a backend by capability, as in {"native":"true"}.`},
		"input":      {"description": "JSON for a backend that takes input."},
		"cwd":        text,
		"env":        {"type": "object", "additionalProperties": text},
		"timeout":    described("string", `Such as "30s".`),
		"id":         described("string", "A call that repeats an id gets the first one's result, and runs nothing."),
		"background": described("boolean", "Keep it running, as for a server or a long job, and return its id."),
	}
	if len(kinds) > 0 {
		properties["kind"]["enum"] = kinds
	}
	if s.options.AllowPublish {
		properties["publish"] = property{
			"type": "array", "items": property{"type": "integer"}, "description": "Ports of a background exec to open to the user's browser.",
		}
	}
	return newTool(Tool{Name: "exec", Description: s.describeExec()}, properties, []string{"source"}, s.exec)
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
	for _, stream := range []*string{&result.Stdout, &result.Stderr} {
		if len(*stream) > s.options.MaxOutput {
			*stream, result.Truncated = s.shorten(ctx, result.ID, *stream), true
		}
	}
	text := joinLines(shown(result.Stdout), when(result.Stderr != "", "[stderr]\n"+shown(result.Stderr)), s.ending(result, false))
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

// execReporting also keeps a client that times out in silence from giving up.
func (s *Set) execReporting(ctx context.Context, req host.Request) (*host.Result, error) {
	execution, err := s.host.Start(ctx, req)
	if err != nil {
		return nil, err
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for latest, offset := new(lastLine), int64(0); ; {
		select {
		case <-execution.Done():
			return execution.Wait(), nil
		case <-ticker.C:
			// Output that can't be read now still comes with the result.
			offset, _, _ = s.readFrom(ctx, execution.ID(), offset, latest)
			req.Progress(cmp.Or(latest.String(), "running"))
		}
	}
}

// lastLine keeps the end of the last line that has any text.
type lastLine struct{ end []byte }

func (l *lastLine) Write(p []byte) (int, error) {
	const longest = 200
	l.end = append(l.end, p[max(0, len(p)-longest):]...)
	l.end = l.end[max(0, len(l.end)-longest):]
	return len(p), nil
}

func (l *lastLine) String() string {
	text := strings.TrimSpace(shown(string(l.end)))
	return text[strings.LastIndexAny(text, "\r\n")+1:]
}

// shorten keeps a stream's head and tail, in whole lines where it has lines.
func (s *Set) shorten(ctx context.Context, id, stream string) string {
	half := s.options.MaxOutput / 2
	head, tail := stream[:runeStart(stream, half)], stream[runeStart(stream, len(stream)-half):]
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
	return joinLines(head, fmt.Sprintf("[… the middle%s is left out; read_output {\"id\":%s,\"offset\":%d} has it …]\n", size, quoted(id), len(head))) + tail
}

func endedBadly(result *host.Result) bool {
	return result.Status != host.Completed && result.Status != host.Failed
}

// ending says how an exec ended, where that is not plain from its output, and what to try instead.
func (s *Set) ending(r *host.Result, background bool) string {
	var notes []string
	if r.Value != nil {
		value := string(r.Value)
		if len(value) > s.options.MaxOutput {
			value = value[:runeStart(value, s.options.MaxOutput)] + fmt.Sprintf("… (%d bytes in all; return less, or write it to a file)", len(value))
			r.Value, r.Truncated = nil, true
			r.Message = "the value is too large to show: " + value
		} else {
			notes = append(notes, "value: "+value)
		}
	}
	if r.Status == host.Failed || r.Status == host.Completed && background {
		notes = append(notes, fmt.Sprintf("exit code %d", *r.ExitCode))
	}
	notes = append(notes, r.Message+when(r.Limit == sdk.LimitTimeout && !background, ". For a server or a long job, set background"))
	if native := s.nativeInstead(r); native != "" {
		notes = append(notes, fmt.Sprintf("backend %q has no native programs; backend %q runs them", r.Backend, native))
	}
	if len(r.Leftovers) > 0 && r.Message == "" {
		notes = append(notes, "ended what was still running ("+some(r.Leftovers)+"); set background to keep it")
	}
	if r.Network != nil {
		for _, refused := range r.Network.Refused[:min(len(r.Network.Refused), 5)] {
			notes = append(notes, "network: refused "+refused.Host+": "+refused.Reason)
		}
	}
	var lines []string
	for _, note := range append(notes, r.TeardownError) {
		lines = append(lines, when(note != "", "["+note+"]"))
	}
	return joinLines(lines...)
}

// nativeInstead names a backend that may have the command which a virtual shell did not find.
func (s *Set) nativeInstead(r *host.Result) string {
	const notFound = 127
	isNative := func(b host.Backend) bool {
		return b.SourceKind == sdk.KindShell && b.Problem == nil && b.Capabilities.Security.Native != nil && *b.Capabilities.Security.Native
	}
	native := slices.IndexFunc(s.backends, isNative)
	if r.ExitCode == nil || *r.ExitCode != notFound || native < 0 ||
		slices.ContainsFunc(s.backends, func(b host.Backend) bool { return b.ID == r.Backend && (isNative(b) || b.SourceKind != sdk.KindShell) }) {
		return ""
	}
	return s.backends[native].ID
}
