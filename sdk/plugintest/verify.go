package plugintest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// check is one promise. It gets a session of its own, so that a failure spoils no other.
type check struct {
	name string
	// declared is nil for what every plugin promises.
	declared func(*protocol.Descriptor) bool
	snippets string
	run      func(*session) error
}

func checks() []check {
	return []check{
		{"handshake", nil, "", checkHandshake},
		{"health", nil, "", checkHealth},
		{"started by hand", nil, "", checkByHand},
		{"config diagnostics", nil, "", checkDiagnostics},
		{"event order", nil, "hello", checkEventOrder},
		{"failure", nil, "fail hello", checkFailure},
		{"exact bytes", nil, "bytes", checkBytes},
		{"standard input", nil, "cat", checkStdin},
		{"large source", nil, "hello", checkLargeSource},
		{"value", (*protocol.Descriptor).GetCallable, "value", checkValue},
		{"variables", nil, "env", checkVariables},
		{"state", nil, "remember recall", checkState},
		{"streaming", has((*protocol.Capabilities).GetStreaming), "spin", checkStreaming},
		{"cancellation", has((*protocol.Capabilities).GetCancellable), "spin hello", checkCancellation},
		{"concurrency", (*protocol.Descriptor).GetSupervises, "spin hello", checkConcurrency},
		{"exit with the host", nil, "", checkExit},
		{"reading", readsFiles, "read", checkReading},
		{"writing", writesFiles, "write", checkWriting},
		{"leftovers", writesFiles, "linger", checkLeftovers},
		{"read-only", holdsAccess, "write", checkReadOnly},
		{"mounts", holdsMounts, "read write", checkMounts},
		{"no files", deniesFiles, "read write", checkNoFiles},
		{"network", declaresNetwork, "fetch", checkNetwork},
		{"gateway", (*protocol.Descriptor).GetGateway, "fetch", checkGateway},
		{"tools", (*protocol.Descriptor).GetTools, "tool", checkTools},
		{"native", declaresNative, "spawn", checkNative},
		{"commands", lists((*protocol.Capabilities).GetCommands), "command", checkCommands},
		{"imports", lists((*protocol.Capabilities).GetImports), "import", checkImports},
		{"seccomp", locksItself, "", checkSeccomp},
		limitCheck(sdk.LimitCPU, "spin"),
		limitCheck(sdk.LimitMemory, "allocate"),
		limitCheck(sdk.LimitDisk, "fill"),
		limitCheck(sdk.LimitProcesses, "fork"),
	}
}

func has(flag func(*protocol.Capabilities) bool) func(*protocol.Descriptor) bool {
	return func(d *protocol.Descriptor) bool { return flag(d.GetCapabilities()) }
}

// Checks names all the checks, in order.
func Checks() (names []string) {
	for _, c := range checks() {
		names = append(names, c.name)
	}
	return names
}

// notRun is the error of a check that could not reach a verdict.
type notRun string

func (n notRun) Error() string { return string(n) }

// Verify runs the checks, and shows each outcome to seen, which may be nil. An error means that it could not go on.
func Verify(ctx context.Context, plugin Plugin, seen func(Outcome)) (report Report, err error) {
	if err := plugin.fillDefaults(); err != nil {
		return nil, err
	}
	for _, name := range plugin.Only {
		if !slices.Contains(Checks(), name) {
			return nil, fmt.Errorf("there is no check %q. %s", name, suggest.Hint(name, Checks()))
		}
	}
	v := &verifier{Plugin: plugin}
	v.startErr = v.inSession(ctx, func(s *session) (err error) {
		v.descriptor, err = s.describe(grant{})
		return err
	})
	if v.Snippets == nil {
		v.Snippets = Stock(v.descriptor.GetSourceKind())
	}
	for _, c := range checks() {
		if len(v.Only) > 0 && !slices.Contains(v.Only, c.name) {
			continue
		}
		outcome := v.judge(ctx, c)
		if ctx.Err() != nil {
			return report, ctx.Err()
		}
		outcome.Detail = v.Mask(outcome.Detail)
		if report = append(report, outcome); seen != nil {
			seen(outcome)
		}
	}
	return report, nil
}

type verifier struct {
	Plugin
	// descriptor is the first worker's, unless there is a startErr.
	descriptor *protocol.Descriptor
	startErr   error
	// obstacle is why no further check can run.
	obstacle string
}

func (v *verifier) judge(ctx context.Context, c check) Outcome {
	switch {
	case v.obstacle != "":
		return Outcome{c.name, NotRun, v.obstacle}
	case v.startErr != nil:
		v.obstacle = "the plugin does not start"
		return Outcome{c.name, Failed, v.startErr.Error()}
	case c.declared != nil && !c.declared(v.descriptor):
		return Outcome{Check: c.name, Status: NotDeclared}
	}
	for name := range strings.FieldsSeq(c.snippets) {
		if v.Snippets[name] == "" {
			return Outcome{c.name, NotRun, fmt.Sprintf("it needs the snippet %q, which %s", name, snippetTasks()[name])}
		}
	}
	switch err := v.inSession(ctx, c.run); {
	case err == nil:
		return Outcome{Check: c.name, Status: Passed}
	case errors.As(err, new(notRun)):
		return Outcome{c.name, NotRun, err.Error()}
	default:
		return Outcome{c.name, Failed, err.Error()}
	}
}

func (v *verifier) inSession(ctx context.Context, run func(*session) error) error {
	s, err := newSession(ctx, v)
	if err != nil {
		return err
	}
	err = run(s)
	return cmp.Or(err, s.close())
}
