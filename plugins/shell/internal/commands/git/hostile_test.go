package git_test

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testweb"
	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// entry returns one entry of a pack, which claims a size.
func entry(code byte, size int, base, content []byte) []byte {
	header := binary.AppendUvarint([]byte{0x80 | code<<4 | byte(size&0x0f)}, uint64(size>>4))
	return slices.Concat(header, base, testweb.Encode("deflate", content))
}

func plain(o store.Object) []byte {
	code := map[store.Kind]byte{store.CommitKind: 1, store.TreeKind: 2, store.BlobKind: 3}[o.Kind]
	return entry(code, len(o.Content), nil, o.Content)
}

func delta(base store.ID, baseSize, size int, instructions string) []byte {
	content := append(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(baseSize)), uint64(size)), instructions...)
	return entry(7, len(content), base[:], content)
}

func packOf(entries ...[]byte) []byte {
	pack := append(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(entries))), bytes.Join(entries, nil)...)
	sum := sha1.Sum(pack)
	return append(pack, sum[:]...)
}

func blob(text string) store.Object { return store.Object{Kind: store.BlobKind, Content: []byte(text)} }

func line(modeAndName string, o store.Object) string {
	id := o.ID()
	return modeAndName + "\x00" + string(id[:])
}

func tree(lines ...string) store.Object {
	return store.Object{Kind: store.TreeKind, Content: []byte(strings.Join(lines, ""))}
}

// offer is what a server has: a commit of a tree, under some names, and the pack that it sends for that.
type offer struct {
	tip   store.ID
	names []string
	pack  []byte
}

func offerOf(top store.Object, entries ...[]byte) offer {
	commit := (&store.Commit{Tree: top.ID()}).Object()
	return offer{commit.ID(), []string{"HEAD", "refs/heads/main"}, packOf(append(entries, plain(commit), plain(top))...)}
}

func (o offer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	send := func(text string) { fmt.Fprintf(w, "%04x%s", len(text)+4, text) }
	if r.Method == http.MethodGet {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		for _, name := range o.names {
			send(o.tip.String() + " " + name + "\x00side-band-64k\n")
		}
	} else {
		send("NAK\n")
		for piece := range slices.Chunk(o.pack, 1000) {
			send("\x01" + string(piece))
		}
	}
	_, _ = io.WriteString(w, "0000")
}

func (o offer) clone(t *testing.T, then string) shelltest.Outcome {
	web := testweb.Start(t, o)
	return shelltest.Exec(t, shelltest.Open(t, shell.Open, shell.Config{}), shelltest.Mounts(t, nil),
		sdk.Request{Network: web, Env: web.Env(), Source: `git clone -q $URL/r; ` + then})
}

func TestBadPacksAreRefused(t *testing.T) {
	a, b := blob("a"), blob("b")
	files, inner := tree(line("100644 a", a)), tree(line("100644 config", a))
	good, nested := offerOf(files, plain(a)), tree(line("40000 .GIT", inner))
	chain := [][]byte{plain(a)}
	for n, base := 0, a; n < 10_000; n++ {
		next := blob(fmt.Sprintf("%05d", n))
		stored := append([]byte{byte(len(base.Content)), 5, 5}, next.Content...) // Stored blocks spare 10,000 compressors.
		id := base.ID()
		chain, base = append(chain, slices.Concat([]byte{7<<4 | 8}, id[:], storedZlib(stored))), next
	}
	for name, c := range map[string]struct {
		offer
		want string
	}{
		"parent":           {offerOf(tree(line("100644 ..", a)), plain(a)), "invalid path '..'"},
		"slash":            {offerOf(tree(line("100644 ../x", a)), plain(a)), "invalid path '../x'"},
		"git folder":       {offerOf(tree(line("40000 .git", inner)), plain(inner), plain(a)), "invalid path '.git'"},
		"nested":           {offerOf(tree(line("40000 d", nested)), plain(nested), plain(inner), plain(a)), "invalid path '.GIT'"},
		"one name twice":   {offerOf(tree(line("100644 a", a), line("100644 a", b)), plain(a), plain(b)), "invalid path 'a'"},
		"missing object":   {offerOf(files), "did not send all necessary objects"},
		"another commit":   {offer{b.ID(), good.names, good.pack}, "did not send all necessary objects"},
		"repeated object":  {offerOf(files, plain(a), delta(a.ID(), 1, 1, "\x01a")), "twice"},
		"loop":             {offerOf(files, delta(b.ID(), 1, 1, "\x01a"), delta(a.ID(), 1, 1, "\x01b")), "rest on nothing"},
		"own base":         {offerOf(files, plain(a), entry(6, 4, []byte{0}, []byte("\x01\x01\x01b"))), "rest on nothing"},
		"long chain":       {offerOf(files, chain...), "chain of deltas that is too long"},
		"huge delta":       {offerOf(files, plain(a), delta(a.ID(), 1, 1<<40, "")), "larger than 256 MiB"},
		"copy beyond":      {offerOf(files, plain(a), delta(a.ID(), 1, 9, "\x90\x09")), "bad delta"},
		"huge object":      {offerOf(files, entry(3, 1<<62, nil, nil)), "larger than 1 GiB"},
		"larger than said": {offerOf(files, entry(3, 1, nil, make([]byte, 1<<20))), "wrong size"},
		"unknown type":     {offerOf(files, entry(5, 0, nil, nil)), "unknown type"},
		"many objects":     {offer{good.tip, good.names, []byte("PACK\x00\x00\x00\x02\xff\xff\xff\xff")}, "more than 16777216 objects"},
		"cut":              {offer{good.tip, good.names, good.pack[:len(good.pack)-30]}, "cut short"},
		"more":             {offer{good.tip, good.names, append(slices.Clip(good.pack), 0)}, "after its end"},
		"checksum":         {offer{good.tip, good.names, append(slices.Clone(good.pack[:len(good.pack)-20]), make([]byte, 20)...)}, "checksum"},
	} {
		if got := c.clone(t, `echo $?; find . -mindepth 1`); got.Stdout != "128\n" || !strings.Contains(got.Stderr, c.want) {
			t.Errorf("%s: got %q and %q, want nothing left and %q", name, got.Stdout, got.Stderr, c.want)
		}
	}
}

// storedZlib wraps a few bytes without compressing them.
func storedZlib(content []byte) []byte {
	size := byte(len(content))
	return binary.BigEndian.AppendUint32(append([]byte{0x78, 1, 1, size, 0, ^size, 0xff}, content...), adler32.Checksum(content))
}

func TestOddServersStayInTheirClone(t *testing.T) {
	a, outside := blob("a"), blob("..")
	inner := tree(line("100644 escaped", a))
	o := offerOf(tree(line("120000 d", outside), line("40000 d", inner)), plain(outside), plain(inner), delta(outside.ID(), 2, 1, "\x01a"))
	o.names = append(o.names, "refs/heads/../../../../x", "refs/tags/a b", "config/HEAD")
	got := o.clone(t, `find . -name .git -prune -o -type f -print; git -C r for-each-ref --format='%(refname)'`)
	if want := "./r/d/escaped\nrefs/heads/main\nrefs/remotes/origin/main\n"; got.Stdout != want {
		t.Errorf("got %q, want %q\n%s", got.Stdout, want, got.Stderr)
	}
}
