package curl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
)

// transfer is the fetching of one URL.
type transfer struct {
	*curl
	*options
	dump    io.Writer
	address string
	number  int
	// output is the file to write to, "-" for standard output, or "" for one that is named as in the URL.
	output, upload string
	progress
}

// progress is how far one try has come.
type progress struct {
	began      time.Time
	first, url *url.URL
	verb, from string
	body       *web.Body
	offset     int64
	sink       *sink
	// response is the last that came, or an empty one.
	response                        *http.Response
	redirects                       int
	headSize, received              int64
	redirectTime, answerTime, total time.Duration
}

// pairWith takes the output and the upload that belong to the URL at an index.
func (t *transfer) pairWith(index int, chosen []string) {
	if index < len(t.outputs) {
		t.output = fillIn(t.outputs[index], chosen)
	} else if !t.allRemote {
		t.output = "-"
	}
	if index < len(t.uploads) {
		t.upload = t.uploads[index]
	}
}

func (t *transfer) attempt(ctx context.Context) *failure {
	if t.maxTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.maxTime)
		defer cancel()
	}
	earlier := t.progress
	t.progress = progress{began: time.Now(), response: &http.Response{}, from: t.referer, body: t.data}
	if earlier.sink != nil && t.upload != "" {
		if _, regular := web.RegularSize(t.call, t.upload); !regular {
			return networkFailure(web.ErrSentAlready)
		}
	}
	f := t.prepare(earlier)
	if f == nil {
		f = t.sink.finish(t.uploadAndFetch(ctx), t.response)
	}
	t.total = time.Since(t.began)
	if f != nil && ctx.Err() != nil {
		return failf(statusTimeout, "Operation timed out after %d milliseconds with %d bytes received",
			t.total.Milliseconds(), t.received)
	}
	return f
}

func urlFailure(err error) *failure {
	if _, ok := errors.AsType[web.SchemeError](err); ok {
		return &failure{status: statusProtocol, message: err.Error(), refused: true}
	}
	return failf(statusURL, "URL using bad/illegal format or missing URL")
}

// prepare settles the URL, the method and the output.
func (t *transfer) prepare(earlier progress) (f *failure) {
	u, err := web.ParseURL(t.address)
	if err != nil || strings.Contains(t.address, " ") {
		return urlFailure(err)
	}
	if _, regular := web.RegularSize(t.call, t.upload); regular && strings.HasSuffix(u.Path, "/") {
		u = u.JoinPath(url.PathEscape(path.Base(t.upload)))
	}
	if len(t.query) > 0 {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+strings.Join(t.query, "&"), "&")
	}
	t.first, t.url, t.verb = u, u, http.MethodGet
	switch {
	case t.head:
		t.verb = http.MethodHead
	case t.upload != "":
		t.verb = http.MethodPut
	case t.data != nil:
		t.verb = http.MethodPost
	}
	t.sink, f = t.newSink(earlier)
	return f
}

func (t *transfer) uploadAndFetch(ctx context.Context) *failure {
	var err error
	switch _, regular := web.RegularSize(t.call, t.upload); {
	case t.upload == "":
	case t.resume != "":
		return failf(statusUsage, "an upload can't be resumed")
	case t.upload == "-" || t.upload == ".":
		t.body = web.Stream(t.call.Stdin)
	case regular:
		t.body = &web.Body{}
		err = t.body.AddFile(ctx, t.call, t.upload)
	default:
		var file io.ReadCloser
		if file, err = t.call.OpenFile(t.upload, os.O_RDONLY, 0); err == nil {
			defer file.Close()
			t.body = web.Stream(file)
		}
	}
	if err != nil {
		return failf(statusRead, "%v", unreadable(err))
	}
	return t.fetch(ctx)
}

// fetch follows redirects, and receives what they lead to.
func (t *transfer) fetch(ctx context.Context) *failure {
	for {
		if f := t.send(ctx); f != nil {
			return f
		}
		next, err := web.Redirection(t.url, t.response)
		last := !t.follow || next == nil && err == nil
		f := t.showHead(last)
		if last && f == nil {
			defer t.response.Body.Close()
			return t.receive()
		}
		web.Discard(t.response)
		switch {
		case f != nil:
			return f
		case t.redirects == t.maxRedirects:
			return failf(statusRedirects, "Maximum (%d) redirects followed", t.maxRedirects)
		case err != nil:
			return urlFailure(err)
		}
		t.redirect(next)
	}
}

func (t *transfer) redirect(to *url.URL) {
	code := t.response.StatusCode
	posting := t.verb == http.MethodPost
	if code >= 301 && code <= 303 && (posting && !t.keepPost[code-301] || code == 303 && t.verb == http.MethodPut) {
		t.verb, t.body = http.MethodGet, nil
	}
	if t.autoReferer {
		t.from = web.Anonymous(t.url).String()
	}
	t.url, t.redirectTime = to, time.Since(t.began)
	t.redirects++
	t.trace("* ", "\n", []string{fmt.Sprintf("Issue another request to this URL: '%s'", web.Anonymous(to))})
}

func (t *transfer) send(ctx context.Context) *failure {
	if !allows(t.protocols, t.url.Scheme) || t.redirects > 0 && !allows(t.redirectProtocols, t.url.Scheme) {
		return failf(statusProtocol, "Protocol %q not supported or disabled in libcurl", t.url.Scheme)
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(t.method, t.verb), web.Anonymous(t.url).String(), nil)
	if err != nil {
		return failf(statusArgument, "%v", err)
	}
	t.addUsualHeaders(req)
	if f := t.addGivenHeaders(req); f != nil {
		return f
	}
	if t.verbose {
		lines := append([]string{req.Method + " " + req.URL.RequestURI() + " HTTP/1.1", "Host: " + req.Host},
			web.HeaderLines(req.Header)...)
		if t.body != nil && t.body.Size >= 0 {
			lines = append(lines, fmt.Sprint("Content-Length: ", t.body.Size))
		}
		t.trace("> ", "\r\n", append(lines, ""))
	}
	response, err := web.Send(t.call, req, t.body)
	if err != nil {
		return networkFailure(err)
	}
	t.response, t.answerTime = response, time.Since(t.began)
	t.jar.Take(t.url, response)
	return nil
}

// mayAuthenticate reports whether the credentials on the command line are meant for the present URL.
func (t *transfer) mayAuthenticate() bool { return t.trusted || web.SameOrigin(t.first, t.url) }

func (t *transfer) addUsualHeaders(req *http.Request) {
	set := func(name, value string, wanted bool) {
		if wanted {
			req.Header.Set(name, value)
		}
	}
	set("User-Agent", t.agent, true)
	set("Accept", "*/*", true)
	set("Accept-Encoding", "deflate, gzip, br, zstd", t.compressed)
	set("Referer", t.from, t.from != "")
	set("Range", "bytes="+t.byteRange, t.byteRange != "")
	set("Range", fmt.Sprintf("bytes=%d-", t.offset), t.offset > 0)
	set("Content-Type", "application/x-www-form-urlencoded", t.verb == http.MethodPost)
	set("Content-Type", "multipart/form-data; boundary="+t.boundary, t.verb == http.MethodPost && t.boundary != "")
	set("Content-Type", "application/json", t.json)
	set("Accept", "application/json", t.json)
	if since, known := t.sinceTime(); known {
		set("If-Modified-Since", since.UTC().Format(http.TimeFormat), true)
	}
	cookies, user := t.jar.For(t.url), t.url.User
	if t.mayAuthenticate() {
		cookies, user = append(cookies, t.cookies...), cmp.Or(user, t.first.User)
		if name, password, _ := strings.Cut(t.user, ":"); t.user != "" {
			user = url.UserPassword(name, password)
		}
		set("Authorization", "Bearer "+t.bearer, t.bearer != "")
	}
	set("Cookie", strings.Join(cookies, "; "), len(cookies) > 0)
	if password, _ := user.Password(); user != nil && t.bearer == "" {
		req.SetBasicAuth(user.Username(), password)
	}
}

// addGivenHeaders applies -H: "Name: value" replaces the usual one, "Name:" removes it, and "Name;" is sent empty.
func (t *transfer) addGivenHeaders(req *http.Request) *failure {
	given := http.Header{}
	for _, line := range t.headers {
		name, value, assigned := strings.Cut(line, ":")
		if !assigned {
			if name, assigned = strings.CutSuffix(strings.TrimSpace(line), ";"); !assigned {
				continue
			}
		}
		name, value = http.CanonicalHeaderKey(name), strings.TrimSpace(value)
		switch {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return failf(statusArgument, "the header %q has a character that a header can't hold", name)
		case (name == "Authorization" || name == "Cookie" || name == "Host") && !t.mayAuthenticate():
		case name == "Host":
			req.Host = cmp.Or(value, req.Host)
		case value == "" && strings.Contains(line, ":"):
			req.Header.Del(name)
		case name == "Content-Type" && t.boundary != "" && !strings.Contains(value, "boundary="):
			given.Add(name, value+"; boundary="+t.boundary)
		default:
			given.Add(name, value)
		}
	}
	for name, values := range given {
		req.Header[name] = values
	}
	if req.Header.Get("User-Agent") == "" {
		req.Header.Set("User-Agent", "") // Or Go would send its own.
	}
	return nil
}

func (t *transfer) trace(mark, end string, lines []string) {
	if t.verbose {
		_, _ = io.WriteString(t.call.Stderr, mark+strings.Join(lines, end+mark)+end)
	}
}
