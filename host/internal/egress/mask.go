package egress

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// ShortestSecret is the least that can be masked without spoiling every reply.
const ShortestSecret = 4

// mask overwrites secrets with as many stars, so that lengths stay true.
type mask struct {
	forms   [][]byte
	longest int
	// Wherever a form stands in a text, one of its first stride runs of four bytes starts at a multiple of stride. So a
	// search looks at just those places, for all forms at once. maybe passes over most of them quicker than runs could.
	stride int
	runs   map[uint32][]run
	maybe  [1 << 16]bool
}

// run is where in a form four bytes stand.
type run struct {
	form   []byte
	offset int
}

func slot(four uint32) uint16 { return uint16(four * 2654435761 >> 16) }

func newMask(headers []Header) *mask {
	var forms []string
	for _, h := range headers {
		for _, secret := range h.secretParts() {
			if len(secret) >= ShortestSecret {
				forms = append(forms, spellings(secret)...)
			}
		}
	}
	slices.Sort(forms)
	m := &mask{stride: bufferSize, runs: map[uint32][]run{}}
	for _, form := range slices.Compact(forms) {
		m.forms, m.longest = append(m.forms, []byte(form)), max(m.longest, len(form))
		m.stride = min(m.stride, len(form)-ShortestSecret+1)
	}
	for _, form := range m.forms {
		for offset := range m.stride {
			four := binary.LittleEndian.Uint32(form[offset:])
			m.runs[four], m.maybe[slot(four)] = append(m.runs[four], run{form, offset}), true
		}
	}
	return m
}

// secretParts returns the credentials after any scheme such as Bearer, and what a server may find inside them.
func (h Header) secretParts() []string {
	credentials := h.Value[strings.LastIndexByte(h.Value, ' ')+1:]
	parts := append([]string{h.Value, credentials}, h.Secrets...)
	if user, password, ok := (&http.Request{Header: http.Header{"Authorization": {h.Value}}}).BasicAuth(); ok {
		// A user's name is all over a reply, unless it is really the key.
		const tokenLength = 20
		if parts = []string{credentials, user + ":" + password, password}; password == "" || len(user) >= tokenLength {
			parts = append(parts, user)
		}
	}
	return parts
}

// spellings returns a secret as it stands in plain text, JSON, a URL and base64.
func spellings(secret string) []string {
	encoded, _ := json.Marshal(secret)
	inJSON := string(encoded[1 : len(encoded)-1])
	forms := []string{secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), url.QueryEscape(secret), url.PathEscape(secret)}
	// What comes before the secret shifts it in its groups of three bytes, and only the whole groups are its own.
	for shift := range 3 {
		const leastGroups = 3
		if groups := (len(secret) - shift) / 3; groups >= leastGroups {
			whole := []byte(secret[shift : shift+3*groups])
			forms = append(forms, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
		}
	}
	return forms
}

// find returns the places of the secrets in data, which may overlap.
func (m *mask) find(data []byte) (places [][2]int) {
	for at := 0; at+ShortestSecret <= len(data); at += m.stride {
		four := binary.LittleEndian.Uint32(data[at:])
		if !m.maybe[slot(four)] {
			continue
		}
		for _, r := range m.runs[four] {
			if start := at - r.offset; start >= 0 && bytes.HasPrefix(data[start:], r.form) {
				places = append(places, [2]int{start, start + len(r.form)})
			}
		}
	}
	return places
}

func cover(data []byte, places [][2]int) {
	for _, place := range places {
		for i := place[0]; i < min(place[1], len(data)); i++ {
			data[i] = '*'
		}
	}
}

func (m *mask) text(text string) string {
	data := []byte(text)
	cover(data, m.find(data))
	return string(data)
}

func (m *mask) header(header http.Header) {
	for name, values := range header {
		for i, value := range values {
			values[i] = m.text(value)
		}
		// A name has lost its case by now.
		lower := bytes.ToLower([]byte(name))
		if slices.ContainsFunc(m.forms, func(form []byte) bool { return bytes.Contains(lower, bytes.ToLower(form)) }) {
			delete(header, name)
		}
	}
}

// maskedReader masks a stream, wherever its reads happen to end.
type maskedReader struct {
	source io.Reader
	mask   *mask
	// held is the end of the last read, which could be the start of a secret. It is kept unmasked, and covered says how
	// much of it belongs to a secret that began earlier.
	held    []byte
	covered int
	ready   []byte
	buffer  []byte
	err     error
}

func (r *maskedReader) Read(p []byte) (int, error) {
	for len(r.ready) == 0 && r.err == nil {
		r.fill()
	}
	if len(r.ready) == 0 {
		return 0, r.err
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

func (r *maskedReader) fill() {
	if r.buffer == nil {
		r.buffer = make([]byte, bufferSize/2+r.mask.longest)
	}
	start := copy(r.buffer, r.held)
	n, err := r.source.Read(r.buffer[start:])
	data := r.buffer[:start+n]
	places := append(r.mask.find(data), [2]int{0, r.covered})

	// No secret spans a line's end, so an event stream is not held up. How much is held never depends on what the
	// secret is, or a guest could guess it byte by byte.
	keep := len(data)
	if r.err = err; err != io.EOF {
		keep = max(len(data)-r.mask.longest+1, 0)
		keep += bytes.LastIndexByte(data[keep:], '\n') + 1
	}
	r.held, r.covered = append(r.held[:0], data[keep:]...), 0
	for _, place := range places {
		if place[0] <= keep {
			r.covered = max(r.covered, place[1]-keep)
		}
	}
	r.ready = data[:keep]
	cover(r.ready, places)
}
