package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// stream is the standard input and output of a command in the relay's container.
type stream struct {
	*io.PipeReader
	*io.PipeWriter
	hangUp context.CancelFunc
	stderr sandbox.Words

	mu    sync.Mutex
	ended error
}

func (c *cluster) exec(pod string, command ...string) (*stream, error) {
	options := &corev1.PodExecOptions{Container: relayContainer, Command: command, Stdin: true, Stdout: true, Stderr: true}
	url := c.request("POST", "pods", options).Name(pod).SubResource("exec").URL()
	// The API server passes SPDY on untouched, and asks only for the verb "create". WebSockets it has to translate.
	executor, err := remotecommand.NewSPDYExecutor(c.rest, "POST", url)
	if err != nil {
		return nil, err
	}
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	s := &stream{PipeReader: output, PipeWriter: input, hangUp: cancel}
	go func() {
		err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: &s.stderr})
		if err == nil {
			err = errors.New("the other end closed it")
		}
		s.mu.Lock()
		s.ended = err
		s.mu.Unlock()
		_, _ = stdout.CloseWithError(err), stdin.CloseWithError(err)
	}()
	return s, nil
}

// Close ends the command's input, and the connection.
func (s *stream) Close() error {
	s.hangUp()
	return errors.Join(s.PipeWriter.Close(), s.PipeReader.Close())
}

// failure is nil for as long as the stream works.
func (s *stream) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if words := strings.TrimSpace(s.stderr.String()); s.ended != nil && words != "" {
		return fmt.Errorf("%s: %w", words, s.ended)
	}
	return s.ended
}

// sendAgent opens the pod's one stream, and leaves it joined to the agent.
func (p *pod) sendAgent(ctx context.Context, path string) error {
	agent, err := os.Open(path)
	if err != nil {
		return err
	}
	defer agent.Close()
	info, err := agent.Stat()
	if err != nil {
		return err
	}
	s, err := p.cluster.exec(p.name, "sh", "-c", receiveAgent, "sh", strconv.FormatInt(info.Size(), 10))
	if err != nil {
		return err
	}
	p.stream = s
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	// head may read ahead, so nothing more is sent until it has finished.
	if _, err = io.CopyN(s.PipeWriter, agent, info.Size()); err == nil {
		_, err = io.ReadFull(s, make([]byte, 1))
	}
	if failure := s.failure(); err != nil && failure != nil {
		err = failure
	}
	if err != nil {
		return fmt.Errorf("send the agent to the pod %s: %w", p.name, err)
	}
	return nil
}
