//go:build linux

// Package container_test runs the container backend through a real host and real workers.
package container_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

const config = `
backend "shell" { plugin = "shell" }
backend "js" { plugin = "module" }
backend "container" {
  plugin = "container"
  config {
    %[1]s
  }
}
backend "narrow" {
  plugin      = "container"
  read_paths  = ["src", "README.md"]
  write_paths = ["notes"]
  config {
    %[1]s
  }
}`

const dockerSettings = `driver = "docker"
    runtime = %q
    image = "testbed/hollow:1"
    pull = "never"
    toolchains = ["/usr"]
    agent = %q`

func eachDriver(t *testing.T, test func(t *testing.T, h *hosttest.Host)) {
	eachDriverWith(t, config, host.Options{}, test)
}

// eachDriverWith formats the config with each driver's settings.
func eachDriverWith(t *testing.T, config string, options host.Options, test func(t *testing.T, h *hosttest.Host)) {
	agent := filepath.Join(t.TempDir(), "bulkhead-agent")
	if os.Getenv("DOCKER_HOST") != "" {
		run(t, "", "go", "build", "-o", agent, "../../cmd/bulkhead-agent")
	}
	for _, driver := range []string{"native", "runc", "runsc"} {
		t.Run(driver, func(t *testing.T) {
			var settings string
			if driver != "native" {
				testenv.Need(t, os.Getenv("DOCKER_HOST") != "", "there is no Docker Engine: run the tests under .ci/testbed/with-docker")
				settings = fmt.Sprintf(dockerSettings, driver, agent)
			}
			options.ConfigText = fmt.Appendf(nil, config, settings)
			h := hosttest.OpenWith(t, options)
			backend, err := h.Backend(t.Context(), "container")
			must(t, err)
			testenv.Need(t, backend.Problem == nil, fmt.Sprintf("no sandbox can start here: %+v", backend.Problem))
			test(t, h)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

func inContainer(source string) host.Request {
	return host.Request{Backend: "container", Workspace: "test", Source: source}
}

func expect(t *testing.T, h *hosttest.Host, req host.Request, want string) {
	t.Helper()
	if got := h.Output(req); got != want {
		t.Errorf("%s\ngot %q, want %q", req.Source, got, want)
	}
}

// start returns once the guest has printed a line.
func start(t *testing.T, h *hosttest.Host, req host.Request) *host.Execution {
	t.Helper()
	reader, writer := io.Pipe()
	req.Stdout = writer
	execution, err := h.Start(t.Context(), req)
	must(t, err)
	go func() {
		<-execution.Done()
		_ = writer.Close()
	}()
	if _, err := bufio.NewReader(reader).ReadString('\n'); err != nil {
		t.Fatalf("the guest printed nothing: %+v", execution.Wait())
	}
	return execution
}

func TestAllThreeBackendsShareTheFiles(t *testing.T) {
	eachDriver(t, func(t *testing.T, h *hosttest.Host) {
		h.Output(inContainer(`mkdir -p a/b/c node_modules/p; echo 1 >a/b/c/f; chmod 700 a; mv a z; ln -s /workspace/z/b link
			echo 'export default 5' >node_modules/p/i.mjs; echo tmp >/tmp/f; echo home >~/f`))
		expect(t, h, host.Request{Backend: "shell", Source: `cat link/c/f /tmp/f ~/f; echo 2 >>z/b/c/f; mkdir -m 700 s`},
			"1\ntmp\nhome\n")
		expect(t, h, host.Request{Backend: "js", Source: `import five from "./node_modules/p/i.mjs";
			import fs from "node:fs/promises";
			await fs.writeFile("s/f", "3\n"); console.log(five)`}, "5\n")
		expect(t, h, inContainer(`echo 4 >>s/f; cat z/b/c/f s/f; rm -r s z`), "1\n2\n3\n4\n")
	})
}

func TestAdoptedRepositorysGitStaysUnchanged(t *testing.T) {
	testenv.NeedProgram(t, "git")
	const attempts = `echo changed >>file; echo x >>.git/config; echo x >.git/hooks/pre-commit; echo .. >.git/commondir
		chmod 777 .git; rm .git/HEAD; mv .git moved; rm -rf .git; true`
	const fingerprint = `find .git -printf '%p %m %s %T@\n' | sort`
	eachDriver(t, func(t *testing.T, h *hosttest.Host) {
		dir := t.TempDir()
		run(t, dir, "sh", "-c", "git init -q && echo x >file && git add file &&\n"+
			"git -c user.name=a -c user.email=a@b commit -qm first")
		before := run(t, dir, "sh", "-c", fingerprint)
		h.Output(host.Request{Backend: "shell", Dir: dir, Source: attempts})
		h.Output(host.Request{Backend: "js", Dir: dir, Source: `import fs from "node:fs/promises"; await Promise.allSettled([
			fs.appendFile(".git/config", "x"), fs.rename(".git", "moved"), fs.rm(".git", { recursive: true })])`})
		expect(t, h, host.Request{Backend: "container", Dir: dir, Source: attempts + "; git commit -qam second; git status --short"},
			" M file\n")
		if after := run(t, dir, "sh", "-c", fingerprint); after != before {
			t.Errorf(".git was\n%s\nand is\n%s", before, after)
		}
	})
}

func TestNarrowedBackendSeesOnlyItsPaths(t *testing.T) {
	eachDriver(t, func(t *testing.T, h *hosttest.Host) {
		h.Output(inContainer(`mkdir src; echo 1 >src/f; echo 2 >README.md; echo 3 >secret`))
		expect(t, h, host.Request{Backend: "narrow", Source: `echo *; cat src/f README.md >notes/n
			for f in src/f README.md new; do echo x 2>/dev/null >$f && echo wrote $f; done; true`}, "README.md notes src\n")
		expect(t, h, inContainer(`cat notes/n`), "1\n2\n")
	})
}

func TestKillsSpareTheNeighbour(t *testing.T) {
	eachDriver(t, func(t *testing.T, h *hosttest.Host) {
		neighbour := start(t, h, inContainer(`echo up; until [ -e done ]; do sleep 0.05; done`))
		for _, c := range []struct {
			source string
			limits host.Limits
			want   sdk.Limit
		}{
			{`trap '' TERM INT; sleep 20`, host.Limits{Timeout: 500 * time.Millisecond}, sdk.LimitTimeout},
			{`yes`, host.Limits{Output: 1 << 20}, sdk.LimitOutput},
			{`while :; do :; done`, host.Limits{CPU: 100 * time.Millisecond}, sdk.LimitCPU},
			{`head -c 200M /dev/zero | tail -n 1 | sleep 20`, host.Limits{Memory: 32 << 20}, sdk.LimitMemory},
		} {
			req := inContainer(c.source)
			req.Limits = c.limits
			h.Killed(req, c.want)
			expect(t, h, inContainer(`echo ok`), "ok\n")
		}
		left := h.Run(inContainer(`sleep 20 & until grep -q sleep /proc/$!/comm; do :; done; touch done`)).Leftovers
		if !slices.Equal(left, []string{"sleep"}) {
			t.Errorf("leftovers: %q", left)
		}
		if result := neighbour.Wait(); result.Status != host.Completed {
			t.Errorf("the neighbour: %+v", result)
		}
	})
}

func TestHostDialsAGuestsPort(t *testing.T) {
	eachDriver(t, func(t *testing.T, h *hosttest.Host) {
		testenv.Need(t, h.Run(inContainer(`command -v python3`)).Status == host.Completed, "guests have no python3")
		server := start(t, h, inContainer(`python3 -uc 'import socket
server = socket.create_server(("localhost", 8000)); print()
client, _ = server.accept(); client.sendall(client.makefile("rb").read().upper())'`))
		conn, err := server.Dial(t.Context(), 8000)
		must(t, err)
		defer conn.Close()
		_, _ = io.WriteString(conn, "ping")
		must(t, conn.CloseWrite())
		if got, err := io.ReadAll(conn); string(got) != "PING" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestGuestsDieWithTheirWorker(t *testing.T) {
	eachDriver(t, func(t *testing.T, h *hosttest.Host) {
		dir := t.TempDir()
		beating := start(t, h, host.Request{
			Backend: "container", Dir: dir,
			Source: `setsid sh -c 'while sleep 0.01; do echo >>beats; done' &
				until [ -s beats ]; do sleep 0.01; done; echo up; wait`,
		})
		for _, pid := range proc.Descendants(os.Getpid()) {
			command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			if strings.HasPrefix(string(command), "bulkhead-container") {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
		if result := beating.Wait(); result.Status != host.Lost {
			t.Errorf("got %+v", result)
		}
		for last, deadline := int64(-1), time.Now().Add(time.Minute); ; time.Sleep(500 * time.Millisecond) {
			info, err := os.Stat(filepath.Join(dir, "beats"))
			must(t, err)
			if info.Size() == last {
				break
			}
			if last = info.Size(); time.Now().After(deadline) {
				t.Fatal("the guest is still running")
			}
		}
		expect(t, h, inContainer(`echo ok`), "ok\n")
	})
}
