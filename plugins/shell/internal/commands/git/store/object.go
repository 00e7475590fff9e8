package store

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/bits"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
)

// MaxObject bounds the size of an object, which is held in memory whole.
const MaxObject = 1 << 30

// ID names an object. The zero value names none.
type ID [sha1.Size]byte

// ParseID reads an ID in hexadecimal.
func ParseID(text string) (id ID, ok bool) {
	if len(text) != 2*len(id) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(text))
	return id, err == nil
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// IsZero reports whether the ID names no object.
func (id ID) IsZero() bool { return id == ID{} }

// Kind is a type of object.
type Kind string

// The kinds.
const (
	CommitKind Kind = "commit"
	TreeKind   Kind = "tree"
	BlobKind   Kind = "blob"
	TagKind    Kind = "tag"
)

// Object is an object's type and content. The content must not be changed.
type Object struct {
	Kind    Kind
	Content []byte
}

func (o Object) header() []byte { return fmt.Appendf(nil, "%s %d\x00", o.Kind, len(o.Content)) }

// ID returns the object's name.
func (o Object) ID() (id ID) {
	h := sha1.New()
	h.Write(o.header())
	h.Write(o.Content)
	h.Sum(id[:0])
	return id
}

type objects struct {
	// folders are the object directories: the repository's own, then its alternates.
	folders  []string
	packs    []*pack
	inflater io.ReadCloser
	buffered *bufio.Reader
	deflater *zlib.Writer
	// bases holds objects that deltas were applied to, and baseBytes their size.
	bases     map[packed]Object
	baseBytes int
	// loose holds the names in the folders of loose objects that have been searched.
	loose map[string][]string
}

func (r *Repository) discover() {
	if r.folders != nil {
		return
	}
	r.folders = []string{r.Common + "/objects"}
	alternates, _ := r.files.ReadFile(r.folders[0] + "/info/alternates")
	for folder := range strings.Lines(string(alternates)) {
		r.folders = append(r.folders, Resolve(r.folders[0], strings.TrimSpace(folder)))
	}
	for _, folder := range r.folders {
		entries, _ := r.files.ReadDir(folder + "/pack")
		for _, entry := range entries {
			if stem, ok := strings.CutSuffix(entry.Name, ".idx"); ok {
				if p, err := openPack(r.files, folder+"/pack/"+stem); err == nil {
					r.packs = append(r.packs, p)
				}
			}
		}
	}
}

func looseName(folder string, id ID) string {
	text := id.String()
	return folder + "/" + text[:2] + "/" + text[2:]
}

func (r *Repository) findPacked(id ID) (packed, bool) {
	r.discover()
	for _, p := range r.packs {
		if offset, ok := p.find(id); ok {
			return packed{p, offset}, true
		}
	}
	return packed{}, false
}

// Has reports whether an object exists.
func (r *Repository) Has(id ID) bool {
	_, found := r.findPacked(id)
	return found || slices.ContainsFunc(r.folders, func(folder string) bool {
		_, err := r.files.Lstat(looseName(folder, id))
		return err == nil
	})
}

// Read returns an object.
func (r *Repository) Read(id ID) (o Object, err error) {
	if place, ok := r.findPacked(id); ok {
		o, err = r.readPacked(place)
	} else {
		for _, folder := range r.folders {
			if o, err = r.readLoose(looseName(folder, id)); !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
	}
	switch empty := (Object{Kind: TreeKind}); {
	case err == nil:
		return o, nil
	case id == empty.ID():
		return empty, nil
	case errors.Is(err, fs.ErrNotExist):
		return o, fmt.Errorf("bad object %s", id)
	}
	return o, fmt.Errorf("object %s is corrupt: %w", id, err)
}

func (r *Repository) readLoose(name string) (o Object, err error) {
	file, err := r.files.Open(name)
	if err != nil {
		return o, err
	}
	defer file.Close()
	if err := r.startInflating(r.buffer(file)); err != nil {
		return o, err
	}
	var header []byte
	for c := []byte{1}; c[0] != 0 && len(header) < 32 && err == nil; header = append(header, c[0]) {
		_, err = io.ReadFull(r.inflater, c)
	}
	kind, sizeText, _ := strings.Cut(strings.TrimSuffix(string(header), "\x00"), " ")
	size, sizeErr := strconv.ParseUint(sizeText, 10, 64)
	if err = cmp.Or(err, sizeErr); err == nil {
		o.Kind = Kind(kind)
		o.Content, err = r.inflate(size)
	}
	return o, err
}

func (r *Repository) buffer(source io.Reader) *bufio.Reader {
	if r.buffered == nil {
		r.buffered = bufio.NewReaderSize(nil, 4096)
	}
	r.buffered.Reset(source)
	return r.buffered
}

func (r *Repository) startInflating(source io.Reader) (err error) {
	if r.inflater != nil {
		return r.inflater.(zlib.Resetter).Reset(source, nil)
	}
	if r.inflater, err = zlib.NewReader(source); err != nil {
		r.inflater = nil
	}
	return err
}

var errTooLarge = errors.New("it is larger than 1 GiB")

// inflate reads the rest of the stream, which must have the given size. Memory grows with what is really there.
func (r *Repository) inflate(size uint64) ([]byte, error) {
	if size > MaxObject {
		return nil, errTooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, min(size, 16<<20)+bytes.MinRead))
	_, err := content.ReadFrom(io.LimitReader(r.inflater, int64(size)+1))
	if err == nil && uint64(content.Len()) != size {
		err = errors.New("it has the wrong size")
	}
	return content.Bytes(), err
}

func (r *Repository) deflate(to io.Writer, pieces ...[]byte) error {
	if r.deflater == nil {
		r.deflater, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed) // The level is valid.
	}
	r.deflater.Reset(to)
	for _, piece := range pieces {
		if _, err := r.deflater.Write(piece); err != nil {
			return err
		}
	}
	return r.deflater.Close()
}

// Write stores an object, unless it is there already.
func (r *Repository) Write(o Object) (ID, error) {
	id := o.ID()
	if r.Has(id) {
		return id, nil
	}
	var compressed bytes.Buffer
	_ = r.deflate(&compressed, o.header(), o.Content) // A buffer takes all that it is given.
	name := looseName(r.folders[0], id)
	delete(r.loose, path.Dir(name))
	store := func() error {
		return replace.File(r.files, name, 0o444&^r.umask, func(to io.Writer) error {
			_, err := to.Write(compressed.Bytes())
			return err
		})
	}
	err := store()
	if errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(r.files.MkdirAll(path.Dir(name), fs.ModePerm&^r.umask), store())
	}
	return id, err
}

// Expand returns the objects whose names start with a prefix of at least two lower-case digits, or at least two of them.
func (r *Repository) Expand(prefix string) (ids []ID) {
	least, ok := ParseID(prefix + strings.Repeat("0", max(2*len(ID{})-len(prefix), 0)))
	r.discover()
	if !ok {
		return nil
	}
	for _, p := range r.packs {
		ids = append(ids, p.from(least, 2)...)
	}
	for _, folder := range r.folders {
		for _, name := range r.looseIn(folder + "/" + prefix[:2]) {
			if id, ok := ParseID(prefix[:2] + name); ok && strings.HasPrefix(name, prefix[2:]) {
				ids = append(ids, id)
			}
		}
	}
	ids = slices.DeleteFunc(ids, func(id ID) bool { return !strings.HasPrefix(id.String(), prefix) })
	slices.SortFunc(ids, func(a, b ID) int { return bytes.Compare(a[:], b[:]) })
	return slices.Compact(ids)
}

func (r *Repository) looseIn(folder string) []string {
	names, known := r.loose[folder]
	if !known {
		entries, _ := r.files.ReadDir(folder)
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
		if r.loose == nil {
			r.loose = map[string][]string{}
		}
		r.loose[folder] = names
	}
	return names
}

// Abbreviate returns a unique start of an ID, of at least the given length or, if that is 0, one that suits the
// number of objects.
func (r *Repository) Abbreviate(id ID, length int) string {
	r.discover()
	if length == 0 {
		count := uint(0)
		for _, p := range r.packs {
			count += uint(p.fanout[255])
		}
		length = max(7, (bits.Len(count)+1)/2)
	}
	text := id.String()
	for length = max(length, 4); length < len(text) && len(r.Expand(text[:length])) > 1; {
		length++
	}
	return text[:min(length, len(text))]
}
