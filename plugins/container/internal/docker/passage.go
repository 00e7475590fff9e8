package docker

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/moby/client"
)

// passage is a Unix socket that is mounted into a container, over which its agent passes guests' connections whole.
// Their bytes would otherwise go through the daemon.
type passage struct {
	listener *net.UnixListener
	path     string
}

// sharesKernel reports whether a socket of this process's means anything in a container.
func (d *Driver) sharesKernel(ctx context.Context, daemon *client.Client) bool {
	own, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil || d.options.Runtime != Runc {
		return false
	}
	answer, err := daemon.Info(ctx, client.InfoOptions{})
	return err == nil && answer.Info.KernelVersion == strings.TrimSpace(string(own))
}

func openPassage(dir string) (*passage, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	// The real path may be too long for a socket's address.
	name := "passage-" + rand.Text()
	listener, err := net.ListenUnix("unixpacket", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name)})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	p := &passage{listener: listener, path: filepath.Join(dir, name)}
	if err := os.Chmod(p.path, 0o666); err != nil { // The container's user may be anyone.
		p.close()
		return nil, err
	}
	return p, nil
}

// accept takes one connection. The agent makes it before any guest runs.
func (p *passage) accept() (*net.UnixConn, error) {
	defer p.listener.Close()
	return p.listener.AcceptUnix()
}

// unlink leaves the socket only in the container that has mounted it.
func (p *passage) unlink() {
	if p != nil {
		_ = os.Remove(p.path)
	}
}

func (p *passage) close() {
	if p.unlink(); p != nil {
		_ = p.listener.Close()
	}
}
