package compile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

const (
	// recordVersion changes with the layout of a record, and with how source is wrapped or lowered.
	recordVersion = 2
	maxInMemory   = 6 << 20
	maxOnDisk     = 64 << 20
	maxRecord     = maxOnDisk / 4
	// pruneEvery is how many bytes are written, on average, between looks at the folder's size.
	pruneEvery = 4 << 20
	diskBlock  = 4096
)

// Cache holds compiled code in memory and, if Dir is set, in a folder that other processes may share. Its zero value
// is ready. A failure of the disk only costs time, so none is reported.
type Cache struct {
	// Dir must be where no guest can write, since the engine trusts bytecode.
	Dir     string
	records map[key]record
	size    int
}

type key [sha256.Size]byte

// record is the result of compiling. The last two fields are set if esbuild rewrote the source.
type record struct {
	format Format
	// usesMeta says that the source may read import.meta.
	usesMeta                     bool
	bytecode, lowered, sourceMap []byte
}

func (r record) size() int { return len(r.bytecode) + len(r.lowered) + len(r.sourceMap) }

// toolchain names all that a record depends on besides its source.
var toolchain = sync.OnceValue(func() string {
	name := fmt.Sprint(recordVersion, runtime.GOARCH)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if strings.HasSuffix(module.Path, "/libquickjs") || strings.HasSuffix(module.Path, "/esbuild") {
				name += " " + module.Version
			}
		}
	}
	return name
})

func keyOf(source Source) (k key) {
	h := sha256.New()
	fmt.Fprintf(h, "%s\x00%d %d %d %s", toolchain(), source.Format, source.Language, len(source.Name), source.Name)
	h.Write(source.Text)
	h.Sum(k[:0])
	return k
}

// Forget drops what is in memory.
func (c *Cache) Forget() { c.records, c.size = nil, 0 }

func (c *Cache) path(k key) string { return filepath.Join(c.Dir, hex.EncodeToString(k[:])) }

func (c *Cache) get(k key, onDisk bool) (record, bool) {
	if r, ok := c.records[k]; ok || !onDisk || c.Dir == "" {
		return r, ok
	}
	data, err := os.ReadFile(c.path(k))
	if err != nil {
		return record{}, false
	}
	r, ok := decodeRecord(data)
	if ok {
		c.remember(k, r)
	}
	return r, ok
}

func (c *Cache) remember(k key, r record) {
	if r.size() > maxInMemory {
		return
	}
	if c.records == nil || c.size+r.size() > maxInMemory {
		c.records, c.size = map[key]record{}, 0
	}
	c.records[k] = r
	c.size += r.size() + len(k)
}

func (c *Cache) put(k key, r record, onDisk bool) {
	c.remember(k, r)
	if !onDisk || c.Dir == "" || r.size() > maxRecord {
		return
	}
	// A reader sees all of a file or none, and the checksum catches one that a crash cut short.
	temporary := fmt.Sprintf("%s.%x", c.path(k), rand.Uint64())
	if os.WriteFile(temporary, r.encode(), 0o600) != nil || os.Rename(temporary, c.path(k)) != nil {
		_ = os.Remove(temporary)
	}
	if rand.IntN(pruneEvery) < r.size()+diskBlock {
		c.prune(maxOnDisk)
	}
}

// prune removes the oldest files until the rest fit.
func (c *Cache) prune(room int64) {
	entries, _ := os.ReadDir(c.Dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= max(file.Size(), diskBlock); room < 0 {
			_ = os.Remove(filepath.Join(c.Dir, file.Name()))
		}
	}
}

func (r record) encode() []byte {
	data := append(make([]byte, 0, r.size()+18), byte(r.format), 0)
	if r.usesMeta {
		data[1] = 1
	}
	for _, part := range [][]byte{r.bytecode, r.lowered, r.sourceMap} {
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(part))), part...)
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func decodeRecord(data []byte) (r record, ok bool) {
	end := len(data) - 4
	if end < 2 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return r, false
	}
	r.format, r.usesMeta, data = Format(data[0]), data[1] == 1, data[2:end]
	for _, part := range []*[]byte{&r.bytecode, &r.lowered, &r.sourceMap} {
		if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
			return r, false
		}
		length := int(binary.LittleEndian.Uint32(data))
		if length > 0 {
			*part = data[4 : 4+length]
		}
		data = data[4+length:]
	}
	return r, true
}
