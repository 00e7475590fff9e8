package reach_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestOnlyAYesInTimeApproves(t *testing.T) {
	var wiped atomic.Int32
	tools := []host.Tool{plainTool("admin.wipe", func(context.Context) (int32, error) { return wiped.Add(1), nil })}
	open := func(timeout string) (forTool, forExec *hosttest.Host) {
		setting := fmt.Sprintf("\napproval_timeout = %q", timeout)
		return openOn(t, "shell", "tools = [\"admin.*\"]\napprove = [\"admin.w*\"]"+setting, "", host.Options{Tools: tools}),
			openOn(t, "shell", `approve = ["exec"]`+setting, "", host.Options{})
	}
	forTool, forExec := open("1m")
	for reason, approver := range map[string]host.Approver{
		"nobody here to approve":   nil,
		"it was declined":          func(context.Context, host.Approval) (bool, error) { return false, nil },
		"failed: the pager is off": func(context.Context, host.Approval) (bool, error) { return true, errors.New("the pager is off") },
		"it panicked":              func(context.Context, host.Approval) (bool, error) { panic("oh") },
		"approved it within 200ms": func(ctx context.Context, _ host.Approval) (bool, error) { <-ctx.Done(); return true, nil },
		"nobody approved it":       func(context.Context, host.Approval) (bool, error) { select {} },
	} {
		forTool, forExec := forTool, forExec
		if strings.Contains(reason, "approved it") {
			forTool, forExec = open("200ms")
		}
		want(t, forTool.Run(host.Request{Source: "tool admin.wipe", Approve: approver}).Stderr, "needs approval", reason)
		want(t, forExec.Refused(host.Request{Source: "touch ran", Approve: approver}, sdk.CodeNotApproved).Message, reason)
	}
	yes := func(context.Context, host.Approval) (bool, error) { return true, nil }
	if got := forTool.Output(host.Request{Source: "tool admin.wipe", Approve: yes}) + forExec.Output(host.Request{Source: "ls", Approve: yes}); got != "1\n" {
		t.Errorf("the approved execs printed %q", got)
	}
}

func TestTheApproverSeesExactlyWhatWillRun(t *testing.T) {
	var asked []host.Approval
	h := openOn(t, "shell", "tools = [\"math.*\", \"tracker.*\"]\napprove = [\"exec\", \"tracker.create_*\"]", trackerBlock(t, "", ""), host.Options{
		Tools:   mathTools(),
		Approve: func(_ context.Context, a host.Approval) (bool, error) { asked = append(asked, a); return true, nil },
	})
	request := host.Request{
		ID: "one", Source: "tool math.add '{\"a\":1}'\n\ttool tracker.create_ticket '{\"t\": \"\u202eé\"}' #\r\x1b[2K⟨\xff\u200b",
		Env: map[string]string{"BASH_ENV": "a\nb"},
	}
	h.Output(request)
	h.Output(request) // A repeat runs nothing, so it asks nothing.
	if len(asked) != 2 {
		t.Fatalf("the approver was asked %+v", asked)
	}
	exec, call := asked[0], asked[1]
	if !strings.HasSuffix(exec.Text, "\n\ttool tracker.create_ticket '{\"t\": \"⟨U+202E⟩é\"}' #⟨U+000D⟩⟨U+001B⟩[2K⟨U+27E8⟩⟨0xFF⟩⟨U+200B⟩") ||
		!slices.Equal(exec.Details, []string{"env: BASH_ENV=a⟨U+000A⟩b"}) || exec.Caller != (host.Caller{Exec: "one", Backend: "it", Workspace: "test"}) {
		t.Errorf("the exec was shown as %+v", exec)
	}
	if call.Tool != "tracker.create_ticket" || call.Text != `{"t": "⟨U+202E⟩é"}` {
		t.Errorf("the call was shown as %+v", call)
	}
}

func TestWaitingForApprovalStopsTheGuestsClock(t *testing.T) {
	const timeout = 1500 * time.Millisecond
	forEach(t, func(t *testing.T, s speaker, open opener) {
		t.Parallel()
		h := open("tools = [\"math.*\"]\napprove = [\"math.add\"]", "", host.Options{
			Tools: mathTools(),
			Approve: func(context.Context, host.Approval) (bool, error) {
				time.Sleep(timeout + 300*time.Millisecond)
				return true, nil
			},
		})
		linger := map[bool]string{true: "await new Promise(r => setTimeout(r, 1e6))", false: "sleep 1000"}[s.plugin == "module"]
		result := h.Killed(host.Request{Source: s.call("math.add", `{"a":42}`) + linger, Limits: host.Limits{Timeout: timeout}}, sdk.LimitTimeout)
		if result.Stdout != "42\n" || result.Usage.Wall < 2*timeout {
			t.Errorf("it printed %q and was killed after %s", result.Stdout, result.Usage.Wall)
		}
	})
}

func TestAGuestCanNotKeepItsClockStopped(t *testing.T) {
	h := openOn(t, "shell", "tools = [\"math.*\"]\napprove = [\"math.add\"]\napproval_timeout = \"500ms\"", "", host.Options{
		Tools:   mathTools(),
		Approve: func(ctx context.Context, _ host.Approval) (bool, error) { <-ctx.Done(); return false, nil },
	})
	nag := `while :; do timeout 0.3 tool math.add '{"a":1}' 2>/dev/null & timeout 0.4 tool math.add '{"a":1}' 2>/dev/null; sleep 0.01; done`
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	result, err := h.Exec(ctx, host.Request{Workspace: "test", Source: nag, Limits: host.Limits{Timeout: time.Second}})
	if err != nil || result.Limit != sdk.LimitTimeout {
		t.Errorf("it ended as %+v, %v", result, err)
	}
}

func TestASlipInApproveLetsNothingThroughUnasked(t *testing.T) {
	h := openOn(t, "shell", "tools = [\"tracker.*\"]\napprove = [\"tracker.craete_*\"]", trackerBlock(t, "", ""), host.Options{})
	want(t, say(h, "tool tracker.create_ticket"), "correct the backend's approve setting", `"tracker.craete_*" matches no tool`)
}
