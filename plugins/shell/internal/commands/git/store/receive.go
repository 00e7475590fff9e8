package store

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
)

// The limits on a pack that a server sends.
const (
	maxObjects = 1 << 24
	// maxHeld bounds what must be in memory to be checked: any object but a plain blob, and the deltas of one chain.
	maxHeld = 256 << 20
)

var errTooLargeToHold = errors.New("an object that is a delta, a tree or a commit is larger than 256 MiB")

// Delivery is a pack from a server, and what that says about it.
type Delivery struct {
	Pack io.Reader
	// Wanted are the objects that were asked for.
	Wanted []ID
	// Shallow are the commits that come without their parents, and Unshallow those whose parents now come.
	Shallow, Unshallow []ID
}

// arrival is one entry of a pack that is being received.
type arrival struct {
	id     ID
	crc    uint32
	offset int64
	// isDelta stays set until the entry has been resolved. The size is that of the entry as it is stored.
	isDelta bool
	size    uint32
}

// receiver checks a pack. It holds a few dozen bytes for each object, and few objects at a time.
type receiver struct {
	*Repository
	ctx     context.Context
	pack    *pack
	entries []arrival
	// The deltas that wait for each base, as indexes of entries.
	byOffset map[int64][]int32
	byName   map[ID][]int32
	// named holds the objects that others name and that had not arrived by then, and edge the commits that name no parent.
	named, edge map[ID]bool
}

// Receive stores a pack, unless it is malformed, has a path that no worktree may hold, or lacks anything that is wanted
// or that its objects name. So any object that a repository has, it has with all that this needs.
func (r *Repository) Receive(ctx context.Context, d Delivery) error {
	r.discover()
	if err := r.files.MkdirAll(r.folders[0]+"/pack", fs.ModePerm&^r.umask); err != nil {
		return err
	}
	temp := replace.TempName(r.folders[0] + "/pack/pack")
	file, err := r.files.OpenFile(temp, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o444&^r.umask)
	if err != nil {
		return err
	}
	defer func() {
		_, _ = file.Close(), r.files.Unlink(temp) // It is gone if it was kept.
		r.bases, r.baseBytes = nil, 0
	}()
	v := &receiver{
		Repository: r, ctx: ctx, pack: &pack{data: file, arriving: map[ID]int64{}},
		byOffset: map[int64][]int32{}, byName: map[ID][]int32{}, named: map[ID]bool{}, edge: map[ID]bool{},
	}
	for _, id := range d.Shallow {
		v.edge[id] = true
	}
	end, err := v.scan(io.TeeReader(d.Pack, file))
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("early EOF: the pack was cut short")
	} else if err != nil {
		return err
	}
	checksum, err := v.checksums(end)
	if err != nil {
		return err
	} else if err := v.resolveDeltas(); err != nil {
		return err
	} else if err := v.checkLinks(d); err != nil {
		return err
	}
	return v.keep(temp, checksum, d)
}

// counter counts what is read.
type counter struct {
	io.Reader
	count int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// scan finds the entries, takes in those that are no deltas, and returns where the last one ends.
func (v *receiver) scan(source io.Reader) (end int64, err error) {
	counted := &counter{Reader: source}
	in := bufio.NewReaderSize(counted, 64<<10)
	position := func() int64 { return counted.count - int64(in.Buffered()) }
	var header [12]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return 0, err
	}
	count := binary.BigEndian.Uint32(header[8:])
	if string(header[:8]) != packSignature {
		return 0, errors.New("the server sent no pack of version 2")
	} else if count > maxObjects {
		return 0, fmt.Errorf("the pack has more than %d objects", maxObjects)
	}
	buffer := make([]byte, 32<<10)
	for range count {
		if err := cmp.Or(v.ctx.Err(), v.scanEntry(in, position(), buffer)); err != nil {
			return 0, err
		}
	}
	end = position()
	if _, err := in.Discard(idSize); err != nil {
		return 0, err
	} else if _, err := in.ReadByte(); !errors.Is(err, io.EOF) {
		return 0, cmp.Or(err, errors.New("the pack has data after its end"))
	}
	return end, nil
}

func (v *receiver) scanEntry(in *bufio.Reader, offset int64, buffer []byte) error {
	h, err := readEntryHeader(in, offset)
	kind, index := kindsByCode[h.code], int32(len(v.entries))
	switch {
	case err != nil:
		return err
	case h.size > MaxObject:
		return fmt.Errorf("the pack has an object that is too large: %w", errTooLarge)
	case h.size > maxHeld && kind != BlobKind:
		return errTooLargeToHold
	}
	v.entries = append(v.entries, arrival{offset: offset, isDelta: kind == "", size: uint32(h.size)})
	if err := v.startInflating(in); err != nil {
		return err
	} else if kind == BlobKind {
		hash := sha1.New()
		fmt.Fprintf(hash, "%s %d\x00", kind, h.size)
		if n, err := io.CopyBuffer(hash, io.LimitReader(v.inflater, int64(h.size)+1), buffer); err != nil ||
			n != int64(h.size) {
			return cmp.Or(err, errors.New("an object has the wrong size"))
		}
		return v.arrived(index, ID(hash.Sum(nil)), Object{Kind: kind})
	}
	content, err := v.inflate(h.size)
	if err != nil {
		return fmt.Errorf("an object is corrupt: %w", err)
	} else if o := (Object{kind, content}); kind != "" {
		return v.arrived(index, o.ID(), o)
	}
	if h.code == offsetDelta {
		v.byOffset[h.baseOffset] = append(v.byOffset[h.baseOffset], index)
	} else {
		v.byName[h.baseID] = append(v.byName[h.baseID], index)
	}
	return checkDeltaSizes(content)
}

func checkDeltaSizes(delta []byte) error {
	baseSize, n := binary.Uvarint(delta)
	size, _ := binary.Uvarint(delta[max(n, 0):])
	if max(baseSize, size) > maxHeld {
		return errTooLargeToHold
	}
	return nil
}

// arrived notes an object, and those that it names.
func (v *receiver) arrived(index int32, id ID, o Object) error {
	if _, twice := v.pack.arriving[id]; twice {
		return fmt.Errorf("the pack holds %s twice", id)
	}
	e := &v.entries[index]
	e.id, e.isDelta, v.pack.arriving[id] = id, false, e.offset
	delete(v.named, id)
	switch o.Kind {
	case TagKind:
		v.name(ParseTag(o.Content).Target)
	case CommitKind:
		c := parseCommit(id, o.Content)
		v.name(c.Tree)
		if !v.edge[id] && !v.Shallow()[id] {
			v.name(c.Parents...)
		}
	case TreeKind:
		return eachInTree(id, o.Content, func(_ string, entry Version) error {
			if entry.Mode != Submodule {
				v.name(entry.ID)
			}
			return nil
		})
	}
	return nil
}

func (v *receiver) name(ids ...ID) {
	for _, id := range ids {
		if _, arrived := v.pack.arriving[id]; !arrived {
			v.named[id] = true
		}
	}
}

// resolveDeltas goes from each plain object to the deltas on it, so that a loop of deltas is never entered. Bases come
// from the repository's cache, which is bounded.
func (v *receiver) resolveDeltas() error {
	type step struct {
		index       int32
		depth, held int
	}
	var pending []step
	follow := func(from step) (found bool) {
		base := v.entries[from.index]
		deltas := slices.Concat(v.byOffset[base.offset], v.byName[base.id])
		delete(v.byOffset, base.offset)
		delete(v.byName, base.id)
		for _, index := range deltas {
			pending = append(pending, step{index, from.depth + 1, from.held + int(v.entries[index].size)})
		}
		return len(deltas) > 0
	}
	for root := range v.entries {
		if !v.entries[root].isDelta && follow(step{index: int32(root)}) && v.entries[root].size > maxHeld {
			return errTooLargeToHold
		}
		for len(pending) > 0 {
			next := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if next.depth >= maxChain || next.held > maxHeld {
				return errors.New("the pack has a chain of deltas that is too long")
			}
			place := packed{v.pack, v.entries[next.index].offset}
			o, err := v.readPacked(place)
			if err = cmp.Or(err, v.ctx.Err()); err != nil {
				return err
			} else if err := v.arrived(next.index, o.ID(), o); err != nil {
				return err
			} else if follow(next) {
				v.remember(place, o)
			}
		}
	}
	if unresolved := len(v.entries) - len(v.pack.arriving); unresolved > 0 {
		return fmt.Errorf("the pack has deltas that rest on nothing in it: %d", unresolved)
	}
	return nil
}

func (v *receiver) checkLinks(d Delivery) error {
	v.name(d.Wanted...)
	for _, id := range d.Unshallow {
		if content, err := v.ReadAs(id, CommitKind); err == nil {
			v.name(parseCommit(id, content).Parents...)
		}
	}
	for id := range v.named {
		if !v.Has(id) && id != (Object{Kind: TreeKind}).ID() {
			return fmt.Errorf("the server did not send all necessary objects: %s is missing", id)
		}
	}
	return nil
}

// keep gives the pack its name and its index. The edge is recorded first, so that no commit ever seems to lack a parent.
func (v *receiver) keep(temp string, checksum ID, d Delivery) error {
	present := slices.DeleteFunc(d.Shallow,
		func(id ID) bool { _, arrived := v.pack.arriving[id]; return !arrived && !v.Has(id) })
	if err := v.markShallow(present, true); err != nil {
		return err
	}
	if stem := v.folders[0] + "/pack/pack-" + checksum.String(); len(v.entries) > 0 {
		if err := v.files.Rename(temp, stem+".pack"); err != nil {
			return err
		}
		write := func(to io.Writer) error { return writePackIndex(to, v.entries, checksum) }
		if err := replace.File(v.files, stem+".idx", 0o444&^v.umask, write); err != nil {
			return err
		}
		p, err := openPack(v.files, stem)
		if err != nil {
			return err
		}
		v.packs = append(v.packs, p)
	}
	return v.markShallow(d.Unshallow, false)
}
