package host_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestAWorkspaceIsAFileSystem(t *testing.T) {
	w := plain(t, "").Workspace("test")
	if _, err := w.Stat("."); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a workspace that is not there gave %v", err)
	}
	must(t, w.Import(t.Context(), folder(t, variedTree), "dangling", "large"))
	if err := fstest.TestFS(w, "src/main.go", "empty", "link"); err != nil {
		t.Error(err)
	}
}

func TestWrites(t *testing.T) {
	h, ctx := plain(t, ""), t.Context()
	w := h.Workspace("test")
	outside := writeFile(t, filepath.Join(t.TempDir(), "canary"), "safe")
	put := func(name, text string) error {
		return w.WriteFile(ctx, name, strings.NewReader(text), 0o755|fs.ModeSetuid)
	}
	must(t, put("a/b/f", "one"), w.Chmod(ctx, "a/b/f", 0o640), w.Symlink(ctx, "/workspace/a/b/f", "link"), put("link", "two"),
		put("run", ""), w.MkdirAll(ctx, "x/y", 0o755), w.Rename(ctx, "x", "z"), w.RemoveAll(ctx, "z/y"), w.Symlink(ctx, outside, "out"))
	for name, err := range map[string]error{
		"through a link":  put("out", "x"),
		"up":              put("../f", "x"),
		"a folder":        put("a", "x"),
		"content cut off": w.WriteFile(ctx, "link", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrClosedPipe)), 0),
		"a read outside":  errOf(w.ReadFile("out")),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	wantTree(t, w, map[string]string{
		"a": "drwxr-xr-x ", "a/b": "drwxr-xr-x ", "a/b/f": "-rw-r----- two", "link": "Lrwxrwxrwx /workspace/a/b/f",
		"run": "-rwxr-xr-x ", "z": "drwxr-xr-x ", "out": "Lrwxrwxrwx " + outside,
	})
	wantEqual(t, "what a guest reads", h.Output(source("read link")), "two")
	wantEqual(t, "the file outside", readFile(outside), "safe")
}

func TestTheHostsWritesSpareAnAdoptedRepository(t *testing.T) {
	dir, ctx := folder(t, "mkdir -p .git/hooks; echo x > .git/config; ln -s .git alias"), t.Context()
	h := plain(t, "")
	w, before := h.Directory(dir), describeTree(t, os.DirFS(dir))
	hostile := folder(t, "mkdir -p .git/hooks; echo x > .git/hooks/pre-commit; echo x > first")
	must(t, h.Workspace("hostile").Import(ctx, hostile))
	for name, err := range map[string]error{
		"put":    w.WriteFile(ctx, "alias/hooks/pre-commit", strings.NewReader("x"), 0o755),
		"remove": w.RemoveAll(ctx, ".git"),
		"import": w.Import(ctx, hostile),
		"export": h.Workspace("hostile").Export(ctx, dir, workspace.ExportOptions{Overwrite: true}),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	must(t, w.Delete(ctx))
	wantTree(t, os.DirFS(dir), before)
}

func TestEveryFormatGoesBothWaysWithOtherTools(t *testing.T) {
	for _, program := range []string{"tar", "zip", "unzip"} {
		testenv.NeedProgram(t, program)
	}
	h, ctx, original := plain(t, ""), t.Context(), folder(t, variedTree+"; ln run hard; echo x > src/"+strings.Repeat("long", 50))
	want := describeTree(t, os.DirFS(original))
	for name, c := range map[string]struct{ pack, unpack string }{
		"folder":  {"cp -a $FROM folder", "cp -a folder/. out"},
		"gnu.tar": {"tar -C $FROM -cf gnu.tar .", "tar -C out -xpf gnu.tar"},
		"pax.tgz": {"tar -C $FROM --format=pax --pax-option=comment=x -czf pax.tgz .", "tar -C out -xpzf pax.tgz"},
		"a.zip":   {"to=$PWD; cd $FROM; zip -qry $to/a.zip .", "unzip -q a.zip -d out"},
	} {
		w := h.Workspace(name)
		must(t, w.Import(ctx, filepath.Join(folder(t, "FROM="+original+"; "+c.pack), name)))
		wantTree(t, w, want)
		dir := t.TempDir()
		must(t, w.Export(ctx, filepath.Join(dir, name), workspace.ExportOptions{}))
		sh(t, dir, "mkdir out; "+c.unpack)
		wantTree(t, os.DirFS(filepath.Join(dir, "out")), want)
	}

	var stream bytes.Buffer
	must(t, h.Workspace("folder").ExportTo(ctx, &stream, workspace.Zip), h.Workspace("streamed").ImportFrom(ctx, &stream))
	wantTree(t, h.Workspace("streamed"), want)
}

func TestAZipFromWindows(t *testing.T) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range []string{`docs\`, "docs\\caf\x82.txt"} {
		must(t, errOf(writer.CreateHeader(&zip.FileHeader{Name: name, NonUTF8: true})))
	}
	w := plain(t, "").Workspace("test")
	must(t, writer.Close(), w.ImportFrom(t.Context(), &archive))
	wantTree(t, w, map[string]string{"docs": "drwxr-xr-x ", "docs/café.txt": "-rw-r--r-- "})
}

// tarOf writes each entry as "name", "name -> symbolic target" or "name => hard target", after a file that is harmless.
func tarOf(t *testing.T, entries ...string) []byte {
	t.Helper()
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, entry := range append([]string{"kept"}, entries...) {
		header := &tar.Header{Name: entry, Mode: 0o4755}
		if name, target, ok := strings.Cut(entry, " -> "); ok {
			header = &tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink}
		} else if name, target, ok := strings.Cut(entry, " => "); ok {
			header = &tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeLink}
		} else if entry == "fifo" {
			header.Typeflag = tar.TypeFifo
		}
		must(t, writer.WriteHeader(header))
	}
	must(t, writer.Close())
	return archive.Bytes()
}

func TestABadArchiveChangesNothing(t *testing.T) {
	w, ctx := plain(t, "").Workspace("test"), t.Context()
	must(t, w.Import(ctx, folder(t, "echo mine > kept; mkdir dir; ln -s dir alias")))
	before, whole := describeTree(t, w), tarOf(t, "second")
	for says, archive := range map[string][]byte{
		`"../up"`:             tarOf(t, "../up"),
		`"a/../../up"`:        tarOf(t, "a/../../up"),
		`"/tmp/abs"`:          tarOf(t, "/tmp/abs"),
		`to "/etc"`:           tarOf(t, "l -> /etc", "l/passwd"),
		`to "../.."`:          tarOf(t, "d/l -> ../.."),
		`to "here/.."`:        tarOf(t, "here -> .", "l -> here/.."),
		`to "/workspace/.."`:  tarOf(t, "l -> /workspace/.."),
		`"l" comes both`:      tarOf(t, "l -> dir", "l/f"),
		`"../outside"`:        tarOf(t, "h => ../outside"),
		`hard link to "d/l"`:  tarOf(t, "d/l -> ..", "h => d/l"),
		`a device or a FIFO`:  tarOf(t, "fifo"),
		`"dir" is a folder`:   tarOf(t, "dir"),
		`"alias" is a folder`: tarOf(t, "alias/f"),
		`end marker`:          whole[:1024],
		`unexpected EOF`:      whole[:700],
		`invalid tar header`:  bytes.Repeat([]byte("text"), 1000),
		`it is empty`:         nil,
		`not a valid zip`:     []byte("PK\x03\x04 and no more"),
	} {
		var refusal *host.Refusal
		if err := w.ImportFrom(ctx, bytes.NewReader(archive)); !errors.As(err, &refusal) || !strings.Contains(err.Error(), says) {
			t.Errorf("the error is %v, want a refusal that says %s", err, says)
		}
		wantTree(t, w, before)
	}
	must(t, w.ImportFrom(ctx, bytes.NewReader(tarOf(t, "d/in -> /workspace/kept", "d/out -> /etc")), "out"))
	after := describeTree(t, w)
	wantEqual(t, "a set-id file and a guest's link", after["kept"]+after["d/in"], "-rwxr-xr-x Lrwxrwxrwx ../kept")
}

func TestExportOverwritesNothingAndLetsNoLinkOut(t *testing.T) {
	h, ctx := plain(t, ""), t.Context()
	w, dir := h.Workspace("test"), folder(t, "echo mine > b; echo mine > out.tar")
	h.Output(source("sh echo a > a; echo b > b; mkdir logs; echo x > logs/x.log; ln -s /etc/passwd escape"))
	before := describeTree(t, os.DirFS(dir))
	options := workspace.ExportOptions{Exclude: []string{"escape", "*.log"}}
	wantRefusal(t, w.Export(ctx, dir, options), sdk.CodeExists, `"b"`, "--overwrite")
	wantRefusal(t, w.Export(ctx, dir+"/out.tar", options), sdk.CodeExists, "out.tar")
	wantRefusal(t, w.Export(ctx, dir+"/new", workspace.ExportOptions{}), sdk.CodeInvalidRequest, `"escape"`, "--exclude")
	wantTree(t, os.DirFS(dir), before)

	options.Overwrite = true
	must(t, w.Export(ctx, dir, options))
	wantEqual(t, "the folder", sh(t, dir, "cat a b; ls -A . logs"), "a\nb\n.:\na\nb\nlogs\nout.tar\n\nlogs:\n")
}

func TestStaging(t *testing.T) {
	h, ctx := plain(t, ""), t.Context()
	w := h.Workspace("test")
	h.Output(source("sh echo old > old; mkdir dir; ln -s dir alias; ln -s nowhere dangling"))
	before := describeTree(t, w)
	const content = "content that no error may show"
	files := func(names ...string) fstest.MapFS {
		staged := fstest.MapFS{}
		for _, name := range append(names, "a", "dir/b") {
			staged[name] = &fstest.MapFile{Data: []byte(content)}
		}
		return staged
	}
	withLink := files()
	withLink["link"] = &fstest.MapFile{Data: []byte("a"), Mode: fs.ModeSymlink}
	for _, c := range []struct {
		err  error
		code sdk.Code
		path string
	}{
		{errOf(w.Stage(ctx, files("old"))), sdk.CodeExists, `"old"`},
		{errOf(w.Stage(ctx, files("dangling"))), sdk.CodeExists, `"dangling"`},
		{errOf(w.Stage(ctx, files("alias/c"))), sdk.CodeExists, `"alias"`},
		{errOf(w.Stage(ctx, withLink)), sdk.CodeInvalidRequest, `"link"`},
		{errOf(w.Stage(ctx, files(), "old")), sdk.CodeMismatch, `"old"`},
		{errOf(w.Stage(ctx, files(), "dir/b")), sdk.CodeMismatch, `"dir/b"`},
	} {
		if wantRefusal(t, c.err, c.code, c.path); c.err != nil && strings.Contains(c.err.Error(), content) {
			t.Errorf("%v shows a file's content", c.err)
		}
		wantTree(t, w, before)
	}

	manifest, err := w.Stage(ctx, files(), "solution")
	must(t, err, w.Verify(ctx, manifest))
	sum := strings.Fields(sh(t, "", "printf %s '"+content+"' | sha256sum"))[0]
	wantEqual(t, "the second file", manifest.Files[1], workspace.ManifestFile{Path: "dir/b", Size: int64(len(content)), SHA256: sum})

	fork, err := w.Fork(ctx, "fork", workspace.ForkOptions{})
	must(t, err)
	result := h.Run(host.Request{Workspace: "fork", Source: "sh tr c C < a > t; mv t a; mv dir moved; ln -s moved dir; : > solution"})
	record, err := h.Record(ctx, "", result.ID)
	must(t, err)
	wantEqual(t, "the receipt's manifest", record.Receipt.Staged, manifest.Digest)
	wantRefusal(t, fork.Verify(ctx, manifest), sdk.CodeMismatch, `"a" has changed`, `"dir/b" is not a plain file`, `"solution" exists`)
	manifest.Files = manifest.Files[:1]
	wantRefusal(t, w.Verify(ctx, manifest), sdk.CodeInvalidRequest, "digest")
}
