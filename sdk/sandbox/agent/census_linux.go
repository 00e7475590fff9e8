package agent

import (
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// list is Readdirnames for a fraction of the system calls and memory, since it is on each exec's path.
func list(dir string) (names []string, err error) {
	fd, err := unix.Open(dir, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer closeAll(fd)
	for buf := make([]byte, 4096); ; {
		n, err := unix.ReadDirent(fd, buf)
		if err == unix.EINTR {
			continue
		}
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

// everyone lists the sandbox's processes but the agent, zombies too.
func everyone() (pids []int) {
	names, err := list("/proc")
	if err != nil && len(names) == 0 {
		panic(err) // Guests that can't be found can't be held. Ending the sandbox ends them.
	}
	for _, name := range names {
		if name[0] > '9' { // Most are words, and failing to parse one allocates.
			continue
		}
		if pid, err := strconv.Atoi(name); err == nil && pid != 1 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// owns reports whether a listed process is the brood's. A keeper reaps without the lock, so in a cell one that has gone
// since counts too: it may have left a child.
func (b *brood) owns(pid int) bool {
	mark := markOf(pid)
	return mark == b.mark || b.keeper != nil && mark == 0
}

// inspect calls look with the brood's processes and what the reaped ones used. None is reaped meanwhile.
func (b *brood) inspect(look func(pids []int, spent spent)) {
	b.family.mu.Lock()
	defer b.family.mu.Unlock()
	var pids []int
	if _, err := nextZombie(unix.WNOHANG); err != unix.ECHILD {
		for _, pid := range everyone() {
			if b.owns(pid) {
				pids = append(pids, pid)
			}
			if over(int64(len(pids)), b.most) {
				b.strike() // A fork bomb would breed faster than it could be measured.
				break
			}
		}
	}
	if b.keeper != nil {
		b.keeper.collect(&b.spent)
	}
	look(pids, b.spent)
}

// strike sends one signal that reaches most or all of the brood, and no other.
func (b *brood) strike() {
	if b.keeper != nil {
		b.keeper.kill()
	} else if len(b.family.broods) == 1 {
		_ = unix.Kill(-1, unix.SIGKILL)
	} else if b.leader != 0 {
		_ = unix.Kill(-b.leader, unix.SIGKILL)
	}
}

// sweep kills all of the brood that it finds, and returns them. Freezing stops every guest meanwhile.
func (b *brood) sweep(freeze bool) (pids []int) {
	b.family.mu.Lock()
	defer b.family.mu.Unlock()
	b.strike()
	if freeze {
		_ = unix.Kill(-1, unix.SIGSTOP)
		defer func() { _ = unix.Kill(-1, unix.SIGCONT) }()
	}
	// The newest first, since those are the ones that are about to fork.
	for _, pid := range slices.Backward(everyone()) {
		if !b.owns(pid) {
			continue
		}
		// A process group lies within a session, and each exec starts its own. So all of the group are the brood's.
		if group, err := unix.Getpgid(pid); err == nil && group > 1 {
			_ = unix.Kill(-group, unix.SIGKILL)
		}
		_ = unix.Kill(pid, unix.SIGKILL)
		pids = append(pids, pid)
	}
	for range pids {
		if !b.family.reapOne() {
			break
		}
	}
	return pids
}

// end kills the brood and waits until it has gone. It returns how many processes outlasted the wait.
func (b *brood) end() (survivors int) {
	const patience, retry = 10 * time.Second, 5 * time.Millisecond
	// A brood that has had new processes this often is forking away faster than it can be listed.
	const mostEscapes = 8
	var killed []int
	for start, escapes := time.Now(), 0; time.Since(start) < patience; {
		pids := b.sweep(escapes > mostEscapes)
		if len(pids) == 0 {
			return 0
		}
		if slices.ContainsFunc(pids, func(pid int) bool { return !slices.Contains(killed, pid) }) {
			escapes++
		} else {
			select {
			case <-b.reaping:
			case <-time.After(retry):
			}
		}
		killed = pids
	}
	return len(killed)
}
