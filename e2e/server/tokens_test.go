package server_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestWithNoTokenBlockOneIsMadeInAPrivateFile(t *testing.T) {
	t.Parallel()
	s := serve(t, shell)
	info, err := os.Stat(s.TokenFile())
	must(t, err)
	equal(t, info.Mode(), 0o600)
	made, err := os.ReadFile(s.TokenFile())
	must(t, err)
	c := open(t, client.Options{URL: s.URL(), Token: strings.TrimSpace(string(made))})
	equal(t, output(t, c, in("w", "echo hi")), "hi\n")
	refused(t, second(c.Approvals(t.Context())), sdk.CodeForbidden)
	refused(t, second(client.Open(t.Context(), client.Options{URL: s.URL()})), sdk.CodeUnauthenticated)

	restarted := serveWith(t, shell, host.Options{DataDir: s.host.DataDir})
	open(t, client.Options{URL: restarted.URL(), Token: strings.TrimSpace(string(made))})
	must(t, s.reload(shell+token("ci")))
	equal(t, s.TokenFile(), "")
	refused(t, second(c.Backends(t.Context())), sdk.CodeUnauthenticated)
}

func TestOneTokenHasNothingOfAnothersExecs(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("a")+token("b"))
	ctx, a, b := t.Context(), s.client("a"), s.client("b")
	running := hold(t, a, host.Request{Workspace: "shared", ID: "a-job", Source: "echo of a"})

	for _, method := range []string{"GetExec", "Cancel", "Renew", "ReadOutput", "WriteInput"} {
		s.post("b", method, `{"id": "a-job"}`).wantRefusal(t, 404, sdk.CodeNotFound, "a-job")
	}
	refused(t, second(b.ReadOutput(ctx, "", "a-job", host.OutputOptions{})), sdk.CodeNotFound)
	refused(t, second(b.Dial(ctx, "", "a-job", 80)), sdk.CodeNotFound)
	refused(t, second(b.Record(ctx, "a", "a-job")), sdk.CodeForbidden)
	equal(t, s.post("b", "ListExecs", "").body, `{"execs":[]}`+"\n")
	busy := b.Workspace("shared").Delete(ctx)
	refused(t, busy, sdk.CodeBusy)
	equal(t, strings.Contains(busy.Error(), "a-job"), false)
	contains(t, a.Workspace("shared").Delete(ctx).Error(), "a-job")

	equal(t, output(t, b, host.Request{Workspace: "shared", ID: "a-job", Source: "echo of b"}), "of b\n")
	equal(t, running.letGo().Stdout, "of a\n")
	record, err := s.host.Record(ctx, "a", "a-job")
	equal(t, fmt.Sprint(record.Owner, err), "a<nil>")
}

func TestATokenHasOnlyItsWorkspacesAndBackends(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+module+`backend "reader" {
		plugin = "shell"
		access = "read"
	}
	`+token("ci", `workspaces = ["ci-*"]`)+token("audit", `backends = ["reader"]`))
	ctx, ci, audit := t.Context(), s.client("ci"), s.client("audit")
	output(t, s.host, in("private", "echo p > f"))
	output(t, s.host, host.Request{Dir: t.TempDir(), Source: "true"})
	output(t, ci, in("ci-1", "true"))
	scope, err := s.host.Authenticate(secret("ci"))
	must(t, err)

	for _, h := range []host.API{ci, scope} {
		for _, err := range []error{
			second(h.Exec(ctx, in("private", "true"))), second(h.Exec(ctx, in("absent", "true"))),
			second(h.Exec(ctx, host.Request{Dir: t.TempDir()})), second(h.Directory(t.TempDir()).Stat(".")),
			second(h.Exec(ctx, host.Request{Workspace: "ci-1", Owner: "audit"})), second(h.Execs(ctx, "audit", 1)),
			second(h.Workspace("private").ReadFile("f")), second(h.Workspace("private").SeenBy("shell").ReadFile("f")),
			second(h.Workspace("private").Fork(ctx, "ci-copy", workspace.ForkOptions{})),
			second(h.Workspace("ci-1").Fork(ctx, "elsewhere", workspace.ForkOptions{})),
			h.Workspace("ci-huge").Create(ctx, workspace.Options{Quota: 1 << 50}),
		} {
			refused(t, err, sdk.CodeForbidden)
		}
		infos, err := h.Workspaces(ctx)
		equal(t, fmt.Sprint(len(infos), infos[0].Name, err), "1ci-1<nil>")
	}
	s.post("ci", "Exec", `{"dir": "/tmp", "source": "ls"}`).wantRefusal(t, 400, "", `unknown field \"dir\"`)

	backends, err := audit.Backends(ctx)
	equal(t, fmt.Sprint(len(backends), backends[0].ID, backends[0].Default, err), "1readertrue <nil>")
	equal(t, run(t, audit, in("private", "cat f")).Backend, "reader")
	refused(t, second(audit.Exec(ctx, host.Request{Workspace: "private", Backend: "shell"})), sdk.CodeUnknownBackend)
	refused(t, second(audit.Exec(ctx, host.Request{Workspace: "private", Kind: "module"})), sdk.CodeNoBackend)
	w := audit.Workspace("private")
	must(t, second(w.ReadFile("f")))
	refused(t, second(w.SeenBy("shell").ReadFile("f")), sdk.CodeUnknownBackend)
	for _, err := range []error{w.WriteFile(ctx, "f", strings.NewReader(""), 0o644), w.RemoveAll(ctx, "f"), w.Delete(ctx), second(w.Snapshot(ctx))} {
		refused(t, err, sdk.CodeForbidden)
	}
}

func TestMaxWorkspacesHoldsAgainstCallsAtOnce(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci", `workspaces = ["ci-*"]`, "max_workspaces = 3"))
	ctx, c := t.Context(), s.client("ci")
	output(t, s.host, in("not-counted", "true"))
	output(t, c, in("ci-first", "true"))
	var calls sync.WaitGroup
	for i := range 16 {
		name := fmt.Sprint("ci-", i)
		calls.Go(func() {
			if err := [...]func() error{
				func() error { return second(c.Exec(ctx, in(name, "true"))) },
				func() error { return c.Workspace(name).Create(ctx, workspace.Options{}) },
				func() error { return c.Workspace(name).MkdirAll(ctx, "d", 0o755) },
				func() error { return second(c.Workspace("ci-first").Fork(ctx, name, workspace.ForkOptions{})) },
			}[i%4](); err != nil {
				refused(t, err, sdk.CodeQuotaExceeded)
			}
		})
	}
	calls.Wait()
	infos, err := c.Workspaces(ctx)
	equal(t, fmt.Sprint(len(infos), err), "3 <nil>")
	output(t, c, in("ci-first", "true"))
	must(t, c.Workspace("ci-first").Delete(ctx))
	output(t, c, in("ci-again", "true"))
}

// queued starts an exec that has to wait, and returns once it has been told what for.
func queued(t *testing.T, h host.API, req host.Request, reason string) (result func() *host.Result) {
	t.Helper()
	told, ended := make(chan string, 8), make(chan *host.Result, 1)
	req.Progress = func(step string) { told <- step }
	go func() {
		result, _ := h.Exec(t.Context(), req)
		ended <- result
	}()
	select {
	case step := <-told:
		contains(t, step, reason)
	case result := <-ended:
		t.Fatalf("it did not wait, and gave %v", result)
	}
	return func() *host.Result { return <-ended }
}

func TestMaxWorkersHoldsOneTokenAndNoOther(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+module+token("ci", "max_workers = 1")+token("other"))
	first := hold(t, s.client("ci"), in("w", ""))
	waiting := queued(t, s.client("ci"), host.Request{Workspace: "x", Kind: "module", Source: "export default 1"}, "token's workers")

	ctx, cancel := context.WithCancel(t.Context())
	withdrawn := host.Request{Workspace: "w", Source: "touch ran", Progress: func(string) { cancel() }}
	refused(t, second(s.client("ci").Exec(ctx, withdrawn)), sdk.CodeCancelled)
	equal(t, output(t, s.client("other"), in("w", "echo free")), "free\n")
	first.letGo()
	equal(t, string(waiting().Value), "1")
	equal(t, output(t, s.client("ci"), in("w", "ls")), "")
}

func TestTokensTakeTurnsForWorkersAndForMemory(t *testing.T) {
	for name, config := range map[string]string{
		"workers": "backend \"shell\" {\nplugin = \"shell\"\npool {\nmax = 1\nqueue = 4\n}\n}\n",
		"memory":  shell + `server { max_memory = "600MiB" }` + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, config+token("flood")+token("calm"))
			flood, calm := s.client("flood"), s.client("calm")
			first := hold(t, flood, in("w", ""))
			var told, started atomic.Int64
			var execs sync.WaitGroup
			var calmsTurn int64
			for i, c := range []*client.Client{flood, flood, flood, flood, calm} {
				req := in(fmt.Sprint("w", i), "echo x")
				req.Progress = func(string) { told.Add(1) }
				execs.Go(func() {
					output(t, c, req)
					started.Add(1)
				})
				eventually(t, "it waits", func() bool { return told.Load()+s.host.Stats().Backends[0].Waiting == int64(i+1) })
			}
			if name == "workers" {
				refused(t, second(flood.Exec(t.Context(), in("w", "true"))), sdk.CodeQueueFull)
			}
			equal(t, started.Load(), 0)
			first.letGo()
			execs.Wait()
			own, _ := calm.Execs(t.Context(), "", 1)
			others, _ := flood.Execs(t.Context(), "", 4)
			for _, record := range others {
				if record.Started.Before(own[0].Started) {
					calmsTurn++
				}
			}
			equal(t, calmsTurn, 1)
			equal(t, s.host.Stats().MemoryReserved, 0)
		})
	}
}

func TestMemoryIsReservedByEachExecsOwnLimit(t *testing.T) {
	t.Parallel()
	c := serve(t, shell+`server { max_memory = "256MiB" }`+"\n"+token("ci")).client("ci")
	refused(t, second(c.Exec(t.Context(), in("w", "true"))), sdk.CodeTooLarge)
	half := host.Request{Workspace: "w", Source: "true", Limits: host.Limits{Memory: 128 << 20}}
	first, _ := hold(t, c, half), hold(t, c, half)
	third := queued(t, c, half, "max_memory")
	first.letGo()
	equal(t, third().Status, host.Completed)
}

func TestApprovalsAreAnsweredOnlyByATokenThatSaysSo(t *testing.T) {
	t.Parallel()
	type title struct{ Title string }
	s := serveWith(t, `
	backend "asks" {
		plugin  = "shell"
		approve = ["exec"]
	}
	backend "tools" {
		plugin  = "shell"
		tools   = ["tracker.*"]
		approve = ["tracker.create"]
	}
	`+token("agent")+token("lone")+token("self", "approve = true")+token("human", `approve_for = ["ag*"]`),
		host.Options{Tools: []host.Tool{host.NewTool("tracker.create", "", func(context.Context, title) (int, error) { return 7, nil })}})
	ctx, agent, human, self := t.Context(), s.client("agent"), s.client("human"), s.client("self")
	yes := func(context.Context, host.Approval) (bool, error) { return true, nil }
	refused(t, second(s.client("lone").Exec(ctx, host.Request{Workspace: "w", Source: "true", Approve: yes})), sdk.CodeNotApproved)
	lone, err := s.host.Authenticate(secret("lone"))
	must(t, err)
	refused(t, second(lone.Exec(ctx, host.Request{Workspace: "w", Source: "true", Approve: yes})), sdk.CodeNotApproved)
	equal(t, output(t, self, host.Request{Workspace: "w", Source: "echo mine", Approve: yes}), "mine\n")

	var answering sync.WaitGroup
	answered := func(req host.Request, allow bool, wantText string) host.Request {
		req.Approve = yes // This token's own yes counts for nothing.
		req.Announce = func(_ context.Context, announced host.PendingApproval) {
			answering.Add(1)
			defer answering.Done()
			refused(t, agent.Answer(ctx, announced.ID, true), sdk.CodeForbidden)
			refused(t, self.Answer(ctx, announced.ID, true), sdk.CodeNotFound)
			equal(t, s.post("self", "ListApprovals", "").body, `{"approvals":[]}`+"\n")
			listed, _ := human.Approvals(ctx)
			equal(t, fmt.Sprint(listed), fmt.Sprint([]host.PendingApproval{announced}))
			equal(t, announced.Owner+" "+announced.Text, "agent "+wantText)
			equal(t, human.Answer(ctx, announced.ID, allow), nil)
		}
		return req
	}
	equal(t, output(t, agent, answered(in("w", "echo ok #\x1b"), true, "echo ok #⟨U+001B⟩")), "ok\n")
	refused(t, second(agent.Exec(ctx, answered(in("w", "true"), false, "true"))), sdk.CodeNotApproved)
	call := host.Request{Workspace: "w", Backend: "tools", Source: `tool tracker.create '{"Title":"x"}'`}
	equal(t, output(t, agent, answered(call, true, `{"Title":"x"}`)), "7\n")
	contains(t, run(t, agent, answered(call, false, `{"Title":"x"}`)).Stderr, "declined")
	answering.Wait() // An exec can end before the reply to its answer arrives.
}

func TestTwoHundredClientsOnFiftyWorkspaces(t *testing.T) {
	const clients, workspaces, rounds = 200, 50, 2
	s := serve(t, shell+token("t0")+token("t1")+token("t2"))
	var all sync.WaitGroup
	for i := range clients {
		token, workspace := fmt.Sprint("t", i%workspaces%3), fmt.Sprint("w", i%workspaces)
		c := s.client(token)
		all.Go(func() {
			for round := range rounds {
				mark := fmt.Sprintf("%s-%d-%d", workspace, i, round)
				source := fmt.Sprintf("echo %s >> log; yes %[1]s | head -n 2000; echo %[1]s >&2", mark)
				var stdout, stderr string
				if (i+round)%2 == 0 {
					result, err := c.Exec(t.Context(), in(workspace, source))
					if err != nil {
						t.Error(err)
						return
					}
					stdout, stderr = result.Stdout, result.Stderr
				} else {
					fields := s.call(token, "Exec", fmt.Sprintf(`{"workspace": %q, "source": %q}`, workspace, source))
					stdout, stderr = fields["stdout"].(string), fields["stderr"].(string)
				}
				if stdout != strings.Repeat(mark+"\n", 2000) || stderr != mark+"\n" {
					t.Errorf("%s got %.100q and %.100q", mark, stdout, stderr)
				}
			}
		})
	}
	all.Wait()
	for i := range workspaces {
		name := fmt.Sprint("w", i)
		log, err := s.host.Workspace(name).ReadFile("log")
		must(t, err)
		if want := clients / workspaces * rounds; strings.Count(string(log), "\n") != want || strings.Count(string(log), name+"-") != want {
			t.Errorf("the log of %s is %q", name, log)
		}
	}
}
