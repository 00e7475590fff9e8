package curl

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
	"github.com/bulkhead-run/bulkhead/sdk/contentcoding"
)

// sink is where a body goes. Its file is made only when there is something to write, or all has gone well.
type sink struct {
	*transfer
	name string
	flag int
	file io.WriteCloser
	// untouched says that the server had nothing new, so no file is to be made or emptied.
	untouched bool
	// settled says that an earlier try chose the name.
	settled bool
}

// newSink takes the try before this one, if there was one, so as to keep none of its mistakes.
func (t *transfer) newSink(earlier progress) (*sink, *failure) {
	retried := earlier.sink != nil && earlier.sink.file != nil && t.output != "-"
	s := &sink{transfer: t, name: t.output, flag: os.O_TRUNC}
	if s.name == "" {
		_, s.name = path.Split(t.url.EscapedPath())
		if s.name == "" && !t.suggestedName {
			return nil, failf(statusWrite, "Remote file name has no length")
		}
	}
	if t.output != "-" && s.name != "" {
		s.name = t.inOutputDir(s.name)
	}
	if retried {
		s.name, s.settled = earlier.sink.name, true
	}
	holdsError := retried && earlier.response.StatusCode >= http.StatusBadRequest && earlier.offset == 0
	if t.offset, _ = strconv.ParseInt(t.resume, 10, 64); t.resume == "-" && !holdsError || retried && t.offset > 0 {
		t.offset, _ = web.RegularSize(t.call, s.name)
	}
	if t.offset > 0 {
		s.flag = os.O_APPEND
	} else if t.noClobber && !retried {
		s.flag = os.O_EXCL
	}
	return s, nil
}

// inOutputDir never returns "-", which in a URL is just a name.
func (t *transfer) inOutputDir(name string) string {
	if t.outputDir == "" && name != "-" {
		return name
	}
	return cmp.Or(t.outputDir, ".") + "/" + name
}

func (s *sink) open() (err error) {
	if s.createDirs {
		if err := s.call.Files().MkdirAll(path.Dir(s.name), 0o750&^s.call.Umask()); err != nil {
			return err
		}
	}
	stem := s.name
	s.file, err = web.Create(s.call, s.name, s.flag)
	for n := 1; s.noClobber && errors.Is(err, fs.ErrExist) && n < 100; n++ {
		s.name = fmt.Sprintf("%s.%d", stem, n)
		s.file, err = web.Create(s.call, s.name, s.flag)
	}
	return err
}

func (s *sink) Write(p []byte) (int, error) {
	if s.file == nil {
		if err := s.open(); err != nil {
			return 0, err
		}
	}
	return s.file.Write(p)
}

func (s *sink) failure(err error) *failure {
	if err == nil {
		return nil
	} else if s.file == nil {
		s.warn("Failed to open the file %s: %s", s.name, command.Reason(err))
	}
	return failf(statusWrite, "Failure writing output to destination")
}

// finish closes the file, and returns the failure that it was given or one of its own.
func (s *sink) finish(f *failure, response *http.Response) *failure {
	if f == nil && s.file == nil && !s.untouched {
		f = s.failure(s.open())
	}
	if s.file == nil {
		return f
	}
	f = cmp.Or(f, s.failure(s.file.Close()))
	if _, regular := web.RegularSize(s.call, s.name); !regular {
		return f
	}
	if f != nil && s.removeOnError {
		_ = s.call.Files().Unlink(s.name) // The failure that matters is the first.
	}
	if f == nil && s.remoteTime {
		web.KeepTime(s.call, s.name, response)
	}
	return f
}

// showHead passes on a response's headers. Only those of the last response may name the file.
func (t *transfer) showHead(last bool) *failure {
	lines := append(web.Head(t.response), "")
	text := strings.Join(lines, "\r\n") + "\r\n"
	t.headSize += int64(len(text))
	t.trace("< ", "\r\n", lines)
	if name := web.SuggestedName(t.response); last && t.suggestedName && t.output == "" && name != "" && !t.sink.settled {
		t.sink.name, t.sink.flag = t.inOutputDir(name), os.O_EXCL // The user did not ask to lose a file of that name.
	}
	if t.dump != nil {
		if _, err := io.WriteString(t.dump, text); err != nil {
			return failf(statusWrite, "Failed writing header")
		}
	}
	if t.include {
		_, err := io.WriteString(t.sink, text)
		return t.sink.failure(err)
	}
	return nil
}

func (t *transfer) receive() *failure {
	code := t.response.StatusCode
	var rejected *failure
	if code >= http.StatusBadRequest && (t.failSilently || t.failWithBody) {
		rejected = failf(statusHTTP, "The requested URL returned error: %d", code)
	}
	switch {
	case code == http.StatusNotModified, t.offset > 0 && code == http.StatusRequestedRangeNotSatisfiable:
		t.sink.untouched = true
		return nil
	case rejected != nil && t.failSilently:
		return rejected
	case t.offset > 0 && !t.head && !web.ResumesAt(t.response, t.offset):
		return cmp.Or(rejected, failf(statusRange, "HTTP server doesn't seem to support byte ranges. Cannot resume."))
	case t.maxSize > 0 && t.response.ContentLength > t.maxSize:
		return failf(statusTooLarge, "%v", errTooLarge)
	}
	return cmp.Or(t.copyBody(), rejected)
}

var errTooLarge = errors.New("Maximum file size exceeded") //nolint:staticcheck // curl's wording.

// meter counts a body as it comes, and remembers whether it was the network that failed.
type meter struct {
	*transfer
	err error
}

func (m *meter) Read(p []byte) (n int, err error) {
	n, m.err = m.response.Body.Read(p)
	if m.received += int64(n); m.maxSize > 0 && m.received > m.maxSize {
		n, m.err = 0, errTooLarge
	}
	return n, m.err
}

func (t *transfer) copyBody() *failure {
	raw := &meter{transfer: t}
	var content io.Reader = raw
	if t.compressed {
		var err error
		if content, err = contentcoding.Decode(raw, t.response.Header.Values("Content-Encoding")); err != nil {
			return failf(statusEncoding, "%v", err)
		}
	}
	switch _, readErr, writeErr := web.Copy(t.sink, content); {
	case readErr == nil:
		return t.sink.failure(writeErr)
	case errors.Is(raw.err, errTooLarge):
		return failf(statusTooLarge, "%v", errTooLarge)
	case errors.Is(raw.err, io.ErrUnexpectedEOF) && t.response.ContentLength > 0:
		return failf(statusPartial, "transfer closed with %d bytes remaining to read",
			t.response.ContentLength-t.received)
	case errors.Is(raw.err, io.ErrUnexpectedEOF):
		return failf(statusPartial, "transfer closed with outstanding read data remaining")
	case raw.err == nil, errors.Is(raw.err, io.EOF):
		return failf(statusEncoding, "Error while processing content unencoding: %v", readErr)
	default:
		return networkFailure(readErr)
	}
}

// sinceTime returns the time that -z gave, as a file or as a date. A file that is not yet there gives none.
func (t *transfer) sinceTime() (since time.Time, known bool) {
	if t.since == "" {
		return since, false
	} else if info, err := t.call.Files().Stat(t.since); err == nil {
		return info.ModTime(), true
	}
	if since, known = timefmt.Parse(t.since, time.Now().UTC()); !known {
		t.warn("-z names neither a date nor a file, and is ignored.")
	}
	return since, known
}
