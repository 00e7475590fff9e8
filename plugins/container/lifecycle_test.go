//go:build linux

package container_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// commands prints the name of every process in the sandbox but the agent's and the shell, using none itself.
const commands = `for p in /proc/[0-9]*; do
	read -r name <$p/comm; [[ $p = /proc/1 || $p = /proc/$$ || $name = .bulkhead-agent ]] || echo $name; done`

func TestAllThatAnExecStartedEndsWithIt(t *testing.T) {
	const daemons = `cp /bin/sleep /tmp/daemon; cp /bin/sleep /tmp/job
		(setsid env -i /tmp/daemon 100 </dev/null >/dev/null 2>&1 & echo $! >/tmp/pid)
		(trap '' HUP TERM; exec /tmp/job 100) &
		until grep -q daemon /proc/$(</tmp/pid)/comm && grep -q job /proc/$!/comm; do :; done`
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		check := func(others string) {
			t.Helper()
			if left := w.expect(daemons, "").Leftovers; !slices.Equal(slices.Sorted(slices.Values(left)), []string{"daemon", "job"}) {
				t.Errorf("leftovers: %q", left)
			}
			if left := w.expect(commands, others).Leftovers; len(left) > 0 {
				t.Errorf("leftovers of an exec that left none: %q", left)
			}
		}
		check("")

		neighbour := w.start(`(setsid sleep 100 & until grep -q sleep /proc/$!/comm; do :; done); echo up; read -r`,
			stdin(blocked(t))).await("up")
		check("bash\nsleep\n")
		neighbour.stop()
		w.expect(commands, "")
	})
}

// blocked is an input that has nothing until the test ends.
func blocked(t *testing.T) io.Reader {
	reader, writer := io.Pipe()
	t.Cleanup(func() { _ = writer.Close() })
	return reader
}

func TestProcessThatKeepsForkingAwayIsCaught(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		w.start(`echo up; read -r`, stdin(blocked(t))).await("up")
		w.expect(`echo 'echo >>/tmp/hops; setsid sh /tmp/hop &' >/tmp/hop; sh /tmp/hop
			until [ $(wc -l </tmp/hops) -gt 5 ]; do :; done`, "")
		w.expect(commands, "bash\n")
	})
}

func TestCancelEndsAGuestThatIgnoresSignals(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		w.start(`trap '' TERM INT; echo up; sleep 200`).await("up").stop()
		w.expect(commands+"; echo ok", "ok\n")
	})
}

// stalled is a caller that has stopped reading.
type stalled struct {
	once    sync.Once
	reached chan struct{}
	release chan struct{}
}

func (s *stalled) Write(p []byte) (int, error) {
	s.once.Do(func() { close(s.reached) })
	<-s.release
	return len(p), nil
}

func TestUnreadOutputHoldsUpNeitherCancelNorOtherExecs(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		caller := &stalled{reached: make(chan struct{}), release: make(chan struct{})}
		flood := w.start(`exec yes`, stdin(&endless{}), func(req *sdk.Request) { req.Stdout = caller })
		<-caller.reached
		w.expect(commands, "yes\n")
		flood.cancel()
		w.expect(`while grep -qs yes /proc/[0-9]*/comm; do sleep 0.01; done; echo gone`, "gone\n")
		close(caller.release)
		flood.wait()
	})
}

func TestManyExecsAtOnceKeepTheirOwnResults(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		var runs []*run
		for i := range 24 {
			runs = append(runs, w.start(fmt.Sprintf(`sleep 50 & cat; echo err %d >&2; exit %[1]d`, i),
				stdin(strings.NewReader(fmt.Sprint("out ", i)))))
		}
		for i, r := range runs {
			if r.wait(); r.ExitCode != i || r.stdout.String() != fmt.Sprint("out ", i) ||
				r.stderr.String() != fmt.Sprintln("err", i) {
				t.Errorf("exec %d: %+v, %q, %q", i, r.Result, r.stdout.String(), r.stderr.String())
			}
		}
		w.expect(commands, "")
	})
}

const echoClient = `exec 3<>/dev/tcp/localhost/8080 && echo ping >&3 && read -r reply <&3 && echo $reply`

func TestServerIsReachableFromTheNextExecAndFromOutside(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		server := w.start(`try echo 8080`).await("listening")
		w.expect(echoClient, "ping\n")

		var clients sync.WaitGroup
		for seed := range 4 {
			conn, err := w.Dial(t.Context(), server.id, 8080)
			must(t, err)
			sent := make([]byte, 2<<20)
			_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(sent)
			clients.Go(func() {
				_, _ = conn.Write(sent)
				_ = conn.CloseWrite()
			})
			clients.Go(func() {
				defer conn.Close()
				if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) {
					t.Errorf("got %d of %d bytes back: %v", len(got), len(sent), err)
				}
			})
		}
		clients.Wait()

		if _, err := w.Dial(t.Context(), server.id, 8081); err == nil || !strings.Contains(err.Error(), "refused") {
			t.Errorf("dialling a closed port: %v", err)
		}
		idle, err := w.Dial(t.Context(), server.id, 8080)
		must(t, err)
		defer idle.Close()
		server.stop()
		if got, _ := io.ReadAll(idle); len(got) > 0 {
			t.Errorf("an idle connection got %q", got)
		}
		if _, err := w.Dial(t.Context(), server.id, 8080); err == nil {
			t.Error("dialled an exec that has ended")
		}
	})
}

func TestLifecycleExecSharesOnlyFiles(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := newWorker(t, d)
		w.config.Lifecycle = "exec"
		server := w.open().start(`echo kept >f; echo lost >/dev/shm/f; try echo 8080`).await("listening")
		for range 2 {
			w.expect(commands+`; cat f; echo /dev/shm/*; (`+echoClient+`) 2>/dev/null || echo alone`, "kept\n/dev/shm/*\nalone\n")
		}
		conn, err := w.Dial(t.Context(), server.id, 8080)
		must(t, err)
		must(t, conn.Close())
		server.stop()
	})
}

func TestCloseEndsRunningGuests(t *testing.T) {
	eachDriver(t, func(t *testing.T, d driver) {
		w := open(t, d)
		r := w.start(`echo up; sleep 200`).await("up")
		must(t, w.Close())
		if <-r.done; r.err == nil {
			t.Errorf("got the result %+v", r.Result)
		}
		w.refused(`true`, sdk.CodeUnavailable, "closing")
	})
}
