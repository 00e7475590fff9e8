package wire

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// Quantities reads a request's durations and sizes, and keeps the first mistake.
type Quantities struct{ Err error }

// Duration is zero for no text.
func (q *Quantities) Duration(name, text string) time.Duration {
	return quantity(q, name, text, host.ParseDuration)
}

// Size is zero for no text.
func (q *Quantities) Size(name, text string) int64 { return quantity(q, name, text, host.ParseSize) }

func quantity[T int64 | time.Duration](q *Quantities, name, text string, parse func(string) (T, error)) T {
	if text == "" || q.Err != nil {
		return 0
	}
	value, err := parse(text)
	if err != nil {
		q.Err = sdk.Refuse(sdk.CodeInvalidRequest, "%s is %.40q: %s", name, text, err)
	} else if value <= 0 { // Zero would mean no limit, where the caller asked for the tightest.
		q.Err = sdk.Refuse(sdk.CodeInvalidRequest, "%s must be more than zero", name)
	}
	return value
}

// Duration writes what Quantities reads.
func Duration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return d.String()
}

func size(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func stamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func timeOf(stamp *timestamppb.Timestamp) time.Time {
	if stamp == nil {
		return time.Time{}
	}
	return stamp.AsTime().Local()
}

// Request leaves out the streams, the callbacks, and what only an embedded host takes.
func Request(r *host.Request) *api.ExecRequest {
	l := r.Limits
	return &api.ExecRequest{
		Workspace: r.Workspace, Source: r.Source, InputJson: string(r.Input), Backend: r.Backend, Kind: r.Kind, Require: r.Require,
		Cwd: r.Cwd, Env: r.Env, Background: r.Background, Capacity: r.Capacity,
		Id: r.ID, Changes: r.Changes, Exclude: r.Exclude, Atomic: r.Atomic,
		Limits: &api.Limits{
			Timeout: Duration(l.Timeout), Cpu: Duration(l.CPU), Memory: size(l.Memory), Output: size(l.Output), Disk: size(l.Disk),
			Processes: l.Processes,
		},
	}
}

// HostRequest undoes Request.
func HostRequest(m *api.ExecRequest) (host.Request, error) {
	var q Quantities
	l := m.GetLimits()
	r := host.Request{
		Workspace: m.Workspace, Source: m.Source, Input: []byte(m.InputJson), Backend: m.Backend, Kind: m.Kind, Require: m.Require,
		Cwd: m.Cwd, Env: m.Env, Background: m.Background, Capacity: m.Capacity,
		ID: m.Id, Changes: m.Changes, Exclude: m.Exclude, Atomic: m.Atomic,
		Limits: host.Limits{
			Timeout: q.Duration("limits.timeout", l.GetTimeout()), CPU: q.Duration("limits.cpu", l.GetCpu()),
			Memory: q.Size("limits.memory", l.GetMemory()), Output: q.Size("limits.output", l.GetOutput()),
			Disk: q.Size("limits.disk", l.GetDisk()), Processes: l.GetProcesses(),
		},
	}
	if m.Input != nil && q.Err == nil {
		if m.InputJson != "" {
			return r, errTwoInputs()
		}
		r.Input, q.Err = protojson.Marshal(m.Input)
	}
	return r, q.Err
}

func errTwoInputs() error {
	return sdk.Refuse(sdk.CodeInvalidRequest, "give input or input_json, not both")
}

// Text returns a stream as text and, if that has changed it, its exact bytes.
func Text(stream string) (text *string, exact []byte) {
	if !utf8.ValidString(stream) {
		exact, stream = []byte(stream), strings.Map(func(r rune) rune { return r }, stream) // A stray byte becomes U+FFFD.
	}
	return &stream, exact
}

// Result leaves out the output. Nil gives nil.
func Result(r *host.Result) *api.Result {
	if r == nil {
		return nil
	}
	ms := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	m := &api.Result{
		Id: r.ID, Backend: r.Backend, Status: string(r.Status), Limit: string(r.Limit), Message: r.Message,
		Truncated: r.Truncated, ValueJson: string(r.Value), Changes: Changes(r.Changes),
		Leftovers: r.Leftovers, Facts: r.Facts, TeardownError: r.TeardownError,
		Usage: &api.Usage{WallMs: ms(r.Usage.Wall), CpuMs: ms(r.Usage.CPU), PeakMemoryBytes: r.Usage.PeakMemory},
	}
	if r.ExitCode != nil {
		m.ExitCode = new(int32(*r.ExitCode))
	}
	if r.Changes != nil && len(r.Changes) == 0 {
		m.Unchanged = new(true)
	}
	if n := r.Network; n != nil {
		m.Network = &api.Traffic{Reached: n.Reached, Requests: n.Requests, Refusals: n.Refusals, Bytes: n.Bytes}
		for _, refused := range n.Refused {
			m.Network.Refused = append(m.Network.Refused, &api.RefusedHost{Host: refused.Host, Reason: refused.Reason})
		}
	}
	return m
}

// HostResult undoes Result.
func HostResult(m *api.Result) *host.Result {
	if m == nil {
		return nil
	}
	ms := func(n float64) time.Duration {
		return time.Duration(n * float64(time.Millisecond)).Round(time.Microsecond)
	}
	u := m.GetUsage()
	r := &host.Result{
		ID: m.Id, Backend: m.Backend, Status: host.Status(m.Status), Limit: sdk.Limit(m.Limit), Message: m.Message,
		Truncated: m.Truncated, Leftovers: m.Leftovers, Facts: m.Facts, TeardownError: m.TeardownError,
		Usage: host.Usage{Wall: ms(u.GetWallMs()), CPU: ms(u.GetCpuMs()), PeakMemory: u.GetPeakMemoryBytes()},
	}
	if m.ExitCode != nil {
		r.ExitCode = new(int(*m.ExitCode))
	}
	if m.ValueJson != "" {
		r.Value = []byte(m.ValueJson)
	}
	if len(m.Changes) > 0 || m.GetUnchanged() {
		r.Changes = HostChanges(m.Changes)
	}
	if n := m.Network; n != nil {
		r.Network = &host.Traffic{Reached: n.Reached, Requests: n.Requests, Refusals: n.Refusals, Bytes: n.Bytes}
		for _, refused := range n.Refused {
			r.Network.Refused = append(r.Network.Refused, host.RefusedHost{Host: refused.Host, Reason: refused.Reason})
		}
	}
	return r
}

// Changes converts a list of changes.
func Changes(changes []workspace.Change) []*api.Change {
	return Each(changes, func(c workspace.Change) *api.Change { return &api.Change{Path: c.Path, Kind: string(c.Kind)} })
}

// HostChanges undoes Changes.
func HostChanges(changes []*api.Change) []workspace.Change {
	return Each(changes, func(c *api.Change) workspace.Change {
		return workspace.Change{Path: c.Path, Kind: workspace.ChangeKind(c.Kind)}
	})
}

// Record converts a record.
func Record(r host.Record) *api.Record {
	m := &api.Record{
		Id: r.ID, Owner: r.Owner, Backend: r.Backend, Workspace: r.Workspace, Status: string(r.Status),
		Started: stamp(r.Started), Ended: stamp(r.Ended), Source: r.Source, OutputSize: r.OutputSize, Result: Result(r.Result),
	}
	if c := r.Receipt; c != nil {
		m.Receipt = &api.Receipt{
			SourceSha256: c.SourceSHA256, ConfigHmac: c.Config, PluginSha256: c.PluginSHA256, PluginFiles: c.PluginFiles,
			StagedManifest: c.Staged, Facts: c.Facts, TeardownError: c.TeardownError,
		}
	}
	return m
}

// HostRecord undoes Record.
func HostRecord(m *api.Record) host.Record {
	r := host.Record{
		ID: m.Id, Owner: m.Owner, Backend: m.Backend, Workspace: m.Workspace, Status: host.Status(m.Status),
		Started: timeOf(m.Started), Ended: timeOf(m.Ended), Source: m.Source, OutputSize: m.OutputSize,
		Result: HostResult(m.Result),
	}
	if c := m.Receipt; c != nil {
		r.Receipt = &host.Receipt{
			SourceSHA256: c.SourceSha256, Config: c.ConfigHmac, PluginSHA256: c.PluginSha256, PluginFiles: c.PluginFiles,
			Staged: c.StagedManifest, Facts: c.Facts, TeardownError: c.TeardownError,
		}
	}
	return r
}

// Approval converts an approval that waits.
func Approval(a host.PendingApproval) *api.Approval {
	return &api.Approval{
		Id: a.ID, Exec: a.Exec, Owner: a.Owner, Backend: a.Backend, Workspace: a.Workspace, Tool: a.Tool, Text: a.Text,
		Details: a.Details, Deadline: stamp(a.Deadline),
	}
}

// HostApproval undoes Approval.
func HostApproval(m *api.Approval) host.PendingApproval {
	return host.PendingApproval{ID: m.Id, Deadline: timeOf(m.Deadline), Approval: host.Approval{
		Caller: host.Caller{Exec: m.Exec, Owner: m.Owner, Backend: m.Backend, Workspace: m.Workspace},
		Tool:   m.Tool, Text: m.Text, Details: m.Details,
	}}
}
