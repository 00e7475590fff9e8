// Package contentcoding undoes the Content-Encoding of an HTTP body, for guests' clients and for the gateway's mask.
package contentcoding

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	// maxLayers bounds how many codings one body may have, since each takes memory and multiplies its size.
	maxLayers = 5
	// maxZstdWindow is what RFC 9659 allows in HTTP.
	maxZstdWindow = 8 << 20
)

// ErrUnknown is the error for a coding that this package lacks.
var ErrUnknown = errors.New("unrecognized content encoding")

// Decode returns the content of a body, given the values of its Content-Encoding headers. It reads nothing until its
// result is read. An empty body has empty content, whatever the headers say.
func Decode(body io.Reader, encodings []string) (io.Reader, error) {
	names := strings.FieldsFunc(strings.ToLower(strings.Join(encodings, ",")),
		func(r rune) bool { return r <= ' ' || r == ',' })
	if len(names) > maxLayers {
		return nil, fmt.Errorf("the response has more than %d content encodings", maxLayers)
	}
	for _, name := range slices.Backward(names) {
		switch name {
		case "identity", "none":
		case "gzip", "x-gzip", "deflate", "br", "zstd":
			body = &layer{name: name, source: body}
		default:
			return nil, fmt.Errorf("%w %q", ErrUnknown, name)
		}
	}
	return body, nil
}

// layer undoes one coding.
type layer struct {
	name    string
	source  io.Reader
	decoder io.Reader
}

func (l *layer) Read(p []byte) (int, error) {
	if l.decoder == nil {
		decoder, err := open(l.name, bufio.NewReaderSize(l.source, 32<<10))
		if err != nil {
			return 0, err
		}
		l.decoder = decoder
	}
	return l.decoder.Read(p)
}

func open(name string, source *bufio.Reader) (io.Reader, error) {
	start, err := source.Peek(1)
	switch {
	case err != nil:
		return nil, err
	case name == "br":
		return brotli.NewReader(source), nil
	case name == "zstd": // With one decoder it starts no goroutine, so it need not be closed.
		return zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	case name != "deflate":
		return gzip.NewReader(source)
	case start[0]&0x0f == 8:
		return zlib.NewReader(source)
	default: // Many servers leave out zlib's wrapper, and every client allows it.
		return flate.NewReader(source), nil
	}
}
