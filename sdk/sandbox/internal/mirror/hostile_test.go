//go:build linux

package mirror

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
)

const furniture = `mkdir d .git; echo old >f; echo old >d/g; echo config >.git/config; echo secret >key
	mkdir ../outside; echo canary >../outside/canary; ln -s ../outside out`

func openFurnished(t *testing.T) *pair {
	p := newPair(t, furniture)
	p.mounts[0].ReadOnly, p.mounts[0].Hidden = []string{".git"}, []string{"key"}
	return p.open()
}

// forged makes a pull in which the agent says just this.
func (p *pair) forged(stream []byte) (Report, error) {
	var blocks bytes.Buffer
	_, _ = (&blockWriter{to: &blocks}).Write(stream)
	return p.forgedBlocks(blocks.Bytes())
}

func (p *pair) forgedBlocks(stream []byte) (Report, error) {
	p.forge = func(c *mux.Channel) {
		_, _ = c.Write(stream)
		_ = c.CloseWrite()
		_, _ = io.Copy(io.Discard, c)
	}
	return p.side.Pull(p.t.Context(), p.session, 1<<20)
}

func dirChange(name string, changes ...[]byte) []byte {
	return slices.Concat(appendChange(nil, &node{op: opDir, name: name, mode: 0o755}), slices.Concat(changes...), []byte{byte(opEnd)})
}

func fileChange(name, content string) []byte {
	header := appendChange(nil, &node{op: opFile, name: name, mode: 0o644, size: int64(len(content))})
	return append(appendText(header, content), 0)
}

func otherChange(kind op, name, target string) []byte {
	return appendChange(nil, &node{op: kind, name: name, mode: 0o644, target: target})
}

func inWorkspace(changes ...[]byte) []byte {
	return append(dirChange("workspace", changes...), byte(opEnd))
}

func TestStreamThatBreaksTheRulesChangesNothing(t *testing.T) {
	fair := fileChange("-first", "x") // Each lie comes after a change that is in order.
	deep := fileChange("f", "x")
	for range 100 {
		deep = dirChange(strings.Repeat("n", 50), deep)
	}
	for name, stream := range map[string][]byte{
		"a name that climbs":        inWorkspace(fair, dirChange("..", dirChange("outside", fileChange("canary", "x")))),
		"a name with a slash":       inWorkspace(fair, fileChange("out/canary", "x")),
		"an absolute name":          inWorkspace(fair, fileChange("/tmp/f", "x")),
		"a name with a NUL":         inWorkspace(fair, fileChange("a\x00b", "x")),
		"a long name":               inWorkspace(fair, fileChange(strings.Repeat("n", 256), "x")),
		"a dot":                     inWorkspace(fair, dirChange(".", fileChange("f", "x"))),
		"a root that is none":       append(dirChange("etc", fair), byte(opEnd)),
		"a root below a root":       append(dirChange("workspace/out", fair), byte(opEnd)),
		"a root that is removed":    append(otherChange(opRemove, "workspace", ""), byte(opEnd)),
		"a folder through its link": inWorkspace(fair, otherChange(opSymlink, "l", "d"), dirChange("l", fileChange("g", "x"))),
		"removing what never was":   inWorkspace(fair, otherChange(opRemove, "unknown", "")),
		"a mode through a link":     inWorkspace(fair, otherChange(opTouch, "out", "")),
		"a hard link to outside":    inWorkspace(fair, otherChange(opOldLink, "l", "/workspace/out/canary")),
		"a hard link to the hidden": inWorkspace(fair, appendChange(nil, &node{op: opOldLink, name: "l", mode: 0o444, target: "/workspace/key"})),
		"a hard link to read-only":  inWorkspace(fair, appendChange(nil, &node{op: opOldLink, name: "l", mode: 0o444, target: "/workspace/.git/config"})),
		"a hard link to itself":     inWorkspace(fair, otherChange(opNewLink, "l", "/workspace/l")),
		"a hard link that climbs":   inWorkspace(fair, otherChange(opNewLink, "l", "/workspace/../../outside/canary")),
		"more than it announced":    inWorkspace(fair, append(appendText(otherChange(opFile, "n", ""), "x"), 0)),
		"a size below zero":         inWorkspace(fair, append(appendChange(nil, &node{op: opFile, name: "n", size: -1}), 0)),
		"an unknown kind":           inWorkspace(fair, otherChange(99, "n", "")),
		"a failure":                 inWorkspace(fair, appendText([]byte{byte(opFail)}, "no")),
		"a tree too deep":           inWorkspace(fair, deep),
		"nothing":                   {},
	} {
		p := openFurnished(t)
		before := listing(t, p.dir)
		if report, err := p.forged(stream); err == nil {
			t.Errorf("%s was taken: %+v", name, report)
		}
		_ = os.Remove(p.stageDir) // It must be empty.
		same(t, name, listing(t, p.dir), before)
	}
}

func TestBlockThatLiesAboutItsSizeIsRefused(t *testing.T) {
	p := openFurnished(t)
	for _, sizes := range [][2]uint32{{0, 0}, {1 << 31, 4}, {1<<32 - 1, 1<<32 - 1}, {2, 4}, {900, 4}, {900, 900}} {
		header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, sizes[0]), sizes[1])
		if _, err := p.forgedBlocks(append(header, "\x30\x00\x00\x00"...)); err == nil {
			t.Errorf("%d was taken", sizes)
		}
	}
}

func TestScrambledStreamsStayInsideTheWritePaths(t *testing.T) {
	fair := inWorkspace(
		dirChange(".git", fileChange("config", "x")), dirChange("d", otherChange(opRemove, "g", ""), fileChange("h", "new")),
		otherChange(opTouch, "f", ""), fileChange("key", "x"), otherChange(opOldLink, "l", "/workspace/f"),
		otherChange(opNewLink, "m", "/workspace/d/h"), dirChange("out", fileChange("canary", "x")), otherChange(opSymlink, "s", ".."),
	)
	p := openFurnished(t)
	guarded := func() string {
		return p.sh(p.dir, `ls . host/.git outside; cat host/.git/config host/key outside/canary`)
	}
	_, err := p.forged(fair)
	must(t, err)
	want := guarded()
	if !strings.HasSuffix(want, "config\nsecret\ncanary\n") {
		t.Fatalf("the host has %q", want)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		stream := bytes.Clone(fair)
		for range 1 + random.IntN(3) {
			stream[random.IntN(len(stream))] = []byte{0, 1, 2, 3, 4, 5, 6, 7, '.', '/', 0xff}[random.IntN(11)]
		}
		// Each starts afresh, as it would in a new sandbox.
		p.side.base, p.side.news.whole = merge(nil, &node{children: []*node{{name: "tmp"}, {name: "workspace"}}}), allRoots
		changes, _, err := p.side.changes(&Report{})
		must(t, err)
		p.side.base = merge(p.side.base, changes)
		_, _ = p.forged(stream)
	}
	if got := guarded(); got != want {
		t.Errorf("the host has %q, and had %q", got, want)
	}
}

func TestStreamThatIsCutChangesNothing(t *testing.T) {
	for _, cut := range []int64{1, 20, 60, 1000, 150000, 400040} {
		p := newPair(t, furniture).open()
		before := listing(t, p.host)
		p.sh(p.guest, `echo new >a; rm -r d; echo new >f; head -c 400000 /dev/urandom >z`)
		p.link.cutAt.Store(p.link.read.Load() + cut)
		if _, err := p.side.Pull(t.Context(), p.session, Unlimited); err == nil {
			t.Errorf("a stream that was cut after %d bytes was taken", cut)
		}
		same(t, "after the cut", listing(t, p.host), before)
	}
}

func TestFailureHalfwayIntoPlaceIsTakenBack(t *testing.T) {
	p := newPair(t, furniture+`; echo old >m`).open()
	before := listing(t, p.host)
	stream := inWorkspace(fileChange("a", "new"), otherChange(opRemove, "d", ""), fileChange("f", "new"),
		appendChange(nil, &node{op: opTouch, name: "m", mode: 0o600}), dirChange("n", fileChange("x", "new")),
		fileChange("z", "new"), otherChange(opSymlink, "zz", "z"))
	p.forge = func(c *mux.Channel) {
		// A late file goes from the stage once the next has come, so that moving it fails.
		_, _ = (&blockWriter{to: c}).Write(stream[:len(stream)-1])
		p.sh(p.dir, `until [ -e cache/.bulk*/new/zz ]; do sleep 0.01; done; rm cache/.bulk*/new/z`)
		_, _ = (&blockWriter{to: c}).Write(stream[len(stream)-1:])
		<-c.Interrupted()
	}
	if _, err := p.side.Pull(t.Context(), p.session, Unlimited); err == nil || !strings.Contains(err.Error(), "rename") {
		t.Errorf("the pull ended with %v", err)
	}
	same(t, "after the failure", listing(t, p.host), before)
}
