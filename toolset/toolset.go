// Package toolset is the tools that a model sees: it runs code and works on files in one workspace. MCP serves these same
// tools, and a Go framework can take them as they are.
//
// They are a thin layer over a [host.API], which holds every rule.
package toolset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Options say what the model may use.
type Options struct {
	// Exactly one of Workspace and Dir is set, as in [host.Request].
	Workspace, Dir string
	// Backend, if set, is the only one.
	Backend string
	// AllowPublish lets a background exec serve its ports on this machine's loopback.
	AllowPublish bool
	// MaxOutput is how many bytes of each stream a result shows. It defaults to 16 KiB.
	MaxOutput int
	// Approve takes the place of the host's approver. Its context has the values of the call that started the exec.
	Approve host.Approver
}

// Tool is one that a model can call.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of its arguments.
	Schema json.RawMessage
	// ReadOnly says that it changes nothing, Idempotent that the same call again changes nothing more, and OpenWorld that
	// it may reach beyond the sandbox.
	ReadOnly, Idempotent, OpenWorld bool
	// Call is safe for concurrent use. Ending ctx cancels it. Every failure is a result, for the model to read.
	Call func(ctx context.Context, arguments json.RawMessage) Result
}

// Result is what the model is told.
type Result struct {
	Text string
	// IsError is set for a refusal, a kill or a mistake in the call, but not for a guest's exit code.
	IsError bool
	// Structured, if not nil, says all the same as a JSON object, since some clients show a model only that. An exec's has
	// the shape that `bulkhead exec --json` prints.
	Structured any
	// Image is a file of the MIME type ImageType.
	Image     []byte
	ImageType string
}

// Set is the tools for one conversation.
type Set struct {
	Tools []Tool

	host    host.API
	options Options
	// backends are those that the model may use, with the default first.
	backends []host.Backend
	// editing keeps edits that a model makes in parallel from undoing each other.
	editing sync.Mutex

	mu     sync.Mutex
	closed bool
	jobs   map[*job]bool
}

// New describes the tools from what the host discovers now. The caller must close the set.
func New(ctx context.Context, h host.API, options Options) (*Set, error) {
	const defaultOutput = 16 << 10
	if options.MaxOutput <= 0 {
		options.MaxOutput = defaultOutput
	}
	s := &Set{host: h, options: options, jobs: map[*job]bool{}}
	if (options.Workspace == "") == (options.Dir == "") {
		return nil, sdk.Refuse(sdk.CodeInvalidWorkspace, "the tools need either a workspace or a directory")
	}
	// A bad name or directory is the operator's to hear of, and now.
	_, err := s.workspace().Stat(".")
	usable := options.Dir == "" && (errors.Is(err, fs.ErrNotExist) || hasCode(err, sdk.CodeForbidden))
	if err != nil && !usable {
		return nil, err
	}
	if s.backends, err = s.discover(ctx); err != nil {
		return nil, err
	}
	s.Tools = append([]Tool{s.execTool(), s.backendsTool(), s.readOutputTool(), s.cancelTool()}, s.fileTools()...)
	return s, nil
}

// Close cancels the background execs, and waits until they have ended.
func (s *Set) Close() {
	s.mu.Lock()
	s.closed = true
	jobs := slices.Collect(maps.Keys(s.jobs))
	s.mu.Unlock()
	for _, j := range jobs {
		j.cancel(host.CancelReason("its client has gone"))
	}
	for _, j := range jobs {
		<-j.done
	}
}

func mistake(format string, args ...any) error {
	return sdk.Refuse(sdk.CodeInvalidRequest, format, args...)
}

func hasCode(err error, code sdk.Code) bool {
	refusal, ok := errors.AsType[*host.Refusal](err)
	return ok && refusal.Code == code
}

func failure(err error) Result {
	refusal := host.AsRefusal(err)
	switch {
	case refusal.Code == sdk.CodeNotApproved:
		refusal.Message += ". Nothing ran; ask the user how to go on."
	case slices.Contains([]sdk.Code{sdk.CodeNoBackend, sdk.CodeRequirementUnmet, sdk.CodeUnavailable}, refusal.Code):
		refusal.Message += "\nThe backends tool shows what each backend can do."
	case refusal.Retryable && refusal.Code != sdk.CodeCancelled:
		refusal.Message += "\nNothing ran, and the same call may work later."
	}
	return Result{Text: refusal.Message, IsError: true, Structured: map[string]any{"error": refusal}}
}

func said(format string, args ...any) (Result, error) {
	return Result{Text: fmt.Sprintf(format, args...)}, nil
}
