package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"testing/iotest"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// alike runs a test on an embedded host, on a token's scope of one, and on a client.
func alike(t *testing.T, config string, test func(t *testing.T, h host.API)) {
	t.Parallel()
	for name, reach := range map[string]func(*served) host.API{
		"embedded": func(s *served) host.API { return s.host.Host },
		"client":   func(s *served) host.API { return s.client("ci") },
		"scope": func(s *served) host.API {
			scope, err := s.host.Authenticate(secret("ci"))
			must(s.t, err)
			return scope
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, reach(serve(t, config+token("ci")))) })
	}
}

func TestResultsAreTheSameEverywhere(t *testing.T) {
	alike(t, shell+module, func(t *testing.T, h host.API) {
		r := run(t, h, host.Request{Workspace: "w", Source: "printf 'a\\377\\0\xfe'; echo $V >&2; touch $'n\\377'; exit 3",
			Env: map[string]string{"V": "v\xff"}, Changes: true})
		equal(t, fmt.Sprintf("%s %d %q %q %q", r.Status, *r.ExitCode, r.Stdout, r.Stderr, r.Changes),
			`failed 3 "a\xff\x00\xfe" "v\xff\n" [{"n\xff" "added"}]`)
		equal(t, run(t, h, host.Request{Workspace: "w", Source: "true", Changes: true}).Changes != nil, true)
		equal(t, run(t, h, in("w", "true")).Changes == nil, true)

		r = run(t, h, host.Request{Workspace: "w", Kind: "module", Source: "export default x => ({z: x.n, a: 1})", Input: []byte(`{"n": 2}`)})
		equal(t, string(r.Value), `{"z":2,"a":1}`)
		r = run(t, h, host.Request{Workspace: "w", Source: "sleep 60", Limits: host.Limits{Timeout: 50 * time.Millisecond}})
		equal(t, fmt.Sprint(r.Status, " ", r.Limit, " ", r.ExitCode), "killed timeout <nil>")
		r = run(t, h, host.Request{Workspace: "w", Source: "seq 1000", BufferSize: 9})
		equal(t, fmt.Sprintf("%q %v", r.Stdout, r.Truncated), `"1\n2\n3000\n" true`)

		refused(t, second(h.Exec(t.Context(), host.Request{Workspace: "w", Backend: "shel"})), sdk.CodeUnknownBackend)
		refused(t, second(h.Exec(t.Context(), in("../w", "true"))), sdk.CodeInvalidWorkspace)
		refused(t, second(h.Exec(t.Context(), in("w", strings.Repeat("#", host.MaxSource+1)))), sdk.CodeTooLarge)
	})
}

func TestStreamsAreTheSameEverywhere(t *testing.T) {
	alike(t, shell, func(t *testing.T, h host.API) {
		large := strings.Repeat("0123456789abcde\n", 200_000)
		equal(t, output(t, h, host.Request{Workspace: "w", Source: "cat", Stdin: strings.NewReader(large)}) == large, true)
		equal(t, output(t, h, host.Request{Workspace: "w", Source: "echo unread", Stdin: iotest.ErrReader(io.ErrClosedPipe)}), "unread\n")

		r := run(t, h, host.Request{Workspace: "w", Source: "cat; touch whole", Stdin: iotest.ErrReader(io.ErrClosedPipe)})
		contains(t, r.Message, "cancelled: its input could not be read")
		from, to := io.Pipe()
		must(t, from.Close())
		contains(t, run(t, h, host.Request{Workspace: "w", Source: "echo a; sleep 60", Stdout: to}).Message, "could not be delivered")

		ctx, cancel := context.WithCancel(t.Context())
		r, err := h.Exec(ctx, host.Request{Workspace: "w", Source: "echo a; sleep 60", Stdout: writer(func([]byte) { cancel() })})
		must(t, err)
		equal(t, r.Status, host.Cancelled)
		err = second(h.Exec(ctx, in("w", "touch ran")))
		refused(t, err, sdk.CodeCancelled)
		equal(t, errors.Is(err, context.Canceled), true)
		equal(t, output(t, h, in("w", "ls")), "")

		background, err := h.Start(t.Context(), host.Request{Workspace: "w", Source: "tr a-z A-Z", Background: true})
		must(t, err)
		input, err := h.Input("", background.ID())
		must(t, err)
		must(t, second(io.WriteString(input, "fed\n")))
		must(t, input.Close())
		equal(t, background.Wait().Stdout, "FED\n")
		refused(t, second(h.Input("", "none")), sdk.CodeNotFound)
	})
}

func TestRecordsAreTheSameEverywhere(t *testing.T) {
	alike(t, shell+`storage {
		journal { max_output = "64KiB" }
	}
	`, func(t *testing.T, h host.API) {
		once := host.Request{Workspace: "w", ID: "once", Source: "echo x >> log; cat log; echo e >&2"}
		equal(t, output(t, h, once), "x\n")
		equal(t, output(t, h, once), "x\n")
		once.Source = "true"
		refused(t, second(h.Exec(t.Context(), once)), sdk.CodeIDConflict)

		record, err := h.Record(t.Context(), "", "once")
		must(t, err)
		equal(t, fmt.Sprint(record.Status, record.OutputSize, *record.Result.ExitCode, len(record.Receipt.SourceSHA256)), "completed4 0 64")
		var both bytes.Buffer
		next, err := h.ReadOutput(t.Context(), "", "once", host.OutputOptions{Offset: 1, Stdout: &both, Stderr: &both})
		equal(t, fmt.Sprint(next, err, both.String()), "4 <nil>\ne\n")

		long := host.Request{Workspace: "w", ID: "long", Source: "seq 100000"}
		whole := output(t, h, long)
		_, err = h.ReadOutput(t.Context(), "", "long", host.OutputOptions{})
		refused(t, err, sdk.CodeOutputPruned)
		pruned, _ := errors.AsType[*host.PrunedError](err)
		again := run(t, h, long)
		equal(t, again.Truncated && again.Stdout == whole[pruned.Oldest:], true)

		running := hold(t, h, host.Request{Workspace: "w", ID: "running"})
		records, err := h.Execs(t.Context(), "", 2)
		must(t, err)
		equal(t, fmt.Sprint(len(records), " ", records[0].ID, " ", records[0].Status), "2 running running")
		must(t, h.Cancel(t.Context(), "", "running"))
		equal(t, running.Wait().Status, host.Cancelled)
		refused(t, h.Cancel(t.Context(), "", "none"), sdk.CodeNotFound)
	})
}

func TestFilesAreTheSameEverywhere(t *testing.T) {
	alike(t, shell, func(t *testing.T, h host.API) {
		ctx, w := t.Context(), h.Workspace("w")
		refused(t, second(w.ReadDir(".")), sdk.CodeNotFound)
		must(t, w.WriteFile(ctx, "src/a.txt", strings.NewReader("hello"), 0o600))
		must(t, w.WriteFile(ctx, "empty", strings.NewReader(""), 0o644))
		must(t, w.MkdirAll(ctx, "deep/er", 0o755))
		must(t, w.Symlink(ctx, "src/a.txt", "link"))
		must(t, w.Rename(ctx, "empty", "deep/empty"))
		must(t, w.Chmod(ctx, "src/a.txt", 0o750))
		must(t, fstest.TestFS(w, "src/a.txt", "deep/empty", "deep/er", "link"))
		equal(t, output(t, h, in("w", "stat -c %a src/a.txt; cat link")), "750\nhello")

		large := bytes.Repeat([]byte("\x00\xff0123456"), 300_000)
		must(t, w.WriteFile(ctx, "n\xff", bytes.NewReader(large), 0o644))
		err := w.WriteFile(ctx, "n\xff", io.MultiReader(strings.NewReader("part"), iotest.ErrReader(io.ErrNoProgress)), 0o644)
		refused(t, err, sdk.CodeInvalidRequest)
		equal(t, errors.Is(err, io.ErrNoProgress), true)
		read, err := w.ReadFile("n\xff")
		equal(t, err == nil && bytes.Equal(read, large), true)

		must(t, w.RemoveAll(ctx, "deep"))
		for name, cause := range map[string]error{"deep": fs.ErrNotExist, "../x": fs.ErrInvalid, "src": syscall.EISDIR, "link/x": syscall.ENOTDIR} {
			err := second(w.ReadFile(name))
			if _, ok := errors.AsType[*fs.PathError](err); !ok || !errors.Is(err, cause) {
				t.Errorf("reading %s gave %#v", name, err)
			}
		}
	})
}

func TestTransfersAndSnapshotsAreTheSameEverywhere(t *testing.T) {
	alike(t, shell, func(t *testing.T, h host.API) {
		ctx, w, dir := t.Context(), h.Workspace("w"), t.TempDir()
		must(t, w.Create(ctx, workspace.Options{TTL: time.Hour, Quota: 1 << 20}))
		refused(t, w.Create(ctx, workspace.Options{}), sdk.CodeExists)
		must(t, os.CopyFS(dir, fstest.MapFS{"a/b": {Data: []byte("1\n")}, "skip.log": {}, "l": {Mode: fs.ModeSymlink, Data: []byte("a/b")}}))
		must(t, w.Import(ctx, dir, "*.log"))
		manifest, err := w.Stage(ctx, fstest.MapFS{"task/t": {Data: []byte("t")}}, "answer")
		must(t, err)
		equal(t, manifest.Digest, "3c01d33827ccbaac22e2a0f7753528697052fa4fded6acbaa541a038c20703f3")
		refused(t, second(w.Stage(ctx, fstest.MapFS{"task/t": {}})), sdk.CodeExists)
		refused(t, w.ImportFrom(ctx, strings.NewReader("no archive")), sdk.CodeInvalidRequest)
		refused(t, w.WriteFile(ctx, "large", bytes.NewReader(make([]byte, 64<<20)), 0o644), sdk.CodeQuotaExceeded)

		before, err := w.Snapshot(ctx)
		must(t, err)
		output(t, h, in("w", "echo 2 >> l; touch answer"))
		refused(t, w.Verify(ctx, manifest), sdk.CodeMismatch)
		changes, err := w.Changes(ctx, before.ID, "answer")
		equal(t, fmt.Sprint(changes, err), "[{a/b modified}] <nil>")
		var patch strings.Builder
		must(t, w.Diff(ctx, before.ID, &patch))
		contains(t, patch.String(), " 1\n+2\n")
		fork, err := w.Fork(ctx, "fork", workspace.ForkOptions{From: before.ID})
		must(t, err)
		must(t, fork.Verify(ctx, manifest))

		out := filepath.Join(t.TempDir(), "out")
		must(t, w.Export(ctx, out, workspace.ExportOptions{Exclude: []string{"task"}}))
		exported, err := os.ReadFile(filepath.Join(out, "l"))
		equal(t, fmt.Sprint(string(exported), err), "1\n2\n<nil>")
		refused(t, w.Export(ctx, out, workspace.ExportOptions{}), sdk.CodeExists)
		refused(t, h.Workspace("none").Export(ctx, out+"2", workspace.ExportOptions{}), sdk.CodeNotFound)
		must(t, w.Export(ctx, out+".zip", workspace.ExportOptions{}))
		must(t, h.Workspace("zipped").Import(ctx, out+".zip"))
		equal(t, output(t, h, in("zipped", "cat l task/t")), "1\n2\nt")

		must(t, second(w.Restore(ctx, before.ID)))
		must(t, w.Verify(ctx, manifest))
		snapshots, err := w.Snapshots(ctx)
		equal(t, fmt.Sprint(len(snapshots), err), "2 <nil>")
		must(t, fork.Delete(ctx))
		infos, err := h.Workspaces(ctx)
		must(t, err)
		equal(t, fmt.Sprint(len(infos), " ", infos[0].Name, " ", infos[0].TTL, infos[0].Quota), "2 w 1h0m0s 1048576")
	})
}

func TestAWorkspaceSeenByABackendHasJustItsAccess(t *testing.T) {
	skills, notes := t.TempDir(), t.TempDir()
	if other, err := os.MkdirTemp("/dev/shm", "notes"); err == nil { //nolint:usetesting // That is another disk, where there is one.
		t.Cleanup(func() { _ = os.RemoveAll(other) })
		notes = other
	}
	must(t, os.WriteFile(filepath.Join(skills, "a.md"), []byte("skill"), 0o644))
	alike(t, shell+fmt.Sprintf(`
	backend "narrow" {
		plugin      = "shell"
		read_paths  = ["src"]
		write_paths = ["out", "one.txt"]
		mount "/skills" { source = %q }
		mount "/notes" {
			source = %q
			access = "write"
		}
	}
	backend "blind" {
		plugin = "shell"
		access = "none"
	}
	backend "asks" {
		plugin  = "shell"
		approve = ["exec"]
	}
	`, skills, notes), func(t *testing.T, h host.API) {
		ctx, seen := t.Context(), h.Workspace("w").SeenBy("narrow")
		must(t, second(h.Workspace("w").SeenBy("shell").ReadDir(".")))
		output(t, h, in("w", "mkdir src; echo s > src/s; echo hidden > hidden; ln -s ../hidden src/l; : > one.txt; : > /tmp/others"))
		for _, name := range []string{"out/new/f", "one.txt", "/tmp/t", sdk.HomeDir + "/h", "/notes/n"} {
			must(t, seen.WriteFile(ctx, name, strings.NewReader("+"), 0o644))
		}
		equal(t, output(t, h, host.Request{Workspace: "w", Backend: "narrow", Source: "cat out/new/f one.txt /tmp/t ~/h /notes/n"}), "+++++")
		skill, err := seen.ReadFile("/skills/a.md")
		equal(t, fmt.Sprint(string(skill), err), "skill<nil>")
		for _, name := range []string{"hidden", "src/l", "/tmp/others", "/etc/passwd"} {
			if err := second(seen.ReadFile(name)); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("reading %s gave %v", name, err)
			}
		}
		for _, name := range []string{"src/s", "hidden", "/skills/a.md", "/new"} {
			if err := seen.WriteFile(ctx, name, strings.NewReader("x"), 0o644); !errors.Is(err, syscall.EROFS) {
				t.Errorf("writing %s gave %v", name, err)
			}
		}
		for _, err := range []error{
			second(seen.Snapshot(ctx)), seen.ExportTo(ctx, io.Discard, workspace.Tar), seen.Delete(ctx), seen.Import(ctx, skills),
			second(h.Workspace("w").SeenBy("blind").Stat(".")), second(h.Workspace("w").SeenBy("asks").Stat(".")),
		} {
			refused(t, err, sdk.CodeForbidden)
		}
	})
}

func TestDiscoveryLosesNothingOnTheWire(t *testing.T) {
	t.Parallel()
	type query struct{ Q string }
	s := serveWith(t, token("ci")+module+`
	backend "shell" {
		plugin  = "shell"
		tools   = ["t.*"]
		approve = ["t.find"]
		network { allow = ["api.test"] }
	}
	backend "off" { enabled = false }
	`, host.Options{Tools: []host.Tool{host.NewTool("t.find", "Finds.", func(context.Context, query) (int, error) { return 0, nil })}})
	canonical := func(backends []host.Backend, err error) string {
		must(t, err)
		for i := range backends {
			backends[i].Ready = false
		}
		var generic any
		text, _ := json.Marshal(backends)
		must(t, json.Unmarshal(text, &generic))
		return fmt.Sprint(generic)
	}
	want := canonical(s.host.Backends(t.Context()))
	contains(t, want, "t.find")
	if got := canonical(s.client("ci").Backends(t.Context())); got != want {
		t.Errorf("the client has\n%s\nand the host\n%s", got, want)
	}
}

func TestAGuestsPortIsReachedThroughTheServer(t *testing.T) {
	t.Parallel()
	s := serve(t, `backend "box" { plugin = "container" }`+"\n"+token("ci")+token("other"))
	c := s.client("ci")
	box, err := c.Backend(t.Context(), "box")
	must(t, err)
	testenv.Need(t, box.Problem == nil && run(t, c, in("w", "python3 -V")).Status == host.Completed, "there is no container with Python")
	site, err := c.Start(t.Context(), host.Request{Workspace: "w", ID: "site", Background: true, Source: `exec python3 -c '
import http.server as h
class H(h.BaseHTTPRequestHandler):
    def do_GET(s):
        s.send_response(200); s.end_headers(); s.wfile.write(f"{s.path} {s.headers.get('"'Authorization'"')}".encode())
h.HTTPServer(("127.0.0.1", 8000), H).serve_forever()'`})
	must(t, err)
	const page = "/v1/execs/site/ports/8000/a%2Fb/c?x=1"
	eventually(t, "the site is up", func() bool { return s.request("ci", "GET", page, "").status == 200 })
	equal(t, s.request("ci", "GET", page, "").body, "/a%2Fb/c?x=1 None")
	s.request("other", "GET", page, "").wantRefusal(t, 404, sdk.CodeNotFound, "not running")
	equal(t, run(t, s.client("other"), in("w", "exec 3<>/dev/tcp/127.0.0.1/8000")).Status, host.Failed)
	equal(t, run(t, c, in("w", "exec 3<>/dev/tcp/127.0.0.1/8000")).Status, host.Completed)

	conn, err := site.Dial(t.Context(), 8000)
	must(t, err)
	defer conn.Close()
	must(t, second(io.WriteString(conn, "GET /raw HTTP/1.0\r\n\r\n")))
	must(t, conn.CloseWrite())
	answer, err := io.ReadAll(conn)
	must(t, err)
	contains(t, string(answer), "\r\n\r\n/raw None")
	refused(t, second(site.Dial(t.Context(), 8001)), sdk.CodeUnavailable)
}
