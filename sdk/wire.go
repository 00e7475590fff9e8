package sdk

import (
	"errors"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// wireText makes text that may quote a guest fit a protobuf string, which must be UTF-8.
func wireText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func descriptorToWire(d Descriptor) *protocol.Descriptor {
	execution, security := d.Capabilities.Execution, d.Capabilities.Security
	wire := &protocol.Descriptor{
		Type: d.Type, Description: d.Description, SourceKind: d.SourceKind, Callable: d.Callable,
		Supervises: d.Supervises, Limits: map[string]string{}, HostPaths: d.HostPaths, Gateway: d.Gateway, Tools: d.Tools,
		Capabilities: &protocol.Capabilities{
			Streaming: execution.Streaming, Cancellable: execution.Cancellable, Resumable: execution.Resumable,
			Access: string(security.Access), Filesystem: security.Filesystem, Network: security.Network,
			Native: security.Native, Confinement: security.Confinement,
			Commands: d.Capabilities.Commands, Imports: d.Capabilities.Imports, Labels: d.Capabilities.Labels,
		},
	}
	if a := d.Capabilities.Accelerator; a != nil {
		wire.Capabilities.Accelerator = &protocol.Accelerator{
			Kind: a.Kind, MemoryBytes: a.Memory, Quantizations: a.Quantizations,
		}
	}
	for limit, enforcement := range d.Limits {
		wire.Limits[string(limit)] = string(enforcement)
	}
	return wire
}

func diagnosticsToWire(diagnostics Diagnostics) []*protocol.Diagnostic {
	wire := make([]*protocol.Diagnostic, len(diagnostics))
	for i, d := range diagnostics {
		wire[i] = &protocol.Diagnostic{Path: d.Path, Summary: wireText(d.Summary), Detail: wireText(d.Detail)}
	}
	return wire
}

func mountsFromWire(wire []*protocol.Mount) []confined.Mount {
	mounts := make([]confined.Mount, len(wire))
	for i, m := range wire {
		mounts[i] = confined.Mount{
			Path: m.GetPath(), Source: m.GetSource(), Writable: m.GetWritable(), NoFollow: m.GetNoFollow(),
			ReadOnly: m.GetReadOnly(), Hidden: m.GetHidden(),
		}
	}
	return mounts
}

func requestFromWire(start *protocol.Start) *Request {
	limits := start.GetLimits()
	req := &Request{
		ID: start.GetId(), Source: string(start.GetSource()), Cwd: string(start.GetCwd()),
		Limits: Limits{
			Timeout: time.Duration(limits.GetTimeoutNanos()), CPU: time.Duration(limits.GetCpuNanos()),
			Memory: limits.GetMemoryBytes(), Output: limits.GetOutputBytes(), Disk: limits.GetDiskBytes(),
			Processes: limits.GetProcesses(),
		},
	}
	if input := start.GetInputJson(); len(input) > 0 {
		req.Input = input
	}
	for _, variable := range start.GetEnv() {
		req.Env = append(req.Env, string(variable))
	}
	return req
}

func refusalToWire(err error) *protocol.ExecResponse {
	refusal := &Refusal{Code: CodeStartFailed}
	errors.As(err, &refusal)
	return &protocol.ExecResponse{Event: &protocol.ExecResponse_Refusal{Refusal: &protocol.Refusal{
		Code: string(refusal.Code), Message: wireText(err.Error()), Retryable: refusal.Retryable,
	}}}
}

func resultToWire(r Result, interrupted bool) *protocol.ExecResponse {
	wire := &protocol.Result{
		Limit: string(r.Limit), CpuNanos: int64(r.CPU), PeakMemoryBytes: r.PeakMemory, Facts: r.Facts, KeepsStream: true,
	}
	if !interrupted && r.Limit == "" {
		wire.ExitCode, wire.ValueJson = new(int32(r.ExitCode)), r.Value
	}
	for _, command := range r.Leftovers {
		wire.Leftovers = append(wire.Leftovers, wireText(command))
	}
	if r.TeardownError != nil {
		wire.TeardownError = wireText(r.TeardownError.Error())
	}
	return &protocol.ExecResponse{Event: &protocol.ExecResponse_Result{Result: wire}}
}
