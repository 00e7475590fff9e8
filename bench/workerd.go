package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
)

// workerd is Cloudflare's runtime, serving module/workerd.mjs on a Unix socket.
type workerd struct {
	process *exec.Cmd
	client  *http.Client
}

func startWorkerd(program, dir string) (*workerd, error) {
	socket := filepath.Join(dir, "socket")
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }
	w := &workerd{
		process: peers.Command(dir, program, "serve", "--experimental", "--socket-addr=http=unix:"+socket, "workerd.capnp"),
		client:  &http.Client{Transport: &http.Transport{DialContext: dial}},
	}
	w.process.Stderr = os.Stderr
	if err := w.process.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(socket); err == nil {
			return w, nil
		}
	}
	w.close()
	return nil, fmt.Errorf("workerd did not listen on %s", socket)
}

// running returns a contender's Run that loads the source into a new Dynamic Worker each time.
func (w *workerd) running(source string) func() (string, time.Duration, error) {
	return race.Timed(func() (string, error) {
		response, err := w.client.Post("http://workerd/", "text/javascript", strings.NewReader(source))
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	})
}

func (w *workerd) close() {
	_ = w.process.Process.Kill()
	_ = w.process.Wait()
}
