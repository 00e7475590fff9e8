package agent

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// pipeSize is what a pipe holds by default, and so the most that one read returns.
const pipeSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([wire.HeaderSize + pipeSize]byte) }}

// streams are a guest's descriptors, and the copying between them and its channel.
type streams struct {
	channel *mux.Channel
	// guest is in the guest's order: its three standard streams, the source, and if it is callable, input and value.
	guest   []uintptr
	stdin   *os.File
	outputs []output

	sending sync.Mutex // Keeps each record whole.
	pumps   sync.WaitGroup
}

type output struct {
	kind wire.Kind
	file *os.File
}

// openStreams reads the source and input from the channel. The standard streams are pipes, so that /dev/stdout opens.
// The value's is a socket, which can't be opened through /proc, so only this guest can write to it.
func openStreams(c *mux.Channel, records *wire.Reader, request wire.Exec) (_ *streams, err error) {
	s := &streams{channel: c}
	steps := []func() error{
		func() error { return s.addStdin(request.HasStdin) },
		func() error { return s.addOutput(wire.KindStdout, pipe) },
		func() error { return s.addOutput(wire.KindStderr, pipe) },
		func() error { return s.addFile(records, wire.KindSource) },
	}
	if request.Callable {
		steps = append(steps,
			func() error { return s.addFile(records, wire.KindInput) },
			func() error { return s.addOutput(wire.KindValue, socketPair) })
	}
	for _, step := range steps {
		if err := step(); err != nil {
			s.close()
			return nil, fmt.Errorf("open the guest's streams: %w", err)
		}
	}
	return s, nil
}

func pipe() (ends [2]int, err error) {
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return ends, err
}

func socketPair() ([2]int, error) {
	return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
}

// pollable wraps the agent's end, so that waiting on it takes no thread and can be cut short.
func pollable(fd int) *os.File {
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_NONBLOCK) // It can't fail on a descriptor that is open.
	return os.NewFile(uintptr(fd), "")
}

func (s *streams) addStdin(hasStdin bool) error {
	ends, err := pipe()
	if err != nil {
		return err
	}
	s.guest = append(s.guest, uintptr(ends[0]))
	if !hasStdin {
		return unix.Close(ends[1])
	}
	s.stdin = pollable(ends[1])
	return nil
}

func (s *streams) addOutput(kind wire.Kind, open func() ([2]int, error)) error {
	ends, err := open()
	if err != nil {
		return err
	}
	s.guest = append(s.guest, uintptr(ends[1]))
	s.outputs = append(s.outputs, output{kind, pollable(ends[0])})
	return nil
}

// addFile puts the next record in a file that has no name and can't be changed.
func (s *streams) addFile(records *wire.Reader, kind wire.Kind) error {
	content, err := records.Expect(kind)
	if err != nil {
		return err
	}
	fd, err := unix.MemfdCreate("bulkhead", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return err
	}
	s.guest = append(s.guest, uintptr(fd))
	for at := 0; at < len(content); {
		n, err := unix.Pwrite(fd, content[at:], int64(at))
		if err != nil {
			return err
		}
		at += n
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_GROW|unix.F_SEAL_SHRINK)
	return err
}

// start lets go of the guest's ends, and begins copying.
func (s *streams) start() {
	s.closeGuestEnds()
	for _, out := range s.outputs {
		s.pumps.Go(func() { s.pump(out) })
	}
	if s.stdin != nil {
		go func() {
			// A stream that broke off is not an end of file: the guest is about to be killed, and must not act on it.
			if _, err := io.Copy(s.stdin, s.channel); err == nil {
				_ = s.stdin.Close()
			}
		}()
	}
}

func (s *streams) pump(out output) {
	buf := buffers.Get().(*[wire.HeaderSize + pipeSize]byte)
	defer buffers.Put(buf)
	var from io.Reader = out.file
	for {
		n, err := from.Read(buf[wire.HeaderSize:])
		if n > 0 {
			s.send(wire.Seal(out.kind, buf[:wire.HeaderSize+n]))
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			from = rest(out.file)
		} else if err != nil {
			return
		}
	}
}

// rest reads only what is waiting now. Another exec may have been passed the other end, and never close it.
func rest(file *os.File) io.Reader {
	var content []byte
	_ = control(file, func(fd int) error {
		waiting, err := unix.IoctlGetInt(fd, unix.TIOCINQ)
		if waiting > 0 {
			content = make([]byte, waiting)
			waiting, err = unix.Read(fd, content)
			content = content[:max(waiting, 0)]
		}
		return err
	})
	return bytes.NewReader(content)
}

func (s *streams) send(record []byte) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_, _ = s.channel.Write(record) // If the channel has closed, the guest is being killed.
}

func (s *streams) complain(message string) { s.send(wire.Append(nil, wire.KindStderr, message)) }

// drain sends the output that is left once the guest has gone.
func (s *streams) drain() {
	for _, out := range s.outputs {
		_ = out.file.SetReadDeadline(time.Unix(1, 0))
	}
	s.pumps.Wait()
}

func (s *streams) closeGuestEnds() {
	for _, fd := range s.guest {
		closeAll(int(fd))
	}
	s.guest = nil
}

func (s *streams) close() {
	s.closeGuestEnds()
	_ = s.stdin.Close() // A nil file is only an error.
	for _, out := range s.outputs {
		_ = out.file.Close()
	}
}
