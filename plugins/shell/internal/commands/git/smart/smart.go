// Package smart speaks git's smart HTTP protocol through the host's gateway: version 2 where a server has it, and
// otherwise version 0. It trusts nothing that a server says.
package smart

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
	"github.com/bulkhead-run/bulkhead/sdk/contentcoding"
)

const (
	agent        = "git/2.39.5"
	maxRedirects = 20
	// maxListed bounds the text of a server's references, and of its other lists.
	maxListed = 128 << 20
)

// Service is one of a server's two programs.
type Service string

// The services.
const (
	Fetching Service = "git-upload-pack"
	Pushing  Service = "git-receive-pack"
)

// Ref is a reference that a server has.
type Ref struct {
	Name string
	// Peeled is what an annotated tag leads to.
	ID, Peeled store.ID
	// Target is the name that a symbolic reference stands for. The ID is zero if that has no commit yet.
	Target string
}

// Remote is a repository on a server.
type Remote struct {
	Call *command.Call
	// URL may hold a user and password. They and the Header are sent to its origin alone.
	URL    *url.URL
	Header http.Header

	service Service
	// base is the URL after redirects.
	base         *url.URL
	version2     bool
	capabilities map[string]string
	// shallow holds the commits at which the server's own history ends.
	shallow []store.ID
	listed  int
}

// Open greets a service, and returns the server's references. It may leave out those that start with none of the
// prefixes, if there are any.
func (r *Remote) Open(ctx context.Context, service Service, prefixes []string) (refs []Ref, err error) {
	r.service, r.base, r.capabilities = service, web.Anonymous(r.URL), map[string]string{}
	greeting, err := r.request(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer greeting.Close()
	read := func(line string) error { return r.readGreeting(line, &refs) }
	if err = greeting.lines(read); err == nil && r.listed == 0 { // So far it has only named the service.
		err = greeting.lines(read)
	}
	if format := r.capabilities["object-format"]; err == nil && format != "" && format != "sha1" {
		err = fmt.Errorf("repositories that use %s are not supported", format)
	}
	if err != nil || !r.version2 {
		return refs, err
	}
	return r.listRefs(ctx, prefixes)
}

func (r *Remote) readGreeting(line string, refs *[]Ref) error {
	if strings.HasPrefix(line, "# service=") {
		return nil
	}
	line, capabilities, _ := strings.Cut(line, "\x00")
	first, rest, _ := strings.Cut(line, " ")
	id, isRef := store.ParseID(first)
	switch name, peels := strings.CutSuffix(rest, "^{}"); {
	case line == "version 2":
		r.version2 = true
	case r.version2:
		name, value, _ := strings.Cut(line, "=")
		r.capabilities[name] = value
	case first == "shallow":
		id, _ = store.ParseID(rest)
		r.shallow = append(r.shallow, id)
	case peels && len(*refs) > 0 && (*refs)[len(*refs)-1].Name == name:
		(*refs)[len(*refs)-1].Peeled = id
	case isRef && isRefName(rest) && !id.IsZero():
		*refs = append(*refs, Ref{Name: rest, ID: id})
	}
	for capability := range strings.FieldsSeq(capabilities) {
		name, value, _ := strings.Cut(capability, "=")
		r.capabilities[name] = value
		if target, ok := strings.CutPrefix(capability, "symref=HEAD:"); ok && rest == "HEAD" && len(*refs) == 1 &&
			isRefName(target) {
			(*refs)[0].Target = target
		}
	}
	return r.count(line + capabilities)
}

func isRefName(name string) bool {
	return name == "HEAD" || strings.HasPrefix(name, "refs/") && store.ValidRef(name)
}

func (r *Remote) count(line string) error {
	if r.listed += len(line) + 4; r.listed > maxListed {
		return fmt.Errorf("the server lists more than %d MiB of references", maxListed>>20)
	}
	return nil
}

func (r *Remote) has(capability string) bool {
	_, found := r.capabilities[capability]
	return found
}

// offer returns those of some capabilities that the server has, each after a space.
func (r *Remote) offer(capabilities ...string) (text string) {
	for _, capability := range capabilities {
		if name, _, _ := strings.Cut(capability, "="); r.has(name) {
			text += " " + capability
		}
	}
	return text
}

func (r *Remote) listRefs(ctx context.Context, prefixes []string) (refs []Ref, err error) {
	body := &web.Body{}
	text := packet("command=ls-refs") + delimiter + packet("peel") + packet("symrefs")
	if strings.Contains(r.capabilities["ls-refs"], "unborn") {
		text += packet("unborn")
	}
	for _, prefix := range prefixes {
		text += packet("ref-prefix %s", prefix)
	}
	body.AddText(text + flush)
	answer, err := r.request(ctx, body)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	err = answer.lines(func(line string) error {
		fields := strings.Fields(line)
		if len(fields) < 2 || !isRefName(fields[1]) {
			return r.count(line)
		}
		ref := Ref{Name: fields[1]}
		ref.ID, _ = store.ParseID(fields[0])
		for _, attribute := range fields[2:] {
			if key, value, _ := strings.Cut(attribute, ":"); key == "peeled" {
				ref.Peeled, _ = store.ParseID(value)
			} else if key == "symref-target" && isRefName(value) {
				ref.Target = value
			}
		}
		if !ref.ID.IsZero() || ref.Name == "HEAD" {
			refs = append(refs, ref)
		}
		return r.count(line)
	})
	return refs, err
}

// answer is the body of a response.
type answer struct {
	packets
	io.Closer
}

// request posts a body to the service or, with none, asks for its greeting. Only that follows redirects.
func (r *Remote) request(ctx context.Context, body *web.Body) (answer, error) {
	for redirects := 0; ; redirects++ {
		req := r.newRequest(ctx, body != nil)
		response, err := web.Send(r.Call, req, body)
		if err != nil {
			return answer{}, r.inaccessible(err)
		}
		next, err := web.Redirection(req.URL, response)
		if body != nil || next == nil && err == nil {
			return r.accept(response, body != nil)
		}
		web.Discard(response)
		if err != nil {
			return answer{}, r.inaccessible(err)
		}
		base, isGreeting := strings.CutSuffix(web.Anonymous(next).String(), r.greetingPath())
		if !isGreeting || redirects == maxRedirects {
			return answer{}, r.inaccessible(errors.New("it redirects to what is no repository"))
		} else if r.base, err = web.ParseURL(base); err != nil {
			return answer{}, err
		}
		fmt.Fprintf(r.Call.Stderr, "warning: redirecting to %s/\n", base)
	}
}

func (r *Remote) greetingPath() string { return "/info/refs?service=" + string(r.service) }

func (r *Remote) newRequest(ctx context.Context, post bool) *http.Request {
	target := r.base.JoinPath("info/refs")
	req := &http.Request{Method: http.MethodGet, Header: http.Header{"User-Agent": {agent}, "Accept-Encoding": {"gzip"}}}
	target.RawQuery = "service=" + string(r.service)
	if post {
		target, req.Method = r.base.JoinPath(string(r.service)), http.MethodPost
		req.Header.Set("Content-Type", r.mediaType("request"))
		req.Header.Set("Accept", r.mediaType("result"))
	}
	req.URL = target
	if r.service == Fetching && (r.version2 || !post) {
		req.Header.Set("Git-Protocol", "version=2")
	}
	if web.SameOrigin(r.URL, target) {
		if password, _ := r.URL.User.Password(); r.URL.User != nil {
			req.SetBasicAuth(r.URL.User.Username(), password)
		}
		for name, values := range r.Header {
			req.Header[name] = values
		}
	}
	return req.WithContext(ctx)
}

func (r *Remote) mediaType(role string) string {
	return "application/x-" + string(r.service) + "-" + role
}

func (r *Remote) accept(response *http.Response, posted bool) (answer, error) {
	content, err := contentcoding.Decode(response.Body, response.Header.Values("Content-Encoding"))
	kind := response.Header.Get("Content-Type")
	if err != nil {
		web.Discard(response)
		return answer{}, r.inaccessible(err)
	} else if response.StatusCode == http.StatusOK && (posted || strings.HasPrefix(kind, r.mediaType("advertisement"))) {
		return answer{newPackets(content), response.Body}, nil
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && strings.HasPrefix(kind, "text/plain") {
		if text, _ := io.ReadAll(io.LimitReader(content, 4096)); len(text) > 0 {
			(&bands{messages: r.Call.Stderr}).show(strings.TrimSpace(string(text)) + "\n")
		}
	}
	switch response.StatusCode {
	case http.StatusOK:
		return answer{}, fmt.Errorf("'%s' is not a git repository that speaks the smart protocol", r.shown())
	case http.StatusUnauthorized:
		return answer{}, fmt.Errorf("Authentication failed for '%s'", r.shown()) //nolint:staticcheck // git's wording.
	case http.StatusNotFound:
		return answer{}, fmt.Errorf("repository '%s' not found", r.shown())
	}
	err = fmt.Errorf("The requested URL returned error: %d", response.StatusCode) //nolint:staticcheck // git's wording.
	return answer{}, r.inaccessible(err)
}

func (r *Remote) shown() string { return strings.TrimSuffix(web.Anonymous(r.URL).String(), "/") + "/" }

func (r *Remote) inaccessible(err error) error {
	return fmt.Errorf("unable to access '%s': %w", r.shown(), err)
}
