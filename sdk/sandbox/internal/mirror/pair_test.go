//go:build linux

package mirror

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// pair is both sides in one process, each with a workspace in a folder of its own.
type pair struct {
	t           testing.TB
	dir         string
	host, guest string
	stageDir    string
	mounts      []confined.Mount

	side    *Side
	session *mux.Session
	link    *meter
	// forge, if set, answers pulls in the agent's place.
	forge func(c *mux.Channel)
}

// meter counts the stream's bytes, and breaks it once cutAt have come from the sandbox.
type meter struct {
	net.Conn
	read, written, cutAt atomic.Int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	if read, cut := m.read.Add(int64(n)), m.cutAt.Load(); cut > 0 && read >= cut {
		return max(0, n-int(read-cut)), io.ErrClosedPipe
	}
	return n, err
}

func (m *meter) Write(p []byte) (int, error) {
	m.written.Add(int64(len(p)))
	return m.Conn.Write(p)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newPair runs a script in the host's workspace. The test may change the mounts before it calls open.
func newPair(t testing.TB, script string) *pair {
	dir := t.TempDir()
	p := &pair{t: t, dir: dir, host: dir + "/host", guest: dir + "/sandbox/workspace", stageDir: dir + "/cache"}
	t.Cleanup(func() { p.sh(dir, "chmod -R u+rwx .") })
	p.sh(dir, "mkdir -p host tmp sandbox/workspace sandbox/tmp")
	p.mounts = []confined.Mount{
		{Path: "/workspace", Source: p.host, Writable: true}, {Path: "/tmp", Source: dir + "/tmp", Writable: true},
	}
	p.sh(p.host, script)
	return p
}

// open connects the sides, and makes the first transfer.
func (p *pair) open() *pair {
	var err error
	p.side, err = OpenHost(p.mounts, p.stageDir)
	must(p.t, err)
	agent := NewCopy(p.dir + "/sandbox")
	near, far := net.Pipe()
	p.link = &meter{Conn: near}
	p.session = mux.New(p.link, mux.Plugin, nil)
	mux.New(far, mux.Agent, func(c *mux.Channel) {
		defer c.Close()
		var request Request
		payload, _ := (&wire.Reader{From: c}).Expect(wire.KindFiles)
		if _ = json.Unmarshal(payload, &request); request.Pull && p.forge != nil {
			p.forge(c)
		} else if err := agent.Serve(c, request); err != nil {
			_, _ = c.Write(wire.Append(nil, wire.KindFailure, err.Error()))
		}
	})
	p.t.Cleanup(func() {
		p.session.Close()
		p.side.Close()
		agent.Close()
	})
	p.push()
	return p
}

func (p *pair) sh(dir, script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022; "+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (p *pair) push() Report {
	p.t.Helper()
	report, err := p.side.Push(p.session)
	must(p.t, err)
	return report
}

func (p *pair) pull(budget int64) Report {
	p.t.Helper()
	report, err := p.side.Pull(p.t.Context(), p.session, budget)
	must(p.t, err)
	return report
}

// traffic returns how many bytes crossed while do ran.
func (p *pair) traffic(do func()) int64 {
	before := p.link.read.Load() + p.link.written.Load()
	do()
	return p.link.read.Load() + p.link.written.Load() - before
}

// listing describes all that travels of a tree, with a line for each name.
func listing(t testing.TB, root string) map[string]string {
	lines, firstName := map[string]string{}, map[uint64]string{}
	must(t, filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		rel, line := strings.TrimPrefix(name, root), info.Mode().String()
		if info.Mode().IsRegular() {
			content, _ := os.ReadFile(name)
			if len(content) > 100 {
				content = fmt.Append(nil, crc32.ChecksumIEEE(content))
			}
			inode := info.Sys().(*syscall.Stat_t).Ino
			if firstName[inode] == "" {
				firstName[inode] = rel
			}
			line += fmt.Sprintf(" %d %q %s", info.ModTime().UnixNano(), content, firstName[inode])
		} else if target, err := os.Readlink(name); err == nil {
			line += " " + target
		}
		lines[rel] = line
		return nil
	}))
	return lines
}

func same(t testing.TB, when string, got, want map[string]string) {
	t.Helper()
	names := slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if got[name] != want[name] {
			t.Fatalf("%s: %q is\n%.200s\nand should be\n%.200s", when, name, got[name], want[name])
		}
	}
}

// settled checks that both sides have the same files, and that neither has any more to send.
func (p *pair) settled(when string) {
	p.t.Helper()
	same(p.t, when, listing(p.t, p.guest), listing(p.t, p.host))
	if n := p.traffic(func() { p.push() }); n > 32 { // The end of the last transfer may still be crossing.
		p.t.Fatalf("%s: a further push took %d bytes", when, n)
	}
	before := listing(p.t, p.host)
	p.pull(1)
	same(p.t, when+", after a further pull", listing(p.t, p.host), before)
}

func says(t testing.TB, report Report, want string) {
	t.Helper()
	if got := strings.Join(report.Lines(), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("the report says %q, want %q", got, want)
	}
}
