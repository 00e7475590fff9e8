package config

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// StrongSecret is the least length of a secret that may be used beyond loopback.
const StrongSecret = 16

// Server is the server block.
type Server struct {
	// TLSCert and TLSKey are the paths of PEM files.
	TLSCert, TLSKey string
	// BehindProxy says that something in front ends TLS.
	BehindProxy bool
	// Hosts are further names to answer to, and Origins the web pages that may call. Both are in lower case.
	Hosts, Origins []string
	// MaxMemory bounds the sum of the memory limits of the tokens' running execs. Zero is a share of the machine's.
	MaxMemory int64
	// Lease is for a request that asks for none.
	Lease, MaxLease            time.Duration
	StallTimeout, DrainTimeout time.Duration

	// WeakTokens names those whose secret is shorter than StrongSecret.
	WeakTokens []string
}

// Token is a token block, without its secret.
type Token struct {
	Name string
	// Workspaces holds patterns.
	Workspaces []string
	// Backends is nil for all.
	Backends []string
	// Files is what it may do with a workspace other than through an exec.
	Files sdk.Access
	// MaxWorkers and MaxWorkspaces are zero for no cap.
	MaxWorkers, MaxWorkspaces int
	// Approve lets it answer for its own execs, and ApproveFor holds patterns for the tokens whose execs it may answer for.
	Approve    bool
	ApproveFor []string
	// Metrics lets it see those of the whole host.
	Metrics bool
}

func defaultServer() Server {
	return Server{Lease: time.Minute, MaxLease: time.Hour, StallTimeout: time.Minute, DrainTimeout: 30 * time.Second}
}

func (r *reader) readServer(b block) {
	s := &r.config.Server
	path := func(into *string) field {
		return typed(r, "a path", shown, func(name string) (fault string) {
			var err error
			if *into, err = r.hostPath(name); err != nil {
				return sentence(err)
			}
			return ""
		})
	}
	r.read(b, schema{
		"tls_cert":      path(&s.TLSCert),
		"tls_key":       path(&s.TLSKey),
		"behind_proxy":  r.boolean(&s.BehindProxy),
		"hosts":         r.list(&s.Hosts, `["bulkhead.internal"]`, checkHost),
		"origins":       r.list(&s.Origins, `["https://app.example.com"]`, checkOrigin),
		"max_memory":    r.size(&s.MaxMemory, MinMemory),
		"lease":         r.duration(&s.Lease),
		"max_lease":     r.duration(&s.MaxLease),
		"stall_timeout": r.duration(&s.StallTimeout),
		"drain_timeout": r.duration(&s.DrainTimeout),
	})
	for _, list := range [][]string{s.Hosts, s.Origins} {
		for i := range list {
			list[i] = strings.ToLower(strings.TrimRight(list[i], "/."))
		}
	}
	if s.TLSCert != "" || s.TLSKey != "" {
		r.require(b, "tls_cert", "A key needs its certificate.")
		r.require(b, "tls_key", "A certificate needs its key.")
		r.config.SecretFiles, r.config.TrustedFiles = append(r.config.SecretFiles, s.TLSKey), append(r.config.TrustedFiles, s.TLSCert)
	}
	if r.wrote(b, "lease") && s.Lease > s.MaxLease {
		r.reportIn(b, "Invalid lease", "It can't be more than max_lease.")
	}
}

// list is a field whose items each pass check, which returns what is wrong with one.
func (r *reader) list(into *[]string, example string, check func(string) string) field {
	return typed(r, "a list such as "+example, shown, func(items []string) string {
		for _, item := range items {
			if fault := check(item); fault != "" {
				return fault
			}
		}
		*into = append([]string{}, items...)
		return ""
	})
}

func checkHost(name string) string {
	if _, err := netip.ParseAddr(name); err != nil && (name == "" || strings.ContainsAny(name, ":/* ")) {
		return fmt.Sprintf("%q must be one name or address, with no scheme and no port.", name)
	}
	return ""
}

func checkOrigin(origin string) string {
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" || strings.Contains(origin, "*") || !strings.EqualFold(u.Scheme+"://"+u.Host, strings.TrimSuffix(origin, "/")) {
		return fmt.Sprintf("%q must be one scheme and host, with a port if it has one.", origin)
	}
	return ""
}

func checkNamePattern(pattern string) string {
	if !naming.Valid(strings.ReplaceAll(pattern, "*", "a")) {
		return fmt.Sprintf("%q can match no name. In a pattern * is any text, and a name is %s.", pattern, naming.Rule)
	}
	return ""
}

// readToken comes after the backends have been read.
func (r *reader) readToken(b block) {
	t, secret := &Token{Name: b.label()}, ""
	if !naming.Valid(t.Name) {
		r.reportIn(b, fmt.Sprintf("Invalid token name %q", t.Name), "A name is "+naming.Rule+".")
	}
	r.read(b, schema{
		"secret": typed(r, "a string", private, func(text string) string {
			secret = strings.TrimSpace(text)
			r.secrets = append(r.secrets, secret)
			return r.checkSecret(secret)
		}),
		"workspaces":     r.list(&t.Workspaces, `["ci-*"]`, checkNamePattern),
		"backends":       r.list(&t.Backends, `["shell"]`, r.checkBackend),
		"files":          oneOf(r, &t.Files, string(sdk.AccessNone), string(sdk.AccessRead), string(sdk.AccessWrite)),
		"max_workers":    count(r, &t.MaxWorkers, 1),
		"max_workspaces": count(r, &t.MaxWorkspaces, 1),
		"approve":        r.boolean(&t.Approve),
		"approve_for":    r.list(&t.ApproveFor, `["agent-*"]`, checkNamePattern),
		"metrics":        r.boolean(&t.Metrics),
	})
	r.require(b, "secret", `Give one, such as secret = env("CI_TOKEN").`)
	if !t.Metrics && len(t.ApproveFor) == 0 {
		r.require(b, "workspaces", `Say which it may use, such as workspaces = ["ci-*"], or ["*"] for all.`)
	}
	if t.Files == "" {
		t.Files = r.config.FileAccess(t.Backends)
	}
	if len(secret) < StrongSecret {
		r.config.Server.WeakTokens = append(r.config.Server.WeakTokens, t.Name)
	}
	r.config.Tokens[secret] = t
}

func (r *reader) checkSecret(secret string) string {
	switch other := r.config.Tokens[secret]; {
	case secret == "":
		return "It is empty."
	case strings.ContainsFunc(secret, func(c rune) bool { return c <= ' ' || c > '~' }):
		return "It goes in a header, so it must be printable ASCII with no space."
	case other != nil:
		return fmt.Sprintf("The token %q has the same one.", other.Name)
	}
	return ""
}

func (r *reader) checkBackend(id string) string {
	var ids []string
	for _, b := range r.config.Backends {
		ids = append(ids, b.ID)
	}
	if slices.Contains(ids, id) {
		return ""
	}
	return fmt.Sprintf("There is no backend %q. %s", id, suggest.Hint(id, ids))
}

// FileAccess is the most that one of the backends has of a whole workspace, so that the file calls are no way around
// them. Nil is all of them.
func (c *Config) FileAccess(backends []string) sdk.Access {
	access := sdk.AccessNone
	for _, b := range c.Backends {
		switch {
		case !b.Enabled || backends != nil && !slices.Contains(backends, b.ID) || b.Access == sdk.AccessNone || b.ReadPaths != nil:
		case slices.Contains(b.Approve, ApproveExec):
		case b.Access == sdk.AccessWrite && b.WritePaths == nil:
			return sdk.AccessWrite
		default:
			access = sdk.AccessRead
		}
	}
	return access
}
