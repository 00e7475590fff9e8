package mirror

import (
	"bytes"
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// watcher knows which folders have not changed, and so need no scan. The kernel queues an event before the call
// that caused it returns, so one that is asked never misses a change that is over.
type watcher struct {
	fd      int // Negative if the user has no inotify instance to spare.
	watches map[int32]watch
	// local says, for each device, whether every change to it goes through this kernel.
	local map[uint64]bool
	buf   []byte
}

type watch struct {
	roots rootSet
	// folder is the guest path. It is empty for a file, and for a folder that has several.
	folder string
	// scan is when the one that added it began.
	scan time.Time
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		fd = -1
	}
	return &watcher{fd: fd, watches: map[int32]watch{}, local: map[uint64]bool{}, buf: make([]byte, 16<<10)}
}

// add reports whether changes to a file, or to the entries of a folder, will be noticed.
func (w *watcher) add(name, hostPath string, info *confined.Info, root rootSet, scan time.Time) bool {
	local, known := w.local[info.Device]
	if !known {
		local = isLocal(hostPath)
		w.local[info.Device] = local
	}
	if w.fd < 0 || !local {
		return false
	}
	// Writes through a memory mapping show only when the file is closed.
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
		unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	id, err := unix.InotifyAddWatch(w.fd, hostPath, events)
	if err != nil {
		return false
	}
	old, known := w.watches[int32(id)]
	if !info.IsDir() || known && (old.folder == "" || old.roots != root || old.scan.Equal(scan) && old.folder != name) {
		name = ""
	}
	w.watches[int32(id)] = watch{old.roots | root, name, scan}
	return true
}

func isLocal(hostPath string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(hostPath, &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC,
		unix.OVERLAYFS_SUPER_MAGIC:
		return true
	default:
		return false
	}
}

// take adds what has happened since the last call.
func (w *watcher) take(into *news) {
	// A guest that never stops writing must not keep this going.
	const mostReads = 256
	for range mostReads {
		n, err := unix.Read(w.fd, w.buf)
		if err == unix.EAGAIN {
			return
		}
		if err != nil {
			break
		}
		for events := w.buf[:n]; len(events) > 0; {
			size := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			id, mask := binary.NativeEndian.Uint32(events), binary.NativeEndian.Uint32(events[4:])
			w.sort(into, int32(id), mask, events[unix.SizeofInotifyEvent:size])
			events = events[size:]
		}
	}
	into.whole = allRoots
}

func (w *watcher) sort(into *news, id int32, mask uint32, entry []byte) {
	switch watch := w.watches[id]; {
	case mask&unix.IN_Q_OVERFLOW != 0:
		into.whole = allRoots
	case mask&unix.IN_IGNORED != 0:
		into.whole |= watch.roots
		delete(w.watches, id)
	case watch.folder != "" && mask&(unix.IN_CREATE|unix.IN_DELETE) != 0 && bytes.HasPrefix(entry, []byte(stagePrefix)):
		into.addFolder(watch.folder)
	case watch.folder == "" || mask&(unix.IN_ISDIR|unix.IN_DELETE_SELF|unix.IN_MOVE_SELF) != 0:
		into.whole |= watch.roots // Folders may have moved, or come and gone with no watch on them.
	default:
		if into.addFolder(watch.folder); mask&(unix.IN_DELETE|unix.IN_MOVE) != 0 {
			into.unlinked |= watch.roots
		} else {
			into.written |= watch.roots
		}
		if mask&unix.IN_CREATE != 0 {
			into.created |= watch.roots
		}
	}
}

func (w *watcher) close() {
	if w.fd >= 0 {
		_ = unix.Close(w.fd)
		w.fd = -1
	}
}
