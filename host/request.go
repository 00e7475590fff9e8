package host

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/jsonscan"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

const (
	// MaxSource is the most bytes that a request's source may have, and its input too.
	MaxSource = protocol.MaxPayload
	// maxInputDepth is how deep a request's input may nest.
	maxInputDepth = 1000
	maxEnv        = 512 * units.KiB
	maxName       = 256
)

// Limits are the budgets of an exec. A zero field leaves the backend's own.
type Limits = sdk.Limits

// Request is one piece of source to run.
type Request struct {
	Source string
	// Input is JSON for a callable backend.
	Input json.RawMessage

	// Backend names the one to use. Without it, the first that takes Kind and meets Require is chosen.
	Backend string
	// Kind is the source kind, such as "shell" or "module". It defaults to that of the named or the default backend.
	Kind string
	// Require maps capabilities to the values that they must have, such as "native" to "true".
	Require map[string]string

	// Workspace names a workspace, which is made on first use. Dir adopts a directory of the host's in its place.
	// Exactly one is set.
	Workspace string
	Dir       string
	// Cwd is the guest's working directory: /workspace, or a path that is absolute or starts there.
	Cwd string
	// Env goes over the backend's guest_env.
	Env map[string]string
	// Limits can only narrow the backend's.
	Limits Limits
	// Background takes the backend's background_limits, which suit a server: long times, and output that rolls rather
	// than kills. Unless Stdin is set, the guest's input stays open for [Host.Input].
	Background bool
	// Capacity names capacity pools to take a slot of, besides the backend's.
	Capacity []string

	// ID makes the request safe to repeat: it runs once, and a repeat gets the first run's output and result. Without
	// one the host makes one. Owner is the caller's name in the journal, and scopes the ID.
	ID, Owner string
	// Changes asks for Result.Changes, less what the globs in Exclude match.
	Changes bool
	Exclude []string
	// Atomic takes the workspace alone, and puts its files back unless the exec completes.
	Atomic bool

	// Stdin is read only as the guest asks for it. A read that is blocked when the exec ends is abandoned.
	Stdin io.Reader
	// Stdout and Stderr get the output as it comes, one write at a time, and the guest waits while they are slow.
	// A write that fails cancels the exec. A stream with no writer is buffered into the result.
	Stdout, Stderr io.Writer
	// BufferSize is the most that a buffered stream keeps: its head and its tail. It defaults to 32 MiB.
	BufferSize int
	// Progress is told of slow steps before the guest starts, such as the pull of an image.
	Progress func(step string)
	// Approve takes the place of Options.Approve.
	Approve Approver
	// Announce is told when a token's exec waits for [Scope.Answer], with a context that ends with the wait.
	Announce func(context.Context, PendingApproval)
}

// validate checks all that needs no backend.
func (r *Request) validate() error {
	switch {
	case len(r.Source) > MaxSource:
		return tooLarge("source")
	case len(r.Input) > MaxSource:
		return tooLarge("input")
	case r.Workspace == "" && r.Dir == "":
		return sdk.Refuse(sdk.CodeInvalidWorkspace, "the request names no workspace; set one, or a directory to adopt")
	case r.Workspace != "" && r.Dir != "":
		return sdk.Refuse(sdk.CodeInvalidWorkspace, "the request names both a workspace and a directory; leave one out")
	case r.Kind != "" && !naming.Valid(r.Kind):
		return sdk.Refuse(sdk.CodeInvalidRequest, "%.80q is not a source kind; use one such as shell or module", r.Kind)
	case r.BufferSize < 0:
		return sdk.Refuse(sdk.CodeInvalidRequest, "the buffer size is negative")
	case len(r.Owner) > maxName || len(r.ID) > maxName:
		return sdk.Refuse(sdk.CodeTooLarge, "an id or an owner's name is at most %d bytes", maxName)
	case !utf8.ValidString(r.ID+r.Owner) || strings.ContainsFunc(r.ID+r.Owner, unicode.IsControl):
		return sdk.Refuse(sdk.CodeInvalidRequest, "an id or an owner's name must be text with no control character")
	case r.Atomic && r.Dir != "":
		return sdk.Refuse(sdk.CodeInvalidRequest,
			"an exec can't be atomic in an adopted directory, since rolling back could undo its owner's own edits; take a snapshot first")
	case len(r.Exclude) > 0 && !r.Changes:
		return sdk.Refuse(sdk.CodeInvalidRequest, "globs to exclude only narrow the list of changes; ask for that too")
	}
	if r.Workspace != "" {
		if err := catalog.CheckName(r.Workspace); err != nil {
			return err
		}
	}
	for _, check := range []func() error{r.validateLimits, r.validateEnv, r.validateInput, tree.Exclude(r.Exclude).Check} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func tooLarge(what string) error {
	return sdk.Refuse(sdk.CodeTooLarge, "the %s is larger than %s; put it in a file in the workspace, or on standard input",
		what, units.FormatSize(MaxSource))
}

func (r *Request) validateLimits() error {
	for _, limit := range sdk.AllLimits() {
		if *budget.Field(&r.Limits, limit) < 0 {
			return sdk.Refuse(sdk.CodeInvalidRequest, "the %s limit is negative", limit)
		}
	}
	if r.Limits.Memory > 0 && r.Limits.Memory < config.MinMemory {
		return sdk.Refuse(sdk.CodeInvalidRequest, "a memory limit of %s is too small for anything; it counts bytes unless it has a unit",
			units.FormatSize(r.Limits.Memory))
	}
	return nil
}

func (r *Request) validateEnv() error {
	size := 0
	for name, value := range r.Env {
		if err := config.CheckVariable(name, value); err != nil {
			return sdk.Refuse(sdk.CodeInvalidRequest, "%s", err)
		}
		size += len(name) + len(value) + 8
	}
	if size > maxEnv {
		return sdk.Refuse(sdk.CodeTooLarge, "the variables are larger than %s; put large values in a file", units.FormatSize(maxEnv))
	}
	return nil
}

func (r *Request) validateInput() error {
	switch {
	case len(r.Input) == 0:
		return nil
	case nestsDeeper(r.Input, maxInputDepth):
		return sdk.Refuse(sdk.CodeTooDeep, "the input nests more than %d deep; flatten it", maxInputDepth)
	case !utf8.Valid(r.Input):
		return sdk.Refuse(sdk.CodeInvalidRequest, "the input is not UTF-8, as JSON must be")
	case !json.Valid(r.Input):
		return sdk.Refuse(sdk.CodeInvalidRequest, "the input is not JSON: %s", json.Unmarshal(r.Input, &struct{}{}))
	}
	return nil
}

func nestsDeeper(text []byte, most int) bool {
	depth := 0
	for structure := range jsonscan.Parts(text) {
		for _, c := range structure {
			switch c {
			case '[', '{':
				depth++
			case ']', '}':
				depth--
			}
			if depth > most {
				return true
			}
		}
	}
	return false
}
