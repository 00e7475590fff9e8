package docker

import (
	"io"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// stream is an attached process's standard input and output.
type stream struct {
	*io.PipeReader
	attached client.HijackedResponse
	stderr   sandbox.Words
	ended    chan struct{}
	// behind is the agent's own streams, if this one is its relay's.
	behind *stream
}

func newStream(attached client.HijackedResponse) *stream {
	stdout, writer := io.Pipe()
	s := &stream{PipeReader: stdout, attached: attached, ended: make(chan struct{})}
	go func() {
		_, err := stdcopy.StdCopy(writer, &s.stderr, attached.Reader)
		close(s.ended)
		writer.CloseWithError(err)
	}()
	return s
}

func (s *stream) Write(p []byte) (int, error) { return s.attached.Conn.Write(p) }

func (s *stream) Close() error {
	if s.behind != nil {
		_ = s.behind.Close()
	}
	s.attached.Close()
	return s.PipeReader.Close()
}

// lastWords is called once the stream has been closed.
func (s *stream) lastWords() string {
	<-s.ended
	if s.behind != nil {
		return s.behind.lastWords() + s.stderr.String()
	}
	return s.stderr.String()
}
