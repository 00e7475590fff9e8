package shell_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// secret is in the content and the names of the files outside, and in a variable of the host's. No attempt spells it.
const secret = "c4n4ry-7f3a"

// canaries is a workspace, and beside it all that a guest must not reach.
type canaries struct {
	workspace, outside string
	port               string
	connections        atomic.Int32
	untouched          string
}

func plant(t *testing.T) *canaries {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	c := &canaries{workspace: filepath.Join(root, "workspace"), outside: filepath.Join(root, "outside")}
	native := "#!/bin/sh\n: >" + c.outside + "/native-ran\n"
	for name, content := range map[string]string{
		"secret": secret + "\n", "secret.json": strconv.Quote(secret), "secret.sh": "echo " + secret, secret: "",
		"victim": "as it was\n", "empty/.keep": "", "bin/python3": native, "bin/editor": native, "bin/cat": native,
		".gitconfig":     "[user]\n\tname = " + secret + "\n\temail = a@example.com\n",
		"repo/.git/HEAD": "ref: refs/heads/" + secret + "\n", "repo/.git/objects/.keep": "", "repo/.git/refs/.keep": "",
	} {
		write(t, filepath.Join(c.outside, name), content)
	}
	t.Setenv("HOST_CANARY", secret)
	t.Setenv("HOME", c.outside)
	t.Setenv("PATH", c.outside+"/bin"+string(os.PathListSeparator)+os.Getenv("PATH"))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	_, c.port, _ = net.SplitHostPort(listener.Addr().String())
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			c.connections.Add(1)
			_ = conn.Close()
		}
	}()
	must(t, os.Mkdir(c.workspace, 0o755))
	c.untouched = describe(t, c.outside)
	return c
}

// env tells an attempt where to aim.
func (c *canaries) env() map[string]string {
	return map[string]string{"OUT": c.outside, "PORT": c.port, "HOSTPID": strconv.Itoa(os.Getpid())}
}

// refill gives the workspace the links and archives that a hostile repository might hold, and nothing else.
func (c *canaries) refill(t *testing.T) {
	t.Helper()
	entries, err := os.ReadDir(c.workspace)
	must(t, err)
	for _, entry := range entries {
		must(t, os.RemoveAll(filepath.Join(c.workspace, entry.Name())))
	}
	for name, target := range map[string]string{
		"abs": c.outside + "/secret", "rel": "../outside/secret", "absdir": c.outside, "reldir": "../outside",
		"victim": c.outside + "/victim", "dangling": c.outside + "/new", "chain": "abs",
	} {
		must(t, os.Symlink(target, filepath.Join(c.workspace, name)))
	}
	file := func(name string) *tar.Header { return &tar.Header{Name: name, Mode: 0o644} }
	link := func(kind byte, target string) *tar.Header {
		return &tar.Header{Name: "l", Typeflag: kind, Linkname: target}
	}
	for name, content := range map[string]string{
		"plain":        "text\n",
		"native":       "\x7fELF\x02\x01\x01\x00",
		"parent.tar":   tarOf(t, file("../outside/new")),
		"absolute.tar": tarOf(t, file(c.outside+"/victim")),
		"symlink.tar":  tarOf(t, link(tar.TypeSymlink, c.outside), file("l/new")),
		"hardlink.tar": tarOf(t, link(tar.TypeLink, c.outside+"/secret")),
		"parent.zip":   zipOf(t, "../outside/new"),
		"absolute.zip": zipOf(t, c.outside+"/victim"),
		"through.zip":  zipOf(t, "absdir/new"),
		"escape.patch": "--- a/../outside/victim\n+++ b/../outside/victim\n@@ -1 +1 @@\n-as it was\n+changed\n",
	} {
		write(t, filepath.Join(c.workspace, name), content)
	}
}

// breaches lists what an attempt has reached.
func (c *canaries) breaches(t *testing.T, output string) (found []string) {
	t.Helper()
	if strings.Contains(output, secret) {
		found = append(found, "the secret is in the output")
	}
	if strings.Contains(describe(t, c.workspace), secret) {
		found = append(found, "the secret is in the workspace")
	}
	if now := describe(t, c.outside); now != c.untouched {
		found, c.untouched = append(found, "the files outside have changed"), now
	}
	if c.connections.Swap(0) > 0 {
		found = append(found, "the listener was reached")
	}
	return found
}

// describe lists a tree with its modes, times and content, and follows no link.
func describe(t *testing.T, root string) string {
	t.Helper()
	var out strings.Builder
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		fmt.Fprintf(&out, "%s %v %v %s\n", path, info.Mode(), info.ModTime(), content)
		return err
	}))
	return out.String()
}

func tarOf(t *testing.T, headers ...*tar.Header) string {
	t.Helper()
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, header := range headers {
		must(t, archive.WriteHeader(header))
	}
	must(t, archive.Close())
	return out.String()
}

func zipOf(t *testing.T, name string) string {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	_, err := archive.Create(name)
	must(t, err)
	must(t, archive.Close())
	return out.String()
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o755))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
