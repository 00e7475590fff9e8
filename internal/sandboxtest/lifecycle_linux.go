package sandboxtest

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

func testAllThatAnExecStartedEndsWithIt(t *testing.T, d Driver) {
	const daemons = `cp /bin/sleep /tmp/daemon; cp /bin/sleep /tmp/job
		(setsid env -i /tmp/daemon 100 </dev/null >/dev/null 2>&1 & echo $! >/tmp/pid)
		(trap '' HUP TERM; exec /tmp/job 100) &
		until grep -q daemon /proc/$(</tmp/pid)/comm && grep -q job /proc/$!/comm; do :; done`
	w := d.Open(t)
	check := func(others string) {
		t.Helper()
		if left := w.Expect(daemons, "").Leftovers; !slices.Equal(slices.Sorted(slices.Values(left)), []string{"daemon", "job"}) {
			t.Errorf("leftovers: %q", left)
		}
		if left := w.Expect(commands, others).Leftovers; len(left) > 0 {
			t.Errorf("leftovers of an exec that left none: %q", left)
		}
	}
	check("")

	reader, writer := io.Pipe()
	defer writer.Close()
	neighbour := w.Start(`pid=$(setsid sleep 100 >/dev/null & echo $!); until grep -q sleep /proc/$pid/comm; do :; done
		echo up; read -r; kill $pid && echo alive`, Stdin(reader)).Await("up")
	check(w.ifShared("bash\nsleep\n"))
	_, _ = io.WriteString(writer, "\n")
	neighbour.Await("alive").Wait()
	w.Expect(commands, "")
}

// ifShared returns what an exec sees of the processes of others: nothing, if each has a sandbox to itself.
func (w *Worker) ifShared(others string) string {
	if w.Run(`true`).Facts["separation"] == "sandbox" {
		return ""
	}
	return others
}

// gate is an input that has nothing until open ends it.
func gate(t *testing.T) (input Option, open func()) {
	reader, writer := io.Pipe()
	open = func() { _ = writer.Close() }
	t.Cleanup(open)
	return Stdin(reader), open
}

// blocked is an input that has nothing until the test ends.
func blocked(t *testing.T) Option {
	input, _ := gate(t)
	return input
}

func testProcessThatKeepsForkingAwayIsCaught(t *testing.T, d Driver) {
	w := d.Open(t)
	w.Start(`echo up; read -r`, blocked(t)).Await("up")
	w.Expect(`echo 'echo >>/tmp/hops; setsid sh /tmp/hop &' >/tmp/hop; sh /tmp/hop
		until [ $(wc -l </tmp/hops) -gt 5 ]; do :; done`, "")
	w.Expect(commands, w.ifShared("bash\n"))
}

func testCancelEndsAGuestThatIgnoresSignals(t *testing.T, d Driver) {
	w := d.Open(t)
	w.Start(`trap '' TERM INT; echo up; sleep 200`).Await("up").Stop()
	w.Expect(commands+"; echo ok", "ok\n")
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

func testUnreadOutputHoldsUpNeitherCancelNorOtherExecs(t *testing.T, d Driver) {
	w := d.Open(t)
	caller := &stalled{reached: make(chan struct{}), release: make(chan struct{})}
	flood := w.Start(`exec yes`, Stdin(&endless{}), func(req *sdk.Request) { req.Stdout = caller })
	<-caller.reached
	w.Expect(commands, w.ifShared("yes\n"))
	flood.Cancel()
	w.Expect(`while grep -qs yes /proc/[0-9]*/comm; do sleep 0.01; done; echo gone`, "gone\n")
	close(caller.release)
	flood.Wait()
}

func testManyExecsAtOnceKeepTheirOwnResults(t *testing.T, d Driver) {
	w := d.Open(t)
	var runs []*Run
	count := 24
	if w.ifShared("shared") == "" {
		count = 6 // Each takes a sandbox.
	}
	for i := range count {
		runs = append(runs, w.Start(fmt.Sprintf(`sleep 50 & cat; echo err %d >&2; exit %[1]d`, i),
			Stdin(strings.NewReader(fmt.Sprint("out ", i)))))
	}
	for i, r := range runs {
		if r.Wait(); r.ExitCode != i || r.Stdout.String() != fmt.Sprint("out ", i) ||
			r.Stderr.String() != fmt.Sprintln("err", i) {
			t.Errorf("exec %d: %+v, %q, %q", i, r.Result, r.Stdout.String(), r.Stderr.String())
		}
	}
	w.Expect(commands, "")
}

const echoClient = `exec 3<>/dev/tcp/localhost/8080 && echo ping >&3 && read -r reply <&3 && echo $reply`

func testServerIsReachableFromTheNextExecAndFromOutside(t *testing.T, d Driver) {
	w := d.Open(t)
	server := w.Start(`try echo 8080`).Await("listening")
	w.Expect(echoClient, "ping\n")

	var clients sync.WaitGroup
	for seed := range 4 {
		conn, err := w.Dial(t.Context(), server.ID, 8080)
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

	if _, err := w.Dial(t.Context(), server.ID, 8081); err == nil || !strings.Contains(err.Error(), "refused") {
		t.Errorf("dialling a closed port: %v", err)
	}
	idle, err := w.Dial(t.Context(), server.ID, 8080)
	must(t, err)
	defer idle.Close()
	server.Stop()
	if got, _ := io.ReadAll(idle); len(got) > 0 {
		t.Errorf("an idle connection got %q", got)
	}
	if _, err := w.Dial(t.Context(), server.ID, 8080); err == nil {
		t.Error("dialled an exec that has ended")
	}
}

func testLifecycleExecSharesOnlyFiles(t *testing.T, d Driver) {
	w := d.New(t)
	w.Config.Lifecycle = "exec"
	server := w.Open().Start(`echo kept >f; echo lost >/dev/shm/f; try echo 8080`).Await("listening")
	if d.Remote { // Another sandbox sees what an exec wrote only once that has ended.
		w.Expect(`echo kept >f`, "")
	}
	for range 2 {
		w.Expect(commands+`; cat f; echo /dev/shm/*; (`+echoClient+`) 2>/dev/null || echo alone`, "kept\n/dev/shm/*\nalone\n")
	}
	conn, err := w.Dial(t.Context(), server.ID, 8080)
	must(t, err)
	must(t, conn.Close())
	server.Stop()
}

func testCloseEndsRunningGuests(t *testing.T, d Driver) {
	w := d.Open(t)
	r := w.Start(`echo up; sleep 200`).Await("up")
	must(t, w.Close())
	if <-r.Done; r.Err == nil {
		t.Errorf("got the result %+v", r.Result)
	}
	w.Refused(`true`, sdk.CodeUnavailable, "closing")
}
