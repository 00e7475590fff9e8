package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// ApproveExec is the entry of a backend's Approve that asks before every exec.
const ApproveExec = config.ApproveExec

// Approver answers for what a backend's approve setting matches. Its context ends at the deadline, or with the exec.
// Anything but true, in time and with no error, means no. One exec asks one question at a time.
type Approver func(ctx context.Context, approval Approval) (bool, error)

// Approval is a question for an [Approver]. Its texts are exact, but that each character which a person could not see is
// written out, as in ⟨U+001B⟩.
type Approval struct {
	Caller
	// Tool is the one to be called, or empty if the exec itself is to be run.
	Tool string `json:"tool,omitempty"`
	// Text is the call's arguments, or the exec's source.
	Text string `json:"text"`
	// Details are whatever else an exec is given, a line each: its directory, variables and input.
	Details []string `json:"details,omitempty"`
}

// String is the whole question, for a person. Each line of the text is marked, so that none can pass for the host's.
func (a Approval) String() string {
	question := fmt.Sprintf("Run this on backend %q, in the workspace %q?", a.Backend, a.Workspace)
	if a.Tool != "" {
		question = fmt.Sprintf("Let backend %q, in the workspace %q, call %q with these arguments?", a.Backend, a.Workspace, a.Tool)
	}
	lines := append([]string{question}, a.Details...)
	for line := range strings.SplitSeq(strings.TrimSuffix(a.Text, "\n"), "\n") {
		lines = append(lines, "│ "+line)
	}
	return strings.Join(lines, "\n")
}

// visible leaves only what prints as itself, and the characters in plain.
func visible(text, plain string) string {
	var shown strings.Builder
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		switch {
		case c == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "⟨0x%02X⟩", text[0])
		case strings.ContainsRune(plain, c) ||
			c != '⟨' && unicode.IsPrint(c) && !unicode.In(c, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector):
			shown.WriteRune(c)
		default:
			fmt.Fprintf(&shown, "⟨%U⟩", c)
		}
		text = text[size:]
	}
	return shown.String()
}

// approve asks before the exec takes anything that others may be waiting for.
func (e *Execution) approve() error {
	if !slices.Contains(e.backend.Approve, config.ApproveExec) {
		return nil
	}
	req, approval := &e.request, Approval{Text: e.request.Source}
	detail := func(name, value string) {
		if value != "" {
			approval.Details = append(approval.Details, name+": "+visible(value, ""))
		}
	}
	detail("cwd", req.Cwd)
	for _, name := range slices.Sorted(maps.Keys(req.Env)) {
		detail("env", name+"="+req.Env[name])
	}
	detail("input", string(req.Input))
	if req.Stdin != nil || req.Background {
		detail("standard input", "open, and not shown")
	}
	e.progress("waiting for approval")
	if _, err := e.ask(e.ctx, approval, e.backend.ApprovalTimeout); err != nil {
		return sdk.Refuse(sdk.CodeNotApproved, "backend %q asks before every exec, and %s", e.backend.ID, err)
	}
	return nil
}

// ask returns nil for a yes, and reports whether there was an answer at all.
func (e *Execution) ask(ctx context.Context, approval Approval, patience time.Duration) (answered bool, _ error) {
	approver := e.request.Approve
	if approver == nil {
		approver = e.host.options.Approve
	}
	if approver == nil {
		return true, errors.New("there is nobody here to approve it")
	}
	approval.Caller, approval.Text = e.caller(), visible(approval.Text, "\n\t")
	ctx, span := startSpan(ctx, "bulkhead.approval")
	defer span.End()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	yes, err := false, ctx.Err()
	if err == nil {
		yes, err = tools.Contain(ctx, func() (bool, error) { return approver(ctx, approval) })
	}
	e.backend.log.Info("asked for approval", "exec", e.entry.Key, "tool", approval.Tool, "yes", yes && err == nil)
	switch {
	case ctx.Err() != nil:
		return false, fmt.Errorf("nobody approved it within %s", units.FormatDuration(e.backend.ApprovalTimeout))
	case err != nil:
		e.logPanic(err)
		return false, fmt.Errorf("asking for approval failed: %s", e.backend.mask(err.Error()))
	case !yes:
		return true, errors.New("it was declined")
	}
	return true, nil
}

func (e *Execution) logPanic(err error) {
	if panicked, ok := errors.AsType[*tools.PanicError](err); ok {
		e.backend.log.Error("a tool or an approver panicked", "exec", e.entry.Key,
			"value", e.backend.mask(fmt.Sprint(panicked.Value)), "stack", string(panicked.Stack))
	}
}
