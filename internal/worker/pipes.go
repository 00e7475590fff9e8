package worker

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
)

// longestLogLine is the most that go-plugin parses as one entry.
const longestLogLine = 64 << 10

// lineReader hands go-plugin what a plugin prints, a line at a time, after a repair. A long line comes in pieces.
type lineReader struct {
	io.Closer
	lines  *bufio.Reader
	repair func(line []byte) []byte
	unread []byte
}

func (r *lineReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		line, err := r.lines.ReadSlice('\n')
		if len(line) == 0 {
			return 0, err
		}
		r.unread = r.repair(line)
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// handshakeOnly keeps the five fields of the first line. go-plugin panics on a certificate in a sixth. It discards later
// lines too, but stops reading at a long one, which would leave the plugin blocked on a full pipe.
func handshakeOnly(stdout io.ReadCloser) io.ReadCloser {
	shaken := false
	return &lineReader{Closer: stdout, lines: bufio.NewReader(stdout), repair: func(line []byte) []byte {
		if shaken {
			return nil
		}
		shaken = true
		fields := bytes.Split(bytes.TrimSpace(line), []byte("|"))
		return append(bytes.Join(fields[:min(len(fields), 5)], []byte("|")), '\n')
	}}
}

// safeToParse marks a line as plain text if it is JSON with anything but a string for one of hclog's own keys, on
// which go-plugin panics.
func safeToParse(stderr io.ReadCloser) io.ReadCloser {
	return &lineReader{Closer: stderr, lines: bufio.NewReaderSize(stderr, longestLogLine), repair: func(line []byte) []byte {
		var entry map[string]json.RawMessage
		_ = json.Unmarshal(line, &entry) // Any other line has no keys.
		for _, key := range []string{"@message", "@level", "@timestamp"} {
			if value, ok := entry[key]; ok && !bytes.HasPrefix(value, []byte(`"`)) {
				return slices.Concat([]byte("entry: "), line)
			}
		}
		return line
	}}
}
