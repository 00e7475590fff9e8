package native

import "github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"

// sink gathers output of unknown size in the engine's memory, where it counts against the guest as it grows.
type sink struct {
	vm      *engine.VM
	buffers []engine.Value
	pieces  [][]byte // The filled part of each buffer.
	size    int
}

func (h *Host) newSink() *sink { return &sink{vm: h.vm} }

// room returns space to fill, and then to report to grow.
func (s *sink) room() []byte {
	s.vm.Poll()
	if n := len(s.pieces); n == 0 || len(s.pieces[n-1]) == cap(s.pieces[n-1]) {
		buffer, piece := s.vm.NewBuffer(min(max(s.size, 16<<10), 8<<20))
		s.buffers, s.pieces = append(s.buffers, buffer), append(s.pieces, piece[:0])
	}
	last := s.pieces[len(s.pieces)-1]
	return last[len(last):cap(last)]
}

func (s *sink) grow(n int) {
	last := &s.pieces[len(s.pieces)-1]
	*last, s.size = (*last)[:len(*last)+n], s.size+n
}

func (s *sink) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := copy(s.room(), rest)
		s.grow(n)
		rest = rest[n:]
	}
	return len(data), nil
}

// take returns all that was written as one ArrayBuffer, and empties the sink.
func (s *sink) take() engine.Value {
	whole, content := s.vm.NewBuffer(s.size)
	for i, piece := range s.pieces {
		content = content[copy(content, piece):]
		s.vm.Free(s.buffers[i])
	}
	*s = sink{vm: s.vm}
	return whole
}
