package store

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Staged is an entry of the index.
type Staged struct {
	Entry
	// Stage is 0, or in a conflict 1 for the base, 2 for ours and 3 for theirs.
	Stage                                int
	AssumeUnchanged, Skipped, OnlyIntent bool
	// stat is the file as it was when it held this version: ctime, mtime, device, inode, mode, owner, group and size.
	stat [10]uint32
}

const (
	statMtime, statInode, statMode, statSize = 2, 5, 6, 9

	flagAssume, flagExtended, flagSkip, flagIntent = 0x8000, 0x4000, 0x4000, 0x2000
)

// Remember records the file that holds the entry's version, so that it need not be read again until it changes.
func (s *Staged) Remember(info *confined.Info) {
	changed, modified := info.ChangeTime, info.ModTime()
	s.stat = [...]uint32{
		uint32(changed.Unix()), uint32(changed.Nanosecond()), uint32(modified.Unix()), uint32(modified.Nanosecond()),
		uint32(info.Device), uint32(info.Inode), 0, s.stat[7], s.stat[8], uint32(info.Size()),
	}
}

// Unchanged reports whether a file is certainly as it was remembered.
func (s *Staged) Unchanged(info *confined.Info) bool {
	now := *s
	now.Remember(info)
	return [4]uint32(now.stat[:]) == [4]uint32(s.stat[:]) && now.stat[statInode] == s.stat[statInode] &&
		now.stat[statSize] == s.stat[statSize]
}

var errBadIndex = errors.New("index file corrupt")

// ReadIndex returns the index, sorted by path and stage.
func (r *Repository) ReadIndex() ([]Staged, error) {
	info, err := r.files.Stat(r.Dir + "/index")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	content, err := r.files.ReadFile(r.Dir + "/index")
	if err != nil {
		return nil, err
	}
	entries, err := parseIndex(content)
	written := info.ModTime().UnixNano()
	for i := range entries {
		// A file as new as the index may have changed again within the same tick of the clock.
		if stat := &entries[i].stat; int64(stat[statMtime])*1e9+int64(stat[statMtime+1]) >= written {
			stat[statMtime], stat[statSize] = 0, 0
		}
	}
	return entries, err
}

func parseIndex(content []byte) (entries []Staged, err error) {
	if len(content) < 12+idSize || string(content[:7]) != "DIRC\x00\x00\x00" || content[7] < 2 || content[7] > 4 {
		return nil, errBadIndex
	}
	body, sum := content[:len(content)-idSize], ID(content[len(content)-idSize:])
	if !sum.IsZero() && sum != sha1.Sum(body) {
		return nil, errBadIndex
	}
	in, count := bytes.NewBuffer(body[12:]), binary.BigEndian.Uint32(body[8:])
	entries = make([]Staged, 0, min(int(count), in.Len()/62))
	for previous := (Staged{}); count > 0; count-- {
		s, ok := parseStaged(in, previous.Path, body[7] == 4)
		if !ok || s.Path < previous.Path || s.Path == previous.Path && s.Stage <= previous.Stage {
			err = errBadIndex
		}
		if !ok {
			return nil, err
		}
		entries, previous = append(entries, s), s
	}
	for in.Len() >= 8 {
		// An extension named in capitals is a cache or a note, which can be dropped.
		if header := in.Next(8); header[0] > 'Z' {
			return nil, fmt.Errorf("a split or sparse index (extension %q) is not supported", header[:4])
		} else if size := binary.BigEndian.Uint32(header[4:]); len(in.Next(int(min(size, 1<<30)))) != int(size) {
			return nil, errBadIndex
		}
	}
	for _, s := range entries {
		if !ValidPath(s.Path) {
			return nil, fmt.Errorf("invalid path '%s'", s.Path)
		}
	}
	return entries, err
}

func parseStaged(in *bytes.Buffer, previous string, compressed bool) (s Staged, ok bool) {
	before, fixed := in.Len(), in.Next(62)
	if len(fixed) < 62 || in.Len() < 2 {
		return s, false
	}
	for i := range s.stat {
		s.stat[i] = binary.BigEndian.Uint32(fixed[4*i:])
	}
	flags := binary.BigEndian.Uint16(fixed[60:])
	s.Mode, s.ID = Mode(s.stat[statMode]), ID(fixed[40:])
	s.Stage, s.AssumeUnchanged = int(flags>>12&3), flags&flagAssume != 0
	if flags&flagExtended != 0 {
		more := binary.BigEndian.Uint16(in.Next(2))
		s.Skipped, s.OnlyIntent = more&flagSkip != 0, more&flagIntent != 0
	}
	if compressed {
		s.Path = previous[:uint64(len(previous))-min(readOffset(in), uint64(len(previous)))]
	}
	name, err := in.ReadString(0)
	if err != nil || len(s.Path)+len(name) > 8192 {
		return s, false
	}
	s.Path += name[:len(name)-1]
	if !compressed {
		in.Next((in.Len() - before) & 7)
	}
	return s, true
}

// EncodeIndex returns the index file for some entries, which must be sorted.
func EncodeIndex(entries []Staged) []byte {
	out := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(entries)))
	bit := func(set bool, flag uint16) uint16 {
		if set {
			return flag
		}
		return 0
	}
	for _, s := range entries {
		start := len(out)
		s.stat[statMode] = uint32(s.Mode)
		for _, field := range s.stat {
			out = binary.BigEndian.AppendUint32(out, field)
		}
		more := bit(s.Skipped, flagSkip) | bit(s.OnlyIntent, flagIntent)
		flags := uint16(min(len(s.Path), 0xfff) | s.Stage<<12)
		flags |= bit(s.AssumeUnchanged, flagAssume) | bit(more != 0, flagExtended)
		out = binary.BigEndian.AppendUint16(append(out, s.ID[:]...), flags)
		if more != 0 {
			out = binary.BigEndian.AppendUint16(out, more)
			out[7] = 3
		}
		out = append(out, s.Path...)
		out = append(out, make([]byte, 8-(len(out)-start)%8)...)
	}
	sum := sha1.Sum(out)
	return append(out, sum[:]...)
}
