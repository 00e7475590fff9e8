package tree

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// stamp is a file's device, inode, size and times. No write leaves it as it was, since nobody can set the change time,
// unless the write falls in the same tick of the file system's clock as the one before.
type stamp [5 * 8]byte

func stampOf(info *confined.Info) (s stamp) {
	for i, n := range [...]uint64{
		info.Device, info.Inode, uint64(info.Size()), uint64(info.ModTime().UnixNano()), uint64(info.ChangeTime.UnixNano()),
	} {
		binary.LittleEndian.PutUint64(s[8*i:], n)
	}
	return s
}

// Stamps remembers the hashes of files that have not changed, so that they need not be read again. It is only a cache.
type Stamps struct {
	path string
	// settled is the time before which a file must have last changed for its stamp to be trusted.
	settled time.Time
	// old waits for the cache to be read, which goes on beside the listing of the first folders.
	old func() map[stamp]Hash

	mu    sync.Mutex
	kept  []byte
	added bool
}

const recordSize = len(stamp{}) + sha256.Size

// LoadStamps reads the cache. Files that changed after quietSince may still be written to through a memory mapping,
// which leaves no trace in their times.
func LoadStamps(path string, quietSince time.Time) *Stamps {
	s := &Stamps{path: path, settled: quietSince}
	s.old = sync.OnceValue(s.read)
	go s.old()
	return s
}

func (s *Stamps) read() map[stamp]Hash {
	content, _ := os.ReadFile(s.path)
	if len(content) < crc32.Size || binary.LittleEndian.Uint32(content) != crc32.ChecksumIEEE(content[crc32.Size:]) {
		content = make([]byte, crc32.Size)
	}
	old := make(map[stamp]Hash, len(content)/recordSize)
	s.kept = make([]byte, crc32.Size, len(content)+64*recordSize)
	for records := content[crc32.Size:]; len(records) >= recordSize; records = records[recordSize:] {
		old[stamp(records)] = Hash(records[len(stamp{}):])
	}
	return old
}

func (s *Stamps) lookUp(info *confined.Info) (Hash, bool) {
	key := stampOf(info)
	hash, ok := s.old()[key]
	if ok {
		s.keep(key, hash, false)
	}
	return hash, ok
}

// add takes a file as it was before it was read.
func (s *Stamps) add(info *confined.Info, hash Hash) {
	tick := 25 * time.Millisecond
	if info.ChangeTime.Nanosecond() == 0 {
		tick = 2 * time.Second // This file system may count whole seconds, or pairs of them.
	}
	if info.ChangeTime.Add(tick).Before(s.settled) {
		s.keep(stampOf(info), hash, true)
	}
}

func (s *Stamps) keep(key stamp, hash Hash, added bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept, s.added = append(append(s.kept, key[:]...), hash[:]...), s.added || added
}

// save replaces the cache with the files that were seen, if any of them is new to it. Failing costs only time later.
func (s *Stamps) save() {
	if !s.added || os.MkdirAll(filepath.Dir(s.path), 0o700) != nil {
		return
	}
	binary.LittleEndian.PutUint32(s.kept, crc32.ChecksumIEEE(s.kept[crc32.Size:]))
	// Written in place, since the checksum shows a torn file and a rename or a truncation would have the disk flush it.
	if file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(s.kept)
		_ = file.Truncate(int64(len(s.kept)))
		_ = file.Close()
	}
}
