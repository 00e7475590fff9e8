package snapshot

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
)

// ErrNoRoom says that a snapshot would store more than it was allowed.
var ErrNoRoom = errors.New("no room for the snapshot")

// location is where an object lies: a pack is nothing but objects end to end.
type location struct {
	pack        string
	start, size int64
}

func (s *Store) packPath(name string) string { return filepath.Join(s.dir, "packs", name) }

func (s *Store) locate(hash tree.Hash) (at location, err error) {
	err = s.db.Query(func(row database.Row) { at = location{row.ColumnText(0), row.ColumnInt64(1), row.ColumnInt64(2)} },
		"SELECT pack, start, size FROM objects WHERE workspace = ? AND hash = ?", s.workspace, hash[:])
	return at, err
}

// packWriter adds objects to one new pack. It is safe for concurrent use.
type packWriter struct {
	store *Store
	room  int64
	// first is set when the store has no object yet, which spares a query for each.
	first bool

	mu    sync.Mutex
	name  string
	file  *os.File
	buf   *bufio.Writer
	size  int64
	added map[tree.Hash]location
}

func (s *Store) newPack(room int64) (*packWriter, error) {
	w := &packWriter{store: s, room: room, first: true, name: datadir.NewID(), added: map[tree.Hash]location{}}
	err := s.db.Query(func(database.Row) { w.first = false }, "SELECT 1 FROM objects WHERE workspace = ? LIMIT 1", s.workspace)
	return w, err
}

func (w *packWriter) has(hash tree.Hash) (bool, error) {
	w.mu.Lock()
	_, added := w.added[hash]
	w.mu.Unlock()
	if added || w.first {
		return added, nil
	}
	at, err := w.store.locate(hash)
	return at.pack != "", err
}

func (w *packWriter) keep(hash tree.Hash, content []byte) error {
	if has, err := w.has(hash); has || err != nil {
		return err
	}
	_, err := w.add(func(to io.Writer) (tree.Hash, error) {
		_, err := to.Write(content)
		return hash, err
	})
	return err
}

// add stores what fill writes, under the hash that it returns.
func (w *packWriter) add(fill func(io.Writer) (tree.Hash, error)) (location, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		path := w.store.packPath(w.name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		}
		if err != nil {
			return location{}, err
		}
		w.buf = bufio.NewWriterSize(&flushingFile{File: w.file}, 256<<10)
	}
	start := w.size
	hash, err := fill(w)
	at := location{w.name, start, w.size - start}
	w.added[hash] = at
	return at, err
}

func (w *packWriter) Write(p []byte) (int, error) {
	if w.size += int64(len(p)); w.size > w.room {
		return 0, ErrNoRoom
	}
	return w.buf.Write(p)
}

// flushingFile has the disk work while the pack is still being written, so that the sync at the end is short.
type flushingFile struct {
	*os.File
	unsynced int
}

func (f *flushingFile) Write(p []byte) (int, error) {
	const worthSyncing = 8 << 20
	if f.unsynced += len(p); f.unsynced >= worthSyncing {
		f.unsynced = 0
		startWriteback(f.File)
	}
	return f.File.Write(p)
}

// commit puts the pack on the disk, and then its objects in the database together with whatever also does.
func (w *packWriter) commit(also func(*database.Tx) error) error {
	if w.file != nil {
		if err := errors.Join(w.buf.Flush(), w.file.Sync(), syncDir(filepath.Dir(w.file.Name()))); err != nil {
			return err
		}
	}
	hashes := slices.SortedFunc(maps.Keys(w.added), func(a, b tree.Hash) int { return bytes.Compare(a[:], b[:]) })
	err := w.store.db.SyncedTransaction(func(tx *database.Tx) error {
		for _, hash := range hashes {
			at := w.added[hash]
			err := tx.Exec("REPLACE INTO objects (workspace, hash, pack, start, size) VALUES (?, ?, ?, ?, ?)",
				w.store.workspace, hash[:], at.pack, at.start, at.size)
			if err != nil {
				return err
			}
		}
		if w.file != nil {
			if err := tx.Exec("INSERT INTO packs (workspace, name) VALUES (?, ?)", w.store.workspace, w.name); err != nil {
				return err
			}
		}
		return also(tx)
	})
	if err == nil && w.file != nil {
		_ = w.file.Close() // It is synced.
		w.file = nil
	}
	return err
}

// abandon removes a pack that was not committed.
func (w *packWriter) abandon() {
	if w.file != nil {
		_ = w.file.Close()
		_ = os.Remove(w.file.Name())
	}
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// Content returns a file's bytes, to be read before the next call. Reading fails at the end if they are not what was stored.
func (s *Store) Content(node *tree.Node) (io.Reader, error) {
	at, err := s.locate(node.Hash)
	if err != nil {
		return nil, err
	}
	if at.pack == "" {
		return nil, fmt.Errorf("the snapshots are damaged: the object %x is missing", node.Hash)
	}
	want := node.Hash
	if node.Mode.IsDir() {
		want = tree.FolderHash(want) // It is its own inverse.
	}
	content, err := s.section(at)
	return &verified{content, sha256.New(), want}, err
}

func (s *Store) section(at location) (_ io.Reader, err error) {
	if s.packs[at.pack] == nil {
		if len(s.packs) >= maxOpenPacks {
			s.closePacks()
		}
		if s.packs[at.pack], err = os.Open(s.packPath(at.pack)); err != nil {
			delete(s.packs, at.pack)
			return nil, err
		}
	}
	return io.NewSectionReader(s.packs[at.pack], at.start, at.size), nil
}

const maxOpenPacks = 256

func (s *Store) closePacks() {
	for _, pack := range s.packs {
		_ = pack.Close()
	}
	clear(s.packs)
}

type verified struct {
	content io.Reader
	hasher  hash.Hash
	want    tree.Hash
}

func (v *verified) Read(p []byte) (int, error) {
	n, err := v.content.Read(p)
	v.hasher.Write(p[:n])
	if err == io.EOF && tree.Hash(v.hasher.Sum(nil)) != v.want {
		err = fmt.Errorf("the snapshots are damaged: the object %x has changed", v.want)
	}
	return n, err
}
