//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// startPostgres starts a server of the test's own on a Unix socket, and returns how to connect as a given role.
func startPostgres(t *testing.T) func(role string) string {
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps them off PATH.
	if len(programs) == 0 {
		programs = []string{testenv.NeedProgram(t, "initdb")}
	}
	dir, err := os.MkdirTemp("", "pg") //nolint:usetesting // A socket's path must be short, and another user must reach it.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	as := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 { // PostgreSQL will not run as root.
		nobody, err := user.Lookup("nobody")
		if err != nil {
			t.Fatal(err)
		}
		id, _ := strconv.Atoi(nobody.Uid)
		if as.Credential = (&syscall.Credential{Uid: uint32(id), Gid: uint32(id)}); os.Chown(dir, id, id) != nil {
			t.Fatal("can't give the folder to nobody")
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(programs[0]), name), append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.SysProcAttr = dir, as
		return cmd
	}
	if output, err := command("initdb", "--no-sync", "--auth=trust", "--username=admin", "--no-locale", "-E", "UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v: %s", err, output)
	}
	server := command("postgres", "-F", "-k", dir, "-h", "")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Signal(syscall.SIGQUIT), server.Wait() })

	address := func(role string) string { return fmt.Sprintf("host=%s port=5432 user=%s dbname=postgres", dir, role) }
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(t.Context(), address("admin"))
		if err == nil {
			defer func() { _ = conn.Close(t.Context()) }()
			_, err = conn.Exec(t.Context(), `CREATE ROLE agent LOGIN; CREATE SEQUENCE tally; CREATE TABLE orders (id int, item text);
				INSERT INTO orders SELECT n, 'bolt' FROM generate_series(1, 10) n; GRANT ALL ON orders, tally TO agent`)
		}
		if err == nil {
			return address
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
