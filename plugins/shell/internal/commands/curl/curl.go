// Package curl is the curl command, for http and https through the host's gateway. It follows curl 7.88.
package curl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const version = "7.88.1"

// The exit statuses.
const (
	statusProtocol    = 1
	statusUsage       = 2
	statusURL         = 3
	statusResolve     = 6
	statusConnect     = 7
	statusPartial     = 18
	statusHTTP        = 22
	statusWrite       = 23
	statusRead        = 26
	statusTimeout     = 28
	statusRange       = 33
	statusArgument    = 43
	statusRedirects   = 47
	statusEmptyReply  = 52
	statusReceive     = 56
	statusCertificate = 60
	statusEncoding    = 61
	statusTooLarge    = 63
	statusRewind      = 65
)

// Commands returns curl.
func Commands() []command.Command {
	return []command.Command{{
		Name: "curl", Summary: "make HTTP requests", Usage: "[OPTION]... URL...", FailureStatus: statusUsage, Run: run,
	}}
}

// failure is why a transfer ended badly.
type failure struct {
	status  int
	message string
	// refused says that it is the gateway's policy, which no option hides, since the guest could never guess it.
	refused bool
}

func (f *failure) Error() string { return f.message }

func failf(status int, format string, args ...any) *failure {
	return &failure{status: status, message: fmt.Sprintf(format, args...)}
}

func networkFailure(err error) *failure {
	f := failf(statusReceive, "%v", err)
	switch web.Fault(err) {
	case sdk.FaultRefused:
		f.status, f.refused = statusConnect, true
	case sdk.FaultResolve:
		f.status = statusResolve
	case sdk.FaultConnect:
		f.status = statusConnect
	case sdk.FaultTLS:
		f.status = statusCertificate
	case sdk.FaultResponse:
		f.status = statusEmptyReply
	}
	if errors.Is(err, web.ErrSentAlready) {
		f.status = statusRewind
	}
	return f
}

// curl is one run.
type curl struct {
	call *command.Call
	general
	jar *web.Jar
	// count is the number of URLs that have been begun.
	count int
}

func run(ctx context.Context, call *command.Call) error {
	c := &curl{call: call}
	groups, err := c.parse(ctx)
	if f, ok := errors.AsType[*failure](err); ok {
		call.Warnf("%s", f.message)
		return command.Exit(f.status)
	} else if err != nil {
		return err
	}
	status := 0
	for _, o := range groups {
		if status = c.runGroup(ctx, o); status != 0 && c.failEarly {
			break
		}
	}
	return command.Exit(status)
}

func (c *curl) report(f *failure) int {
	if f == nil {
		return 0
	}
	if !c.silent || c.showError || f.refused {
		c.call.Warnf("(%d) %s", f.status, f.message)
	}
	return f.status
}

func (c *curl) warn(format string, args ...any) {
	if !c.silent {
		fmt.Fprintf(c.call.Stderr, "Warning: "+format+"\n", args...)
	}
}

// runGroup fetches the URLs that share some options, and returns the status of the last.
func (c *curl) runGroup(ctx context.Context, o *options) (status int) {
	c.loadCookies(ctx, o)
	defer c.saveCookies(o)
	var dump io.Writer
	if o.dumpHeaders != "" {
		file, err := web.Create(c.call, o.dumpHeaders, os.O_TRUNC)
		if err != nil {
			return c.report(failf(statusWrite, "Failed to open %s", command.Message(err)))
		}
		defer file.Close()
		dump = file
	}
	for i, pattern := range o.urls {
		glob, f := parseGlob(pattern, o.globOff)
		if f != nil {
			return c.report(f)
		}
		for address, choices := range glob.all {
			t := &transfer{curl: c, options: o, dump: dump, address: address, number: c.count}
			t.pairWith(i, choices)
			c.count++
			if status = t.run(ctx); status != 0 && c.failEarly || ctx.Err() != nil {
				return status
			}
		}
	}
	return status
}

// run makes a transfer, again if that may help, and returns its status.
func (t *transfer) run(ctx context.Context) int {
	began, backoff := time.Now(), time.Second
	for left := t.retries; ; left-- {
		f := t.attempt(ctx)
		if ctx.Err() != nil {
			return statusTimeout
		}
		status := t.report(f)
		problem := t.passingProblem(f)
		if problem == "" || left == 0 || t.retryMaxTime > 0 && time.Since(began) >= t.retryMaxTime {
			t.writeOut(f)
			return status
		}
		delay := cmp.Or(t.retryAfter(), t.retryDelay, backoff)
		t.warn("Problem %s. Will retry in %d seconds. %d retries left.", problem, int(delay.Seconds()), left)
		if !web.Sleep(ctx, delay) {
			return status
		}
		backoff = min(2*backoff, 10*time.Minute)
	}
}

// passingProblem names what went wrong if it is worth another try.
func (t *transfer) passingProblem(f *failure) string {
	switch {
	case f != nil && f.refused:
		return ""
	case f != nil && (f.status == statusTimeout || f.status == statusResolve):
		return ": timeout"
	case f != nil && f.status == statusConnect && t.retryRefused:
		return ": connection refused"
	case (f == nil || f.status == statusHTTP || f.status == statusRange) &&
		slices.Contains([]int{408, 429, 500, 502, 503, 504}, t.response.StatusCode):
		return ": HTTP error"
	case f != nil && t.retryAll:
		return "(retrying all errors)"
	}
	return ""
}

func (t *transfer) retryAfter() time.Duration {
	value := t.response.Header.Get("Retry-After")
	if when, err := http.ParseTime(value); err == nil {
		return max(time.Until(when), 0)
	}
	seconds, _ := strconv.ParseUint(value, 10, 31)
	return time.Duration(seconds) * time.Second
}

func (c *curl) loadCookies(ctx context.Context, o *options) {
	if c.jar == nil && (len(o.cookieFiles) > 0 || o.cookieJar != "") {
		c.jar = &web.Jar{}
	}
	for _, name := range o.cookieFiles {
		text, _ := c.call.ReadInput(ctx, name) // Naming a file that is not there is the usual way to turn cookies on.
		c.jar.Load(string(text), !o.junkSession)
	}
}

func (c *curl) saveCookies(o *options) {
	if o.cookieJar == "" {
		return
	}
	if err := c.jar.Save(c.call, o.cookieJar, true); err != nil {
		c.call.Warnf("failed to save cookies: %s", command.Message(err))
	}
}
