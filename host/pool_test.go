package host_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestAWorkerServesOneWorkspaceAndTheLongestIdleMakesWay(t *testing.T) {
	needLinux(t)
	h := open(t, block("a", "pool { max = 2 }", ""))
	worker := func(workspace string) int {
		return pids(t, h.Output(host.Request{Source: "pid", Workspace: workspace}))[0]
	}
	first, second := worker("one"), worker("two")
	if first == second {
		t.Fatal("one worker served two workspaces")
	}
	wantEqual(t, "the first workspace's worker", worker("one"), first)
	if third := worker("three"); third == first || third == second || running(second) {
		t.Errorf("the third workspace got %d, after %d and %d", third, first, second)
	}
	wantEqual(t, "the worker that was used more lately", worker("one"), first)
}

func TestIdleWorkersExpireAndSparesAreKept(t *testing.T) {
	needLinux(t)
	h := open(t, block("a", `pool { idle_timeout = "100ms" }`, ""))
	worker := pids(t, h.Output(source("pid ; write kept yes")))
	eventually(t, "the idle worker has gone", func() bool { return !running(worker...) })
	eventually(t, "a spare is ready", func() bool { info, _ := h.Backend(t.Context(), "a"); return info.Ready })
	wantEqual(t, "the file", h.Output(source("read kept")), "yes")
}

func TestAFullQueueRefusesAndAWaiterCanLeave(t *testing.T) {
	h := open(t, block("a", "pool {\nmax = 1\nqueue = 1\n}", ""))
	busy := start(t, h, source("wait"))
	ctx, leave := context.WithCancel(t.Context())
	codes := make(chan sdk.Code)
	for range 2 {
		go func() {
			_, err := h.Exec(ctx, host.Request{Workspace: "test", Source: "write ran yes"})
			var refusal *host.Refusal
			if !errors.As(err, &refusal) || !refusal.Retryable {
				t.Errorf("the error is %#v", err)
				refusal = &host.Refusal{}
			}
			codes <- refusal.Code
		}()
	}
	wantEqual(t, "the code for the exec that had no place", <-codes, sdk.CodeQueueFull)
	leave()
	wantEqual(t, "the code for the exec that left", <-codes, sdk.CodeCancelled)
	busy.Cancel()
	wantEqual(t, "the status of reading what they would have written", h.Run(source("read ran")).Status, host.Failed)
}

func TestManyCallersEachGetTheirOwnResult(t *testing.T) {
	for _, own := range []string{"", "supervises = true"} {
		h := open(t, block("a", "pool { max = 3 }", own))
		var callers sync.WaitGroup
		for caller := range 16 {
			callers.Go(func() {
				workspace := fmt.Sprint("w", caller%4)
				for i := range 10 {
					mark := fmt.Sprint(caller, "-", i)
					steps := fmt.Sprintf("write %s %s ; read %[1]s ; write %[3]s x", mark, workspace, workspace)
					ctx, cancel := context.WithCancel(t.Context())
					if i == 5 {
						steps += " ; wait"
						time.AfterFunc(20*time.Millisecond, cancel)
					}
					result, err := h.Exec(ctx, host.Request{Workspace: workspace, Source: steps})
					cancel()
					if i != 5 && (err != nil || result.Status != host.Completed || result.Stdout != workspace) {
						t.Errorf("%s gave %+v, %v", mark, result, err)
					}
				}
			})
		}
		callers.Wait()
		if result := h.Run(host.Request{Workspace: "w0", Source: "read w1"}); !strings.Contains(result.Stderr, "no such file") {
			t.Errorf("one workspace has another's file: %+v", result)
		}
	}
}
