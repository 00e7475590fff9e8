package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"strings"

	"github.com/bulkhead-run/bulkhead/host"
)

// served is a `bulkhead serve` in a process of its own.
type served struct {
	url, token string
	stop       func()
}

func startServer(binary, data string) (*served, error) {
	cmd := exec.Command(binary, "--data", data, "serve", "--listen", "127.0.0.1:0")
	said, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	stop := func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if _, url, ok := strings.Cut(lines.Text(), "serving at "); ok {
			token, _ := os.ReadFile(host.TokenFile(data)) // Without it every call fails.
			return &served{url, strings.TrimSpace(string(token)), stop}, nil
		}
	}
	stop()
	return nil, errors.New("the server did not start")
}
