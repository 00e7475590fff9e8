package sandboxtest

import (
	"fmt"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// eachKernel runs a test as on this kernel and, where that may make a difference, as on two older ones.
func eachKernel(t *testing.T, d Driver, test func(t *testing.T, w *Worker)) {
	t.Run("this kernel", func(t *testing.T) { test(t, d.Open(t)) })
	if d.GVisor {
		return
	}
	for name, version := range map[string]int{"no Landlock": 0, "Landlock without signal scope": 5} {
		t.Run(name, func(t *testing.T) {
			w := d.New(t)
			w.Config.MaxLandlock = &version
			if facts := w.Open().Run(`true`).Facts; facts["separation"] != "sandbox" {
				t.Errorf("facts: %v", facts)
			}
			test(t, w)
		})
	}
}

func testOverlappingExecsCannotReachEachOther(t *testing.T, d Driver) {
	// It tries every process but its own and the first, wherever the victim may be.
	meddle := fmt.Sprintf(`for p in /proc/[0-9]*; do
			pid=${p#/proc/}
			[[ $pid = 1 || $pid = $$ ]] && continue
			grep -ao 'private-[a-z]*' $p/environ $p/cmdline
			[[ -f $p/fd/3 ]] && cat $p/fd/3
			head -c 0 <$p/mem && echo opened the memory of $pid
			echo forged >$p/fd/1; echo forged >$p/fd/2; echo forged >$p/fd/0
			try call %d %d $pid | grep -v EPERM
			kill -TERM $pid
		done 2>/dev/null
		kill -KILL -1 2>/dev/null; echo done`, unix.SYS_PTRACE, unix.PTRACE_ATTACH)
	eachKernel(t, d, func(t *testing.T, w *Worker) {
		gate, open := gate(t)
		victim := w.Start(`: private-source; exec 3<<<private-file; echo up; cat; exit 7`, gate,
			func(req *sdk.Request) { req.Env = []string{"TOKEN=private-variable"} }).Await("up")
		w.Expect(meddle, "done\n")
		open()
		if victim.Wait(); victim.ExitCode != 7 || victim.Stdout.String() != "up\n" || victim.Stderr.String() != "" {
			t.Errorf("the victim ended with %d and printed %q, %q", victim.ExitCode, &victim.Stdout, &victim.Stderr)
		}
	})
}

func testOverlappingExecsShareTheirPorts(t *testing.T, d Driver) {
	const closed = `(: <>/dev/tcp/127.0.0.1/8080) 2>/dev/null || echo closed`
	eachKernel(t, d, func(t *testing.T, w *Worker) {
		early := w.Start(`echo up; until (` + echoClient + `) 2>/dev/null; do sleep 0.01; done`).Await("up")
		server := w.Start(`try echo 8080`).Await("listening")
		early.Await("ping").Wait()

		w.Expect(echoClient, "ping\n")
		w.Expect(`exec 3<>/dev/tcp/127.0.0.1/8080; seq 400000 >&3 & head -n 400000 <&3 | tail -n 1`, "400000\n")
		w.Expect(`try echo 8080 2>&1 | grep -o 'already in use'`, "already in use\n")

		gate, open := gate(t)
		waiting := w.Start(`echo up; read -r; `+closed, gate).Await("up")
		server.Stop()
		open()
		if got := waiting.Wait().Stdout.String(); got != "up\nclosed\n" {
			t.Errorf("after the server had gone, an exec printed %q", got)
		}
		w.Expect(closed, "closed\n")
	})
}

func testExecWithFarLargerLimitsSharesPortsToo(t *testing.T, d Driver) {
	w := d.Open(t)
	w.Start(`try echo 8080`).Await("listening")
	w.Expect(echoClient, "ping\n", Limits(sdk.Limits{Processes: 4096}))
}
