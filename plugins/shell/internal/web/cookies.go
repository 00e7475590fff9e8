package web

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

// maxCookies bounds a jar, which servers fill.
const maxCookies = 3000

// Jar holds cookies by the rules of RFC 6265, and reads and writes the Netscape format that curl and wget keep them in.
// A nil Jar takes and gives none.
type Jar struct{ cookies []cookie }

type cookie struct {
	domain, path, name, value    string
	subdomains, secure, httpOnly bool
	// expires is in Unix seconds, or 0 for a cookie of the session.
	expires int64
}

func (c cookie) expired() bool { return c.expires != 0 && c.expires <= time.Now().Unix() }

func (c cookie) covers(host string) bool {
	_, notAddress := netip.ParseAddr(host)
	return host == c.domain || c.subdomains && notAddress != nil && strings.HasSuffix(host, "."+c.domain)
}

func (j *Jar) add(c cookie) {
	j.cookies = slices.DeleteFunc(j.cookies, func(old cookie) bool {
		return old.name == c.name && old.domain == c.domain && old.path == c.path
	})
	if !c.expired() && len(j.cookies) < maxCookies {
		j.cookies = append(j.cookies, c)
	}
}

// Take keeps the cookies that a response sets.
func (j *Jar) Take(from *url.URL, response *http.Response) {
	if j == nil {
		return
	}
	host := strings.ToLower(from.Hostname())
	for _, set := range response.Cookies() {
		c := cookie{
			domain: cmp.Or(strings.ToLower(strings.TrimPrefix(set.Domain, ".")), host), subdomains: set.Domain != "",
			path: set.Path, name: set.Name, value: set.Value, secure: set.Secure, httpOnly: set.HttpOnly,
		}
		if set.Quoted {
			c.value = `"` + c.value + `"`
		}
		if !strings.HasPrefix(c.path, "/") {
			c.path = from.EscapedPath()[:strings.LastIndexByte(from.EscapedPath(), '/')+1]
		}
		if set.MaxAge != 0 {
			c.expires = time.Now().Unix() + int64(min(set.MaxAge, 1<<31-1))
		} else if !set.Expires.IsZero() {
			c.expires = max(set.Expires.Unix(), 1)
		}
		suffix, _ := publicsuffix.PublicSuffix(c.domain)
		if c.covers(host) && (c.domain == host || c.domain != suffix) && (!c.secure || from.Scheme == "https") {
			j.add(c)
		}
	}
}

// For returns the cookies to send to a URL, each as name=value.
func (j *Jar) For(to *url.URL) (pairs []string) {
	if j == nil {
		return nil
	}
	longestFirst := func(a, b cookie) int { return len(b.path) - len(a.path) }
	for _, c := range slices.SortedStableFunc(slices.Values(j.cookies), longestFirst) {
		onPath := strings.HasPrefix(to.EscapedPath()+"/", strings.TrimSuffix(c.path, "/")+"/")
		if onPath && c.covers(strings.ToLower(to.Hostname())) && !c.expired() && (!c.secure || to.Scheme == "https") {
			pairs = append(pairs, c.name+"="+c.value)
		}
	}
	return pairs
}

const httpOnlyMark = "#HttpOnly_"

// Load adds the cookies in the text of a file. Those of a session are left out unless session is set.
func (j *Jar) Load(text string, session bool) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line, httpOnly := strings.CutPrefix(strings.TrimRight(line, "\r\n"), httpOnlyMark)
		fields := append(strings.Split(line, "\t"), "")
		if len(fields) < 7 || line[0] == '#' {
			continue
		}
		if expires, _ := strconv.ParseInt(fields[4], 10, 64); expires != 0 || session {
			j.add(cookie{
				domain: strings.ToLower(strings.TrimPrefix(fields[0], ".")), subdomains: fields[1] == "TRUE",
				secure: fields[3] == "TRUE", httpOnly: httpOnly, expires: expires,
				path: fields[2], name: fields[5], value: fields[6],
			})
		}
	}
}

// Save writes what Load reads.
func (j *Jar) Save(system command.System, name string, session bool) error {
	var text strings.Builder
	text.WriteString("# Netscape HTTP Cookie File\n\n")
	word := func(b bool) string { return strings.ToUpper(strconv.FormatBool(b)) }
	for _, c := range slices.Backward(j.cookies) {
		if c.expires == 0 && !session {
			continue
		}
		if c.httpOnly {
			text.WriteString(httpOnlyMark)
		}
		if c.subdomains {
			text.WriteByte('.')
		}
		fmt.Fprintf(&text, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n", c.domain, word(c.subdomains), c.path, word(c.secure),
			c.expires, c.name, c.value)
	}
	file, err := Create(system, name, os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, text.String())
	return cmp.Or(err, file.Close())
}
