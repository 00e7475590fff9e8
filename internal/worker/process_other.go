//go:build !linux

package worker

import (
	"net"
	"os"
)

// Here a worker ends with its host by exiting when its connection closes, as package sdk does.

func awaitExit(process *os.Process) (finish func() *os.ProcessState) {
	state, _ := process.Wait()
	return func() *os.ProcessState { return state }
}

type groups struct{ leader int }

func (g *groups) add(group int) error { g.leader = group; return nil }

func (*groups) follow(int, []int) {}

func (g *groups) kill() { killGroup(g.leader) }

// shortPath returns a folder that leaves room for a socket's path below it.
func shortPath(dir string) (path string, done func(), err error) {
	if len(dir) <= maxSocketRoot {
		return dir, func() {}, nil
	}
	link, err := os.MkdirTemp("", "bh")
	if err != nil {
		return "", nil, err
	}
	done = func() { _ = os.RemoveAll(link) }
	link += string(os.PathSeparator) + "r"
	if err := os.Symlink(dir, link); err != nil {
		done()
		return dir, func() {}, nil // Windows allows few users links, and its plugins listen on TCP.
	}
	return link, done, nil
}

// peerID is not needed where nothing is measured.
func peerID(net.Conn) int { return 0 }
