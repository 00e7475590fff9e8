package contentcoding_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testweb"
	"github.com/bulkhead-run/bulkhead/sdk/contentcoding"
)

func decode(body []byte, encodings ...string) (string, error) {
	decoder, err := contentcoding.Decode(bytes.NewReader(body), encodings)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(decoder)
	return string(content), err
}

func TestDecode(t *testing.T) {
	text := strings.Repeat("some text ", 1000)
	for coding, header := range map[string]string{"gzip": "X-Gzip", "deflate": "deflate", "raw": "deflate", "br": "br", "zstd": "zstd"} {
		body := testweb.Encode(coding, []byte(text))
		if got, err := decode(body, header); got != text || err != nil {
			t.Errorf("%s gave %d bytes and %v", coding, len(got), err)
		}
		if got, err := decode(testweb.Encode("br", body), header+", identity", "br"); got != text || err != nil {
			t.Errorf("%s within br gave %d bytes and %v", coding, len(got), err)
		}
		if _, err := decode(body[:len(body)/2], header); err == nil {
			t.Errorf("half a body of %s gave no error", coding)
		}
		if got, err := decode(nil, header); got != "" || err != nil {
			t.Errorf("an empty body of %s gave %q and %v", coding, got, err)
		}
	}
	if _, err := decode(nil, "compress"); !errors.Is(err, contentcoding.ErrUnknown) {
		t.Errorf("an unknown coding gave %v", err)
	}
	if _, err := decode(nil, strings.Repeat("gzip,", 6)); err == nil {
		t.Error("six codings gave no error")
	}
}
