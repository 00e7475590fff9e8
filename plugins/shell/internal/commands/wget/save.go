package wget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
	"github.com/bulkhead-run/bulkhead/sdk/contentcoding"
)

// target is where a body goes.
type target struct {
	name string
	file io.WriteCloser
	// size is how much of the body is there already, and since the time of the copy that -N would keep.
	size  int64
	since time.Time
}

// nameOf returns the name of the file for a URL, which has no slash.
func nameOf(u *url.URL) string {
	_, name := path.Split(u.EscapedPath())
	name = cmp.Or(name, "index.html")
	if u.RawQuery != "" {
		name += "?" + u.RawQuery
	}
	if plain, err := url.PathUnescape(name); err == nil && plain != "." && plain != ".." {
		name = plain
	}
	var safe strings.Builder
	for _, c := range []byte(name[:min(len(name), 236)]) {
		if c == '/' || c < ' ' || c == 0x7f {
			fmt.Fprintf(&safe, "%%%02X", c)
		} else {
			safe.WriteByte(c)
		}
	}
	return safe.String()
}

// aim chooses the file, and reports whether it is to be fetched.
func (r *retrieval) aim(name string) bool {
	if r.document != nil {
		r.target = target{name: r.documentName, file: r.document, size: r.documentSize}
		r.documentSize = 0
		return true
	}
	r.target = target{name: path.Join(r.prefix, name)}
	if r.name == "-" {
		r.name = "./-"
	}
	switch info, err := r.call.Files().Stat(r.name); {
	case err != nil || r.spider:
	case r.noClobber:
		r.say(verbose, "File ‘%s’ already there; not retrieving.\n\n", r.name)
		return false
	case r.resume:
		r.size = info.Size()
	case r.onlyNewer:
		r.since = info.ModTime()
	}
	return true
}

// rename aims at the name that the server gives, if that is wanted. If part of that file is there, it is passed over
// in the response, which has already begun.
func (r *retrieval) rename(response *http.Response) (wanted bool) {
	name := nameOf(r.first)
	if r.finalName || r.suggestedName {
		name = strings.TrimLeft(nameOf(r.url), ".")
	}
	if r.suggestedName {
		name = cmp.Or(web.SuggestedName(response), name)
	}
	if r.file != nil || name == nameOf(r.first) || response.StatusCode == http.StatusPartialContent {
		return true
	}
	return r.aim(name)
}

func (r *retrieval) open() (err error) {
	if r.prefix != "" {
		if err := r.call.Files().MkdirAll(r.prefix, fs.ModePerm&^r.call.Umask()); err != nil {
			return err
		}
	}
	flag := os.O_EXCL
	if r.resume {
		flag = os.O_APPEND
	} else if r.onlyNewer {
		flag = os.O_TRUNC
	}
	stem := r.name
	r.file, err = web.Create(r.call, r.name, flag)
	for n := 1; errors.Is(err, fs.ErrExist); n++ {
		r.name = stem + "." + strconv.Itoa(n)
		r.file, err = web.Create(r.call, r.name, flag)
	}
	r.since = time.Time{}
	return err
}

func (r *retrieval) closeTarget() int {
	if r.file == nil || r.document != nil {
		return 0
	}
	return r.fileStatus(r.file.Close())
}

// watched is a body that holds off the watchdog for as long as it keeps coming.
type watched struct {
	*retrieval
	source io.Reader
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(w.patience())
	defer w.watchdog.Stop() // A slow reader of the output is not the server's silence.
	return w.source.Read(p)
}

// content returns the part of the body that the file lacks.
func (r *retrieval) content(response *http.Response) (content io.Reader, err error) {
	content = watched{r, response.Body}
	if r.compressed {
		if content, err = contentcoding.Decode(content, response.Header.Values("Content-Encoding")); err != nil {
			return nil, err
		}
	}
	switch {
	case r.size == 0 || web.ResumesAt(response, r.size):
	case response.StatusCode == http.StatusPartialContent:
		return nil, errors.New("the server sent another part than was asked for")
	default:
		if _, err := io.CopyN(io.Discard, content, r.size); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return content, nil
}

func (r *retrieval) save(ctx context.Context, response *http.Response) outcome {
	if !r.rename(response) {
		return outcome{}
	}
	r.sayLength(response)
	if r.file == nil {
		if err := r.open(); err != nil {
			return outcome{status: r.fileStatus(err)}
		}
	}
	shown := r.name
	if shown == "-" {
		shown = "STDOUT"
	}
	r.say(verbose, "Saving to: ‘%s’\n\n", shown)
	var copied int64
	var writeErr error
	if r.saveHeaders && r.size == 0 {
		_, writeErr = io.WriteString(r.file, strings.Join(web.Head(response), "\r\n")+"\r\n\r\n")
	}
	began := time.Now()
	content, readErr := r.content(response)
	if readErr == nil && writeErr == nil {
		copied, readErr, writeErr = web.Copy(r.file, content)
	}
	r.size += copied
	if writeErr != nil {
		return outcome{status: r.fileStatus(writeErr)}
	} else if readErr != nil {
		cause := cmp.Or(context.Cause(ctx), readErr)
		r.say(brief, "%s Read error at byte %d (%v).\n", now(), r.size, cause)
		return outcome{statusNetwork, errors.Is(cause, errSilence) || errors.Is(cause, io.ErrUnexpectedEOF)}
	}
	if _, regular := web.RegularSize(r.call, r.name); regular && r.keepTime {
		web.KeepTime(r.call, r.name, response)
	}
	r.saySaved(response, float64(copied)/max(time.Since(began).Seconds(), 1e-6))
	return outcome{}
}

func (r *retrieval) sayLength(response *http.Response) {
	length := "unspecified"
	if n := response.ContentLength; n >= 0 && web.ResumesAt(response, r.size) {
		length = fmt.Sprintf("%s, %s remaining", amount(r.size+n), amount(n))
	} else if n >= 0 {
		length = amount(n)
	}
	if kind, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";"); kind != "" {
		length += " [" + kind + "]"
	}
	r.say(verbose, "Length: %s\n", length)
}

// amount gives a number of bytes, and a large one also in short.
func amount(n int64) string {
	if n < 1024 {
		return strconv.FormatInt(n, 10)
	}
	figures, prefix := size.Nearest(float64(n), 1024)
	return fmt.Sprintf("%d (%s%s)", n, figures, prefix)
}

func (r *retrieval) saySaved(response *http.Response, speed float64) {
	count := strconv.FormatInt(r.size, 10)
	if response.ContentLength >= 0 {
		count += "/" + count
	}
	switch {
	case r.verbosity == brief:
		r.say(brief, "%s URL:%s [%s] -> \"%s\" [%d]\n", now(), web.Anonymous(r.url), count, r.name, r.try)
	case r.name == "-":
		r.say(verbose, "%s (%.2f MB/s) - written to stdout [%s]\n\n", now(), speed/(1<<20), count)
	default:
		r.say(verbose, "%s (%.2f MB/s) - ‘%s’ saved [%s]\n\n", now(), speed/(1<<20), r.name, count)
	}
}
