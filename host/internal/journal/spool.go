package journal

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
)

const (
	spoolPrefix = "spool-"
	// spoolSize is the size at which a host starts a new spool and folds the old one.
	spoolSize = 256 << 10
)

// spool is the file that this host appends to.
type spool struct {
	mu     sync.Mutex
	file   *os.File
	size   int64
	closed bool
	// folding is held while a full spool is folded, so that a host can't run far ahead of the database.
	folding sync.Mutex
}

func (j *Journal) append(entry []byte) (err error) {
	s := &j.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return fs.ErrClosed
	}
	if s.file == nil {
		s.file, err = os.OpenFile(filepath.Join(j.data.RunDir(), spoolPrefix+datadir.NewID()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if s.size = 0; err != nil {
			return err
		}
	}
	_, err = s.file.Write(entry)
	// Nothing may follow a part of an entry, so a failed write ends the file too.
	if s.size += int64(len(entry)); err != nil || s.size >= spoolSize {
		last := s.file.Name()
		err = errors.Join(err, s.file.Close())
		s.file = nil
		s.folding.Lock()
		go func() {
			defer s.folding.Unlock()
			_ = j.foldAndRemove(j.data.Owner.Host, last) // What it leaves, the next fold takes.
		}()
	}
	return err
}

// Close folds this host's spools. After an error they are still there for the host that reaps this one.
func (j *Journal) Close() error {
	s := &j.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folding.Lock()
	defer s.folding.Unlock()
	if s.closed = true; s.file != nil {
		_ = s.file.Close() // Every write has had its own error.
	}
	return j.foldHost(j.data.Owner.Host)
}

// spools lists a host's files, oldest first.
func (j *Journal) spools(host string) (paths []string) {
	dir := j.data.RunDirOf(host)
	entries, _ := os.ReadDir(dir) // A host that has gone has none.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), spoolPrefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// foldHost is for a host that will append no more.
func (j *Journal) foldHost(host string) error { return j.foldAndRemove(host, "") }

// foldAndRemove does away with a host's spools, up to and including last if that is set.
func (j *Journal) foldAndRemove(host, last string) error {
	for _, path := range j.spools(host) {
		if last != "" && path > last {
			break
		}
		if err := j.fold(path); err != nil {
			return err
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

// foldAll brings the database up to date with every host.
func (j *Journal) foldAll() error {
	hosts, err := j.data.Hosts()
	for _, host := range hosts {
		for _, path := range j.spools(host) {
			if err := j.fold(path); err != nil {
				return err
			}
		}
	}
	return err
}

func (j *Journal) fold(path string) error {
	name := filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path)
	const folded = "SELECT folded FROM spools WHERE name = ?"
	var offset int64
	readOffset := func(row database.Row) { offset = row.ColumnInt64(0) }
	if err := j.db.Query(readOffset, folded, name); err != nil {
		return err
	}
	if info, err := os.Stat(path); err != nil || info.Size() <= offset {
		return nil
	}

	var pruned []string
	err := j.db.Transaction(func(tx *database.Tx) error {
		if err := tx.Query(readOffset, folded, name); err != nil {
			return err
		}
		// The file is opened inside the transaction: if it is still there, so is its row.
		entries, err := readFrom(path, offset)
		if err != nil {
			return err
		}
		used, grown, err := applyAll(tx, entries)
		if err == nil {
			pruned, err = j.prune(tx, grown)
		}
		return errors.Join(err, j.forgetSpools(tx), tx.Exec("REPLACE INTO spools (name, folded) VALUES (?, ?)", name, offset+used))
	})
	if err != nil {
		return err
	}
	for _, key := range pruned {
		_ = os.RemoveAll(j.outputDir(key))
	}
	return nil
}

func readFrom(path string, offset int64) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, offset, 1<<62))
}

// applyAll stops at an entry that is not all there.
func applyAll(tx *database.Tx, entries []byte) (used, grown int64, err error) {
	for len(entries) > lengthSize {
		length := int(binary.LittleEndian.Uint32(entries))
		if length == 0 || length > len(entries)-lengthSize {
			break
		}
		size, err := apply(tx, entries[lengthSize:][:length])
		if errors.Is(err, errGarbled) {
			break
		}
		if err != nil {
			return 0, 0, err
		}
		entries, used, grown = entries[lengthSize+length:], used+int64(lengthSize+length), grown+size
	}
	return used, grown, nil
}

// forgetSpools drops the offsets of files that have been removed.
func (j *Journal) forgetSpools(tx *database.Tx) error {
	var gone []string
	err := tx.Query(func(row database.Row) {
		host, file, _ := strings.Cut(row.ColumnText(0), "/")
		if _, err := os.Stat(filepath.Join(j.data.RunDirOf(host), file)); errors.Is(err, fs.ErrNotExist) {
			gone = append(gone, row.ColumnText(0))
		}
	}, "SELECT name FROM spools")
	for _, name := range gone {
		err = errors.Join(err, tx.Exec("DELETE FROM spools WHERE name = ?", name))
	}
	return err
}

// prune removes the oldest records that have ended while they are too old or too many, and returns the keys of those
// that may have files.
func (j *Journal) prune(tx *database.Tx, grown int64) (keys []string, err error) {
	var total int64
	if err := tx.Query(func(row database.Row) { total = row.ColumnInt64(0) + grown }, "SELECT journal_size FROM installation"); err != nil {
		return nil, err
	}
	oldest := time.Now().Add(-j.keep().MaxAge).UnixMicro()
	for {
		var rowid, size, ended int64
		var key string
		var inFiles bool
		err := tx.Query(func(row database.Row) {
			rowid, size, ended, key, inFiles = row.ColumnInt64(0), row.ColumnInt64(1), row.ColumnInt64(2), row.ColumnText(3), row.ColumnBool(4)
		}, `SELECT rowid, size, ended, key, output_size > 0 AND ifnull(length(output), 0) = 0 OR length(source) = ? FROM execs
			WHERE status != 'running' ORDER BY rowid LIMIT 1`, sourceInRow)
		if err != nil {
			return nil, err
		}
		if key == "" || total <= j.keep().MaxSize && ended >= oldest {
			return keys, tx.Exec("UPDATE installation SET journal_size = ?", total)
		}
		if err := tx.Exec("DELETE FROM execs WHERE rowid = ?", rowid); err != nil {
			return nil, err
		}
		if total -= size; inFiles {
			keys = append(keys, key)
		}
	}
}
