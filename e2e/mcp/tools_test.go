package mcp_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/toolset"
)

func open(t *testing.T, config string, options toolset.Options) (*model, *hosttest.Host) {
	h := hosttest.Open(t, config)
	if options.Dir == "" {
		options.Workspace = "test"
	}
	return connect(t, overPipes(t, h, options), withSessions, nil), h
}

func needContainer(t *testing.T, h *hosttest.Host) {
	info, err := h.Backend(t.Context(), "container")
	testenv.Need(t, err == nil && info.Problem == nil, fmt.Sprint("the container can't work here: ", info.Problem, err))
}

func TestTheDescriptionComesFromDiscoveryAndIsShort(t *testing.T) {
	m, h := open(t, "", toolset.Options{})
	needContainer(t, h)
	tools := m.tools()
	want(t, tools, "cd, variables and processes end with each call", "shell (kind shell, default)", "js (kind module)", "container (kind shell): Real bash and native programs",
		"such as git curl", "node:fs", "No network", "512MiB memory", `"enum":["shell","js","container"]`, `"enum":["shell","module"]`)
	if len(tools) > 4000 || strings.Contains(tools, "publish") {
		t.Errorf("the tools take %d bytes:\n%s", len(tools), tools)
	}
	m.call("backends", args{"id": "shell"}, "Commands: ", " xargs ", "All limits: ")
	m.call("exec", args{"source": "gcc x.c"}, "[exit code 127]", `backend "container" runs them`)

	m, _ = open(t, "backend \"sh\" {\nplugin = \"shell\"\nnetwork { allow = [\"api.test\"] }\nlimits { timeout = \"7s\" }\n}", toolset.Options{})
	if want(t, m.tools(), "HTTP(S) to api.test", "7s timeout"); strings.Contains(m.tools(), "kind module") {
		t.Errorf("the tools speak of a kind that is not here:\n%s", m.tools())
	}
}

func TestExecGivesTextAndTheSameObjectAsTheCommandLine(t *testing.T) {
	m, _ := open(t, "", toolset.Options{})
	r := m.call("exec", args{"source": `echo $N $PWD; printf 'oh\377' >&2; exit 3`, "env": args{"N": 5}, "cwd": "/tmp", "kind": nil, "backend": ""})
	if r.text != "5 /tmp\n[stderr]\noh\uFFFD\n[exit code 3]" || r.fields["status"] != "failed" || r.fields["stderr_base64"] != "b2j/" {
		t.Errorf("the reply is %+v", r)
	}
	r = m.call("exec", args{"source": "export default ({n}) => n * 2", "require": args{"callable": true}, "kind": "module", "input": args{"n": 21}}, "[value: 42]")
	if r.fields["value"] != 42.0 {
		t.Errorf("the reply is %+v", r)
	}
	m.call("exec", args{"source": `export default "x".repeat(1e6)`, "kind": "module"}, "1000002 bytes in all")
	for range 2 {
		m.call("exec", args{"source": "echo x >> once; wc -l < once", "id": "once"}, "1\n")
	}

	m.fails("exec", args{"source": "sleep 9", "timeout": "50ms"}, "over its timeout limit of 50ms", "set background")
	r = m.fails("exec", args{"source": "1", "backend": "js", "kind": "shell"}, "module")
	if fmt.Sprint(r.fields["error"].(args)["code"]) != "wrong_kind" {
		t.Errorf("the reply is %+v", r)
	}
	m.fails("exec", args{"command": "ls"}, `there is no argument "command"`, "source")
	m.fails("exec", args{}, `"source" is missing`)
	m.fails("exec", args{"source": "ls", "timeout": 30}, `"timeout" must fit`, "30s")
	m.fails("exec", args{"source": "ls", "env": args{"A": []int{1}}}, "must fit")
	m.fails("exec", args{"source": "ls", "background": true, "publish": []int{80}}, `no argument "publish"`)
}

func TestLongOutputKeepsBothEndsAndTheRestCanBeRead(t *testing.T) {
	m, _ := open(t, shell, toolset.Options{MaxOutput: 1000})
	r := m.call("exec", args{"source": "seq -f 'é%g' 1 2000", "id": "long"}, "é1\né2\n", "\né2000\n", `read_output {"id":"long","offset":`)
	head, rest, _ := strings.Cut(r.text, "[…")
	if len(r.text) > 1200 || r.fields["truncated"] != true || r.fields["stdout"] != r.text || !strings.Contains(rest, fmt.Sprintf(`"offset":%d}`, len(head))) {
		t.Fatalf("the reply is %+v", r)
	}
	whole := head
	for offset, more := any(len(head)), true; more; {
		page := m.call("read_output", args{"id": "long", "offset": offset}).fields
		whole, offset, more = whole+page["output"].(string), page["next_offset"], page["more"] == true
	}
	var printed strings.Builder
	for n := range 2000 {
		fmt.Fprintf(&printed, "é%d\n", n+1)
	}
	if whole != printed.String() {
		t.Errorf("the pages add up to %d bytes, want %d", len(whole), printed.Len())
	}
}

func TestFiles(t *testing.T) {
	m, h := open(t, shell, toolset.Options{MaxOutput: 25})
	m.call("list_files", nil, "(nothing)")
	m.call("write_file", args{"path": "src/a.txt", "content": "one\ntwo\ntwo\nfour"}, "16 bytes to /workspace/src/a.txt")
	for _, c := range []struct {
		arguments args
		text      string
	}{
		{args{"path": "./src/a.txt"}, "one\ntwo\ntwo\nfour"},
		{args{"path": "/workspace/src/a.txt", "start_line": 2, "end_line": 3}, "two\ntwo\n"},
		{args{"path": "src/a.txt", "start_line": 4, "end_line": 99}, "four"},
	} {
		if got := m.call("read_file", c.arguments).text; got != c.text {
			t.Errorf("%v gave %q", c.arguments, got)
		}
	}
	m.fails("read_file", args{"path": "src/a.txt", "start_line": 5}, "only 4 lines")
	m.fails("read_file", args{"path": "src"}, "is a folder")
	m.fails("read_file", args{"path": "../../etc/passwd"}, "no such file")
	m.fails("edit_file", args{"path": "src/a.txt", "old_text": "two", "new_text": "2"}, "2 times")
	m.fails("edit_file", args{"path": "src/a.txt", "old_text": "five", "new_text": "5"}, "not in the file")
	m.call("edit_file", args{"path": "src/a.txt", "old_text": "two", "new_text": "", "replace_all": true}, "line 2, and 1 more")

	h.Output(host.Request{Source: `printf '\357\273\277a\r\nb\r\n\351\r\n' > dos; chmod +x dos; printf '\377\376h\0i\0' > wide; : > empty; printf 'a\0b' > binary
		seq 100 > many; printf '%0200d' 1 > long; echo temp > /tmp/t; mkdir -p node_modules/p src/x/y; touch node_modules/p/i.js src/x/y/z.js $'odd\nname'`})
	m.call("edit_file", args{"path": "dos", "old_text": "a\nb", "new_text": "a\nB\nc"})
	want(t, h.Output(host.Request{Source: "cat src/a.txt dos; test -x dos"}), "one\n\n\nfour\xef\xbb\xbfa\r\nB\r\nc\r\n\xe9\r\n")
	m.call("read_file", args{"path": "wide"}, "hi")
	m.fails("edit_file", args{"path": "wide", "old_text": "h", "new_text": "H"}, "UTF-16")
	m.call("read_file", args{"path": "empty"}, "is empty")
	m.fails("read_file", args{"path": "binary"}, "not text")
	m.call("read_file", args{"path": "many"}, "\n36\n[lines 1 to 36; go on with start_line 37]")
	m.fails("read_file", args{"path": "many", "start_line": 101}, "only 100 lines")
	m.call("read_file", args{"path": "long"}, "[line 1 goes on")
	m.call("read_file", args{"path": "/tmp/t"}, "temp")
	if listed := m.call("list_files", nil, "node_modules/\n", "src/a.txt 10\n", "src/x/\n", `"odd\nname" 0`).text; strings.Contains(listed, "/y") || strings.Contains(listed, "/p") {
		t.Errorf("the list is %q", listed)
	}
	if listed := m.call("list_files", args{"glob": "*.js"}).text; listed != "src/x/y/z.js 0" {
		t.Errorf("the list is %q", listed)
	}

	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 9, 9))))
	must(t, h.Workspace("test").WriteFile(t.Context(), "plot", bytes.NewReader(picture.Bytes()), 0o644))
	result, err := m.CallTool(t.Context(), &mcp.CallToolParams{Name: "read_file", Arguments: args{"path": "plot"}})
	must(t, err)
	if shown := result.Content[1].(*mcp.ImageContent); shown.MIMEType != "image/png" || !bytes.Equal(shown.Data, picture.Bytes()) {
		t.Errorf("the image is %+v", shown)
	}
}

func TestEditsInParallelAllTakeEffect(t *testing.T) {
	m, _ := open(t, shell, toolset.Options{})
	m.call("write_file", args{"path": "f", "content": "abcdefgh"})
	var editing sync.WaitGroup
	for _, letter := range strings.Split("abcdefgh", "") {
		editing.Go(func() { m.try("edit_file", args{"path": "f", "old_text": letter, "new_text": strings.ToUpper(letter)}) })
	}
	editing.Wait()
	m.call("read_file", args{"path": "f"}, "ABCDEFGH")
}

func TestFileToolsHaveNoMoreAccessThanTheBackends(t *testing.T) {
	h := hosttest.Open(t, shell+`
		backend "reviewer" {
			plugin      = "shell"
			read_paths  = ["src"]
			write_paths = ["notes"]
		}
		backend "reader" {
			plugin = "shell"
			access = "read"
		}
		backend "blind" {
			plugin = "shell"
			access = "none"
		}
		backend "asking" {
			plugin  = "shell"
			approve = ["exec"]
		}`)
	h.Output(host.Request{ID: "setup", Source: "mkdir src notes; echo code > src/a; echo hush > private; ln -s ../private notes/link; ln -s ../src/a notes/code; cat private"})
	on := func(backend string) *model {
		return connect(t, overPipes(t, h, toolset.Options{Workspace: "test", Backend: backend}), withSessions, nil)
	}
	m := on("reviewer")
	m.call("read_file", args{"path": "src/a"}, "code")
	m.call("write_file", args{"path": "notes/n", "content": "fine"})
	for _, path := range []string{"private", "notes/link", "src/../private"} {
		m.fails("read_file", args{"path": path}, "no such file")
	}
	for _, path := range []string{"src/a", "notes/code", "notes/link", "private", "new"} {
		m.fails("write_file", args{"path": path, "content": "x"})
	}
	m.fails("edit_file", args{"path": "src/a", "old_text": "code", "new_text": "x"}, "read-only")
	m.fails("exec", args{"source": "cat private", "backend": "shell"}, `the only backend here is "reviewer"`)
	m.fails("read_output", args{"id": "setup"}, "no exec")
	if listed := m.call("list_files", nil).text + m.call("backends", nil).text; strings.Contains(listed, "private") || strings.Contains(listed, "blind") {
		t.Errorf("it was shown %q", listed)
	}
	want(t, h.Output(host.Request{Source: "cat src/a private"}), "code\nhush\n")
	for backend, absent := range map[string]string{"reader": "write_file:", "blind": "read_file:", "asking": "_file:"} {
		if tools := on(backend).tools(); strings.Contains(tools, absent) {
			t.Errorf("with backend %q the tools are\n%s", backend, tools)
		}
	}
	elsewhere := connect(t, overPipes(t, h, toolset.Options{Workspace: "other"}), withSessions, nil)
	elsewhere.fails("read_output", args{"id": "setup"}, "no exec")
	elsewhere.fails("cancel", args{"id": "setup"}, "no exec")
}

func TestAnAdoptedRepositoryKeepsItsGit(t *testing.T) {
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, ".git", "hooks"), 0o755))
	m, _ := open(t, shell, toolset.Options{Dir: dir})
	m.fails("write_file", args{"path": ".git/hooks/pre-commit", "content": "x"}, "read-only")
	m.call("write_file", args{"path": "a", "content": "hello"})
	m.call("exec", args{"source": "cat a", "id": "cat"}, "hello")
	m.call("read_output", args{"id": "cat"}, "hello")
	if saved, err := os.ReadFile(filepath.Join(dir, "a")); string(saved) != "hello" {
		t.Errorf("the file holds %q, %v", saved, err)
	}
}

func TestStructuredContentHasTheAdviceToo(t *testing.T) {
	m, _ := open(t, "", toolset.Options{})
	want(t, fmt.Sprint(m.fails("exec", args{"source": "sleep 99", "timeout": "1ms"}).fields["message"]), "set background")
	want(t, fmt.Sprint(m.fails("exec", args{"source": "", "kind": "cobol"}).fields["error"]), "The backends tool")
	large := m.call("exec", args{"source": `export default "é".repeat(1e5)`, "kind": "module", "id": "large"}).fields
	page := m.call("read_output", args{"id": "large"}).fields["result"].(args)
	for _, result := range []args{large, page} {
		if want(t, fmt.Sprint(result["message"]), "é… (200002 bytes in all"); result["value"] != nil || result["truncated"] != true {
			t.Errorf("the result is %.300v", result)
		}
	}
}

func TestAPageOfARunningExecNeverEndsInsideACharacter(t *testing.T) {
	m, _ := open(t, shell, toolset.Options{})
	m.call("exec", args{"source": `printf 'a\303'; until [ -e go ]; do sleep 0.02; done; printf '\251'`, "background": true, "id": "job"})
	first := m.call("read_output", args{"id": "job", "wait": "50s"}).fields
	m.call("write_file", args{"path": "go", "content": ""})
	second := m.call("read_output", args{"id": "job", "offset": first["next_offset"], "wait": "50s"}).fields
	if first["output"] != "a" || second["output"] != "é" {
		t.Errorf("the pages are %v and %v", first, second)
	}
}

func TestOnlyAnExecThatCanReachOutIsOpenWorld(t *testing.T) {
	online := "backend \"shell\" {\nplugin = \"shell\"\nnetwork { allow = [\"api.test\"] }\n}"
	for config, reaching := range map[string]string{shell: "", online: "exec"} {
		m, _ := open(t, config, toolset.Options{})
		for tool, err := range m.Tools(t.Context(), nil) {
			must(t, err)
			if hint := tool.Annotations.OpenWorldHint; hint == nil || *hint != (tool.Name == reaching) {
				t.Errorf("%s has the annotations %+v", tool.Name, tool.Annotations)
			}
		}
	}
}
