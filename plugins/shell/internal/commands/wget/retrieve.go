package wget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// retrieval is the fetching of one URL.
type retrieval struct {
	*wget
	first, url *url.URL
	verb       string
	upload     *web.Body
	challenged bool
	try        int
	// watchdog ends a try that has been silent for too long.
	watchdog *time.Timer
	target
}

// outcome is how a try ended.
type outcome struct {
	status int
	// again says that another try may help.
	again bool
}

var errSilence = errors.New("Connection timed out") //nolint:staticcheck // The C library's wording.

func now() string { return time.Now().UTC().Format(time.DateTime) }

func (w *wget) retrieve(ctx context.Context, address string) (status int) {
	u, err := web.ParseURL(address)
	if err != nil {
		w.sayBadURL(address, err)
		return statusGeneric
	}
	r := &retrieval{wget: w, first: u, url: u, verb: http.MethodGet, upload: w.body, challenged: w.loginAtOnce}
	if w.body != nil {
		r.verb = http.MethodPost
	} else if w.spider {
		r.verb = http.MethodHead
	}
	r.verb = cmp.Or(strings.ToUpper(w.method), r.verb)
	defer func() { status = cmp.Or(status, r.closeTarget()) }()
	if !r.aim(nameOf(u)) {
		return 0
	}
	for r.try = 1; ; r.try++ {
		result := r.attempt(ctx)
		if !result.again || ctx.Err() != nil {
			return result.status
		} else if r.try == w.tries {
			w.say(verbose, "Giving up.\n\n")
			return result.status
		}
		w.say(verbose, "Retrying.\n\n")
		if !web.Sleep(ctx, min(time.Duration(r.try)*time.Second, w.longestBackoff)) {
			return result.status
		}
	}
}

func (w *wget) sayBadURL(address string, err error) {
	level := brief
	if _, refused := errors.AsType[web.SchemeError](err); refused {
		level = quiet
	}
	w.say(level, "%s: %v.\n", address, err)
}

func (r *retrieval) attempt(ctx context.Context) outcome {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r.watchdog = time.AfterFunc(r.patience(), func() { cancel(errSilence) })
	defer r.watchdog.Stop()
	for redirects := 0; ; {
		response, err := r.send(ctx)
		if err != nil {
			return r.sendFailed(cmp.Or(context.Cause(ctx), err))
		}
		next, err := web.Redirection(r.url, response)
		answerable := response.StatusCode == http.StatusUnauthorized && !r.challenged && r.login() != nil
		if next == nil && err == nil && !answerable {
			defer response.Body.Close()
			return r.receive(ctx, response)
		}
		web.Discard(response)
		if answerable {
			r.challenged = true
			continue
		}
		r.say(verbose, "Location: %s [following]\n", response.Header.Get("Location"))
		redirects++
		if err != nil {
			r.sayBadURL(response.Header.Get("Location"), err)
			return outcome{status: statusGeneric}
		} else if redirects > r.maxRedirects {
			r.say(brief, "%d redirections exceeded.\n", r.maxRedirects)
			return outcome{status: statusServer}
		}
		r.url = next
		if response.StatusCode == http.StatusSeeOther && !r.spider ||
			response.StatusCode < 303 && r.verb == http.MethodPost {
			r.verb, r.upload = http.MethodGet, nil
		}
	}
}

func (r *retrieval) patience() time.Duration { return cmp.Or(r.timeout, 15*time.Minute) }

// login returns the user and password that are meant for the present URL, or nil.
func (r *retrieval) login() *url.Userinfo {
	switch {
	case r.url.User != nil || !web.SameOrigin(r.first, r.url):
		return r.url.User
	case r.user != "":
		return url.UserPassword(r.user, r.password)
	}
	return r.first.User
}

func (r *retrieval) send(ctx context.Context) (*http.Response, error) {
	shown := web.Anonymous(r.url).String()
	watchdog := r.watchdog // It starts once the request is out, since a long upload is no silence.
	watchdog.Stop()
	trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { watchdog.Reset(r.patience()) }}
	req, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), r.verb, shown, nil)
	if err != nil {
		return nil, err
	}
	r.addHeaders(req)
	if r.try > 1 {
		shown = fmt.Sprintf("(try:%2d)  %s", r.try, shown)
	}
	r.say(verbose, "--%s--  %s\n", now(), shown)
	response, err := web.Send(r.call, req, r.upload)
	if err != nil {
		return nil, err
	}
	if r.showHeaders {
		r.say(verbose, "HTTP request sent, awaiting response... \n")
		r.say(quiet, "  %s\n", strings.Join(web.Head(response), "\n  "))
	} else {
		r.say(verbose, "HTTP request sent, awaiting response... %s\n", response.Status)
	}
	if !r.noCookies {
		r.jar.Take(r.url, response)
	}
	return response, nil
}

func (r *retrieval) addHeaders(req *http.Request) {
	req.Header = r.header.Clone()
	if !web.SameOrigin(r.first, r.url) {
		for _, name := range [...]string{"Authorization", "Cookie", "Host"} {
			req.Header.Del(name)
		}
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	unlessGiven := func(name, value string, wanted bool) {
		if wanted && req.Header.Get(name) == "" {
			req.Header.Set(name, value)
		}
	}
	cookies := r.jar.For(r.url)
	unlessGiven("Cookie", strings.Join(cookies, "; "), len(cookies) > 0 && !r.noCookies)
	unlessGiven("Content-Type", "application/x-www-form-urlencoded", r.upload != nil)
	unlessGiven("Range", fmt.Sprintf("bytes=%d-", r.size), r.size > 0)
	unlessGiven("If-Modified-Since", r.since.UTC().Format(http.TimeFormat), !r.since.IsZero())
	if user := r.login(); user != nil && r.challenged {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
}

func (r *retrieval) sendFailed(err error) outcome {
	result, level := outcome{status: statusNetwork}, brief
	switch web.Fault(err) {
	case sdk.FaultRefused:
		level = quiet // The guest could never guess it.
	case sdk.FaultTLS:
		result.status = statusTLS
	case sdk.FaultConnect:
		result.again = r.retryRefused
	case sdk.FaultResponse:
		result.again = true
	default:
		result.again = errors.Is(err, errSilence)
	}
	r.say(level, "wget: %v\n", err)
	return result
}

func (r *retrieval) receive(ctx context.Context, response *http.Response) outcome {
	switch code := response.StatusCode; {
	case code == http.StatusNotModified && !r.since.IsZero():
		r.say(verbose, "File ‘%s’ not modified on server. Omitting download.\n\n", r.name)
	case code == http.StatusRequestedRangeNotSatisfiable && r.size > 0:
		r.say(verbose, "\n    The file is already fully retrieved; nothing to do.\n\n")
	case code >= http.StatusMultipleChoices:
		return r.rejected(ctx, response)
	case r.spider && r.verbosity == brief:
		r.say(brief, "%s URL: %s %s\n", now(), web.Anonymous(r.url), response.Status)
	case r.spider:
		r.sayLength(response)
		r.say(verbose, "Remote file exists.\n\n")
	default:
		return r.save(ctx, response)
	}
	return outcome{}
}

func (r *retrieval) rejected(ctx context.Context, response *http.Response) outcome {
	result := outcome{statusServer, slices.Contains(r.retryStatuses, strconv.Itoa(response.StatusCode))}
	if r.errorBodies && !r.spider && !result.again && r.size == 0 {
		r.fail(r.save(ctx, response).status)
	}
	if response.StatusCode == http.StatusUnauthorized {
		r.say(brief, "\nUsername/Password Authentication Failed.\n")
		return outcome{status: statusLogin}
	}
	if r.verbosity == brief {
		r.say(brief, "%s:\n", web.Anonymous(r.url))
	}
	if r.spider {
		r.say(brief, "Remote file does not exist -- broken link!!!\n")
	} else {
		r.say(brief, "%s ERROR %s.\n", now(), strings.Replace(response.Status, " ", ": ", 1))
	}
	r.say(verbose, "\n")
	return result
}
