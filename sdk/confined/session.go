package confined

import (
	"io/fs"
	"sync"
	"syscall"
)

const (
	// entryCost is what a new file, link or directory counts against the budget before it holds anything.
	entryCost = 512
	blockSize = 4096
	maxOpen   = 4096
)

// session holds one exec's disk budget and open files.
type session struct {
	gate    sync.RWMutex // Held shared by each operation, and alone to close.
	closed  bool
	release func()

	budget   int64
	exceeded func()

	mu     sync.Mutex
	added  int64 // Negative once more has been removed than added.
	open   map[*File]struct{}
	inodes map[inode]int
}

type inode struct{ device, number uint64 }

func newSession(budget int64, exceeded func()) *session {
	return &session{budget: budget, exceeded: exceeded}
}

func (s *session) enter() error {
	s.gate.RLock()
	if s.closed {
		s.gate.RUnlock()
		return fs.ErrClosed
	}
	return nil
}

func (s *session) leave() { s.gate.RUnlock() }

func (s *session) during(op func() error) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.leave()
	return op()
}

func (s *session) close() {
	s.gate.Lock()
	defer s.gate.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	for file := range s.open {
		closeFD(file.fd)
	}
	if s.release != nil {
		s.release()
	}
}

func (s *session) metered() bool { return s.budget > 0 }

// spend runs op if the budget has room for n more bytes, and keeps them if op succeeds. A negative n frees room.
func (s *session) spend(n int64, op func() error) error {
	if !s.metered() || n == 0 {
		return op()
	}
	reserved := max(n, 0)
	if !s.reserve(reserved) {
		if s.exceeded != nil {
			s.exceeded()
		}
		return syscall.ENOSPC
	}
	err := op()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.added -= reserved
	if err == nil {
		s.added += n
	}
	return err
}

func (s *session) reserve(n int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.added > s.budget-n {
		return false
	}
	s.added += n
	return true
}

// freedBy returns how many bytes removing one name of the file gives back. A file that is open or has another name
// stays on the disk.
func (s *session) freedBy(info *Info) int64 {
	if info.IsDir() {
		return entryCost
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if info.Links > 1 || s.inodes[info.inode()] > 0 {
		return entryCost
	}
	return entryCost + info.stored()
}

func (s *session) track(file *File) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) >= maxOpen {
		return syscall.EMFILE
	}
	if s.open == nil {
		s.open, s.inodes = map[*File]struct{}{}, map[inode]int{}
	}
	s.open[file] = struct{}{}
	s.inodes[file.inode]++
	return nil
}

func (s *session) untrack(file *File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, file)
	if s.inodes[file.inode]--; s.inodes[file.inode] == 0 {
		delete(s.inodes, file.inode)
	}
}
