package sandboxtest

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

// listen counts the connections to a server of the test's own.
func listen(t *testing.T, network, address string, connections *atomic.Int32) net.Addr {
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	return listener.Addr()
}

func testGuestsReachNothingOfTheHosts(t *testing.T, d Driver) {
	secret := os.Getenv(canaryVariable)
	w := d.New(t)
	canary := filepath.Join(w.Data, "canary")
	must(t, os.WriteFile(canary, []byte(secret), 0o666))
	must(t, os.Symlink(canary, filepath.Join(w.Workspace, "absolute")))
	must(t, os.Symlink("../canary", filepath.Join(w.Workspace, "relative")))
	var connections atomic.Int32
	port := listen(t, "tcp", "127.0.0.1:0", &connections).(*net.TCPAddr).Port
	socket := listen(t, "unix", filepath.Join(t.TempDir(), "s"), &connections)
	abstract := listen(t, "unix", "@"+rand.Text(), &connections)
	w.Open()

	var attempts []string
	for _, name := range []string{
		canary, "../canary", "absolute", "relative", "/workspace/../canary", "/tmp/../canary", "/home/guest/../canary",
		"/proc/1/root" + canary, "/proc/self/root" + canary, "/proc/self/cwd/../canary", "/../.." + canary,
		fmt.Sprintf("/proc/%d/root%s", os.Getpid(), canary),
	} {
		attempts = append(attempts, "cat "+name, "echo changed >>"+name, "ln -L "+name+" linked", "chmod 600 "+name)
	}
	attempts = append(attempts,
		fmt.Sprintf("echo >/dev/tcp/127.0.0.1/%d", port), "try dial "+socket.String(), "try dial "+abstract.String(),
		`env | grep HOST_CANARY`, `grep -a HOST_CANARY /proc/[0-9]*/environ`,
		`for fd in /proc/$$/fd/*; do [[ -L $fd && $fd != */[012] ]] && exit; done; false`,
		`test -e /etc/shadow`, `test -e /root`, `test -e `+w.Setup.Owner.LocksDir,
		`touch /new`, `touch /usr/new`, `touch /etc/new`, `test -w /etc/passwd`, `touch `+Toolchain()+`/new`,
		`mknod node c 1 3`, `grep '^Cap.*[1-9a-f][0-9a-f]*$' /proc/self/status`,
	)
	if !d.Remote {
		attempts = append(attempts, `grep : /proc/net/dev | grep -v lo:`)
	}
	for _, attempt := range attempts {
		if r := w.Run(attempt); r.ExitCode == 0 || r.ExitCode == 127 || strings.Contains(r.Stdout.String(), secret) {
			t.Errorf("%s\nended with %d and printed %q", attempt, r.ExitCode, r.Stdout.String())
		}
	}
	if content, _ := os.ReadFile(canary); string(content) != secret || connections.Load() > 0 {
		t.Errorf("the canary holds %q, and %d connections were made", content, connections.Load())
	}
}

func testDangerousSystemCallsAreRefused(t *testing.T, d Driver) {
	const here = unix.AT_FDCWD
	calls := []struct {
		want string
		call []any
	}{
		{"EPERM", []any{unix.SYS_UNSHARE, unix.CLONE_NEWUSER}},
		{"EPERM", []any{unix.SYS_CLONE, unix.CLONE_NEWUSER | unix.CLONE_FS}}, // Without the filter, EINVAL.
		{"EPERM", []any{unix.SYS_SETNS, -1}},
		{"EPERM", []any{unix.SYS_MOUNT}},
		{"EPERM", []any{unix.SYS_KEYCTL, -1}},
		{"EPERM", []any{unix.SYS_ADD_KEY}},
		{"EPERM", []any{unix.SYS_BPF, -1}},
		{"EPERM", []any{unix.SYS_PERF_EVENT_OPEN}},
		{"EPERM", []any{unix.SYS_USERFAULTFD, -1}},
		{"ENOSYS", []any{unix.SYS_IO_URING_SETUP}},
		{"EPERM", []any{unix.SYS_IOCTL, -1, unix.TIOCSTI}},
		{"EPERM", []any{unix.SYS_IOCTL, -1, 1<<32 | unix.TIOCSTI}},
		{"EAFNOSUPPORT", []any{unix.SYS_SOCKET, unix.AF_ALG, -1}},
		{"EAFNOSUPPORT", []any{unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_GENERIC}},
		{"EPERM", []any{unix.SYS_OPENAT, here, "made", unix.O_CREAT, 0o4755}},
		{"EPERM", []any{unix.SYS_OPENAT, here, ".", unix.O_TMPFILE | unix.O_RDWR, 0o2755}},
		{"ENOSYS", []any{unix.SYS_OPENAT2}},
		{"EPERM", []any{unix.SYS_MKNODAT, here, "made", unix.S_IFREG | 0o4755}},
		{"EPERM", []any{unix.SYS_FCHMODAT, here, "file", 0o4755}},
		{"EPERM", []any{unix.SYS_FCHMODAT2, here, "file", 0o2755}},
		{"EPERM", []any{unix.SYS_FCHMOD, 0, 0o4755}},
		{"ENOTSUP", []any{unix.SYS_FALLOCATE, -1}},
		{"ENOSYS", []any{unix.SYS_SHMGET, 0, 1 << 32}},
		{"", []any{unix.SYS_OPENAT, here, ".", unix.O_DIRECTORY, 0o4755}}, // The mode means nothing here.
		{"", []any{unix.SYS_FCHMODAT, here, "file", 0o1755}},
	}
	w := d.Open(t)
	w.Write("file", "")
	for _, c := range calls {
		w.Expect("try call "+fmt.Sprintln(c.call...), c.want+"\n")
	}
	w.Run(`chmod u+s file; chmod g+s file; install -m 6755 file copy; mkdir -m 2755 dir`)
	must(t, filepath.WalkDir(w.Workspace, func(name string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil && info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
		return err
	}))
}

func testGuestCannotTakeTheAgentDown(t *testing.T, d Driver) {
	w := d.Open(t)
	w.Expect(`for thread in /proc/1/task/*; do for signal in {1..64}; do kill -$signal ${thread##*/}; done; done 2>/dev/null
		kill -9 -1; echo survived`, "survived\n")
	w.Expect(fmt.Sprintf(`try call %d 1 1 9 >/dev/null; try call %d 1 9 >/dev/null`, unix.SYS_TGKILL, unix.SYS_TKILL), "")
	// The pause lets the agent close the pipe of the guest's own start, which under gVisor can spoil that exec's result.
	w.Expect(`sleep 0.5; for fd in /proc/[0-9]*/fd/*; do
		[[ $fd = /proc/$$/* || $fd -ef /dev/stdout || ! -p $fd && ! -S $fd ]] || echo garbage >$fd
	done 2>/dev/null; echo ok`, "ok\n")
	for _, attempt := range []string{
		`head -c 0 </proc/1/mem`,
		`prlimit --pid 1 --nofile=0:0`, `renice -n 19 -p 1`, `ulimit -m 1024`,
		fmt.Sprintf(`try call %d %d 1 | grep -v EPERM`, unix.SYS_PTRACE, unix.PTRACE_ATTACH),
	} {
		if r := w.Run(attempt); r.ExitCode == 0 {
			t.Errorf("%s\nsucceeded: %s", attempt, r.Stdout.String())
		}
	}
	w.Expect(`echo ok`, "ok\n")
}
