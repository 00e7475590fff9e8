package mirror

import (
	"encoding/binary"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// watcher knows which roots have not changed at all, and so need no scan. The kernel queues an event before the call
// that caused it returns, so one that is asked never misses a change that is over.
type watcher struct {
	fd    int // Negative if the user has no inotify instance to spare.
	roots map[int32]rootSet
	// local says, for each device, whether every change to it goes through this kernel.
	local map[uint64]bool
	buf   []byte
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		fd = -1
	}
	return &watcher{fd: fd, roots: map[int32]rootSet{}, local: map[uint64]bool{}, buf: make([]byte, 16<<10)}
}

// add reports whether changes to a file, or to the entries of a folder, will be noticed.
func (w *watcher) add(hostPath string, info *confined.Info, root rootSet) bool {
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
	watch, err := unix.InotifyAddWatch(w.fd, hostPath, events)
	if err == nil {
		w.roots[int32(watch)] |= root
	}
	return err == nil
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

// take returns the roots in which anything has happened since the last call.
func (w *watcher) take() (changed rootSet) {
	// A guest that never stops writing must not keep this going.
	const mostReads = 256
	for range mostReads {
		n, err := unix.Read(w.fd, w.buf)
		if err == unix.EAGAIN {
			return changed
		}
		if err != nil {
			break
		}
		for events := w.buf[:n]; len(events) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			events = events[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(events[12:]):]
			if changed |= w.roots[watch]; mask&unix.IN_Q_OVERFLOW != 0 {
				changed = allRoots
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(w.roots, watch)
			}
		}
	}
	return allRoots
}

func (w *watcher) close() {
	if w.fd >= 0 {
		_ = unix.Close(w.fd)
		w.fd = -1
	}
}
