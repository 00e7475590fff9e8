package tooltest_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"fmt"
	"io/fs"
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

const stricter = "the real programs word this otherwise, or are less strict"

func TestUnpackingStaysInTheDestination(t *testing.T) {
	var tarred, zipped bytes.Buffer
	tw, zw := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	for _, h := range []tar.Header{
		{Name: "../victim"},
		{Name: "/workspace/victim"},
		{Name: "up", Linkname: "..", Typeflag: tar.TypeSymlink},
		{Name: "up/victim"},
		{Name: "up/made/file"},
		{Name: "hard", Linkname: "up/victim", Typeflag: tar.TypeLink},
		{Name: "soft", Linkname: "../victim", Typeflag: tar.TypeSymlink},
		{Name: "soft"},
		{Name: "inner/", Typeflag: tar.TypeDir},
		{Name: "swap", Linkname: "inner", Typeflag: tar.TypeSymlink},
		{Name: "swap/first"},
		{Name: "swap", Linkname: "/workspace", Typeflag: tar.TypeSymlink},
		{Name: "swap/victim"},
	} {
		h.Mode = 0o755
		must(t, tw.WriteHeader(&h))
		if h.Typeflag == tar.TypeLink {
			continue
		}
		entry := &zip.FileHeader{Name: h.Name}
		entry.SetMode(h.FileInfo().Mode() & (fs.ModeType | fs.ModePerm))
		w, err := zw.CreateHeader(entry)
		must(t, err)
		fmt.Fprint(w, h.Linkname)
	}
	must(t, tw.Close())
	must(t, zw.Close())
	files := map[string]string{"a.tar": tarred.String(), "a.zip": zipped.String(), "victim": "safe\n", "o/": ""}
	const after = ` 2>&1 | grep -c 'leads outside'; cat victim; stat -c %h victim; ls . o/inner`
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "tar", Files: files, Script: "tar xf a.tar -C o" + after, Differs: stricter,
			Stdout: "4\nsafe\n1\n.:\na.tar\na.zip\no\nvictim\n\no/inner:\nfirst\n",
		},
		{
			Name: "unzip", Files: files, Script: "unzip -qo a.zip -d o" + after, Differs: stricter,
			Stdout: "3\nsafe\n1\n.:\na.tar\na.zip\no\nvictim\n\no/inner:\nfirst\n",
		},
	})
}

// objects makes the loose objects of a repository by hand.
type objects map[string]string

func (o objects) add(kind, content string) [sha1.Size]byte {
	raw := fmt.Sprintf("%s %d\x00%s", kind, len(content), content)
	id := sha1.Sum([]byte(raw))
	var compressed bytes.Buffer
	w := zlib.NewWriter(&compressed)
	fmt.Fprint(w, raw)
	_ = w.Close()
	o[fmt.Sprintf("r/.git/objects/%x/%x", id[:1], id[1:])] = compressed.String()
	return id
}

func (o objects) branch(name, tree string) {
	commit := o.add("commit", fmt.Sprintf("tree %x\nauthor a <a> 1 +0000\ncommitter a <a> 1 +0000\n\nm\n", o.add("tree", tree)))
	o["r/.git/refs/heads/"+name] = fmt.Sprintf("%x\n", commit)
}

func TestCheckoutStaysInTheWorktree(t *testing.T) {
	o := objects{"victim": "safe\n"}
	blob, up := o.add("blob", "bad\n"), o.add("blob", "..")
	inner := o.add("tree", "100644 victim\x00"+string(blob[:]))
	o.branch("parent", "40000 ..\x00"+string(inner[:]))
	o.branch("gitdir", "40000 .GIT\x00"+string(inner[:]))
	o.branch("slash", "100644 ../victim\x00"+string(blob[:]))
	o.branch("link", "120000 a\x00"+string(up[:])+"40000 a\x00"+string(inner[:]))
	shelltest.Run(t, []shelltest.Case{{
		Name: "trees made by hand", Files: o, Differs: stricter,
		Script: `cd r; git init -q; for b in parent gitdir slash link; do git checkout -qf $b; done; cat ../victim
rm -rf a; ln -s .. a; printf -- '--- a/a/victim\n+++ b/a/victim\n@@ -1 +1 @@\n-safe\n+bad\n' | git apply 2>/dev/null; cat ../victim`,
		Stdout: "safe\nsafe\n",
		Stderr: "fatal: invalid path '..'\nfatal: invalid path '.GIT'\nfatal: invalid path '../victim'\n",
	}})
}
