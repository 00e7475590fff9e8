package testweb

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Pages returns pages whose answers never vary, having no Date. Each takes further response headers from its query,
// as in ?h=Name:value, and anything may follow a page's path.
//
//	/echo/         the request line, headers but Host, and body, with "BOUNDARY" for that of a form
//	/digest/       the length and SHA-256 of the request's body
//	/text/         ?body= with ?status=, encoded by ?coding= as [Encode] does
//	/redirect/     to ?to= with ?status=, or else to itself
//	/file/         ?size= bytes, or 26, of the alphabet over and over, with ranges and a time of last change
//	/stall/        ?body= if there is one, and then nothing until the client leaves
//	/cut/          less than its Content-Length promises
//	/flaky/        503 for the first ?failures= requests of every round, and then 200
//	/private/      200 for the user "me" with the password "pw", and a challenge for anyone else
func Pages() http.Handler {
	mux := http.NewServeMux()
	for path, page := range map[string]http.HandlerFunc{
		"echo": echo, "digest": digest, "text": text, "redirect": redirect, "file": file, "stall": stall, "cut": cut,
		"flaky": flaky(), "private": private,
	} {
		mux.Handle("/"+path, page)
		mux.Handle("/"+path+"/", page)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Date"] = nil
		for _, header := range r.URL.Query()["h"] {
			name, value, _ := strings.Cut(header, ":")
			w.Header().Add(name, value)
		}
		if w.Header().Get("Content-Type") == "" {
			w.Header().Set("Content-Type", "text/plain")
		}
		mux.ServeHTTP(w, r)
	})
}

func number(r *http.Request, name string, otherwise int) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return cmp.Or(n, otherwise)
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if len(r.TransferEncoding) > 0 {
		r.Header["Transfer-Encoding"] = r.TransferEncoding
	}
	_, boundary, isForm := strings.Cut(r.Header.Get("Content-Type"), "boundary=")
	shown := r.Method + " " + r.RequestURI + "\n"
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if name != "Connection" && name != "Expect" && (!isForm || name != "Content-Length") {
			shown += name + ": " + strings.Join(r.Header[name], " | ") + "\n"
		}
	}
	if shown += string(body); isForm {
		shown = strings.ReplaceAll(shown, boundary, "BOUNDARY")
	}
	_, _ = io.WriteString(w, shown)
}

func digest(w http.ResponseWriter, r *http.Request) {
	hash := sha256.New()
	n, _ := io.Copy(hash, r.Body)
	fmt.Fprintf(w, "%d %x\n", n, hash.Sum(nil))
}

func text(w http.ResponseWriter, r *http.Request) {
	body := []byte(r.URL.Query().Get("body"))
	if coding := r.URL.Query().Get("coding"); coding != "" {
		body = Encode(coding, body)
		w.Header().Set("Content-Encoding", strings.Replace(coding, "raw", "deflate", 1))
	}
	w.WriteHeader(number(r, "status", http.StatusOK))
	_, _ = w.Write(body)
}

func redirect(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Location", cmp.Or(r.URL.Query().Get("to"), r.RequestURI))
	w.WriteHeader(number(r, "status", http.StatusFound))
	_, _ = io.WriteString(w, "moved\n")
}

func file(w http.ResponseWriter, r *http.Request) {
	changed := time.Date(2020, time.February, 3, 4, 5, 6, 0, time.UTC)
	http.ServeContent(w, r, "", changed, io.NewSectionReader(alphabet{}, 0, int64(number(r, "size", 26))))
}

type alphabet struct{}

func (alphabet) ReadAt(p []byte, offset int64) (int, error) {
	for i := range min(len(p), 26) {
		p[i] = 'a' + byte((offset+int64(i))%26)
	}
	for filled := 26; filled < len(p); filled *= 2 {
		copy(p[filled:], p[:filled])
	}
	return len(p), nil
}

func stall(w http.ResponseWriter, r *http.Request) {
	if body := r.URL.Query().Get("body"); body != "" {
		_, _ = io.WriteString(w, body)
		_ = http.NewResponseController(w).Flush()
	}
	<-r.Context().Done()
}

func cut(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "10")
	_, _ = io.WriteString(w, "half")
}

func flaky() http.HandlerFunc {
	var mu sync.Mutex
	failed := map[string]int{}
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if failed[r.RequestURI]++; failed[r.RequestURI] <= number(r, "failures", 1) {
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, "not yet\n")
			return
		}
		delete(failed, r.RequestURI)
		_, _ = io.WriteString(w, "at last\n")
	}
}

func private(w http.ResponseWriter, r *http.Request) {
	if admitted(w, r) {
		_, _ = io.WriteString(w, "welcome\n")
	}
}

func admitted(w http.ResponseWriter, r *http.Request) bool {
	if user, password, _ := r.BasicAuth(); user == "me" && password == "pw" {
		return true
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
	w.WriteHeader(http.StatusUnauthorized)
	return false
}

// Encode applies gzip, deflate, br, zstd, or raw, which is deflate without its wrapper.
func Encode(coding string, content []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	default:
		w, _ = flate.NewWriter(&out, flate.DefaultCompression)
	}
	_, _ = w.Write(content) // A buffer takes all that it is given.
	_ = w.Close()
	return out.Bytes()
}
