package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

const maxHostLength = 253

// target is a host and a port in their one spelling.
type target struct {
	// host is a name in lower-case ASCII with no final dot, or an address as netip writes it.
	host string
	port int
}

func (t target) String() string { return net.JoinHostPort(t.host, strconv.Itoa(t.port)) }

// parseTarget reads "host" or "host:port".
func parseTarget(authority string, defaultPort int) (t target, err error) {
	split := url.URL{Host: authority}
	if t.port = defaultPort; split.Port() != "" {
		if t.port, err = strconv.Atoi(split.Port()); err != nil || t.port < 1 || t.port > 65535 {
			return t, errors.New("a port is from 1 to 65535")
		}
	}
	if strings.Count(authority, ":") > 1 && !strings.HasPrefix(authority, "[") {
		return t, errors.New("an IPv6 address goes in brackets, and a URL is not a host")
	}
	t.host, err = canonicalHost(split.Hostname())
	return t, err
}

func canonicalHost(host string) (string, error) {
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		return address.Unmap().String(), nil
	}
	notAName := errors.New("it is not a host's name")
	if len(host) > 4*maxHostLength {
		return "", notAName
	}
	// Names with underscores exist, so the characters are checked here.
	names := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.BidiRule())
	name, err := names.ToASCII(host)
	if err == nil {
		name, err = names.ToASCII(name) // Of bytes that are not UTF-8, the first pass makes a name that it would refuse.
	}
	name = strings.TrimSuffix(name, ".")
	if err != nil || len(name) > maxHostLength || strings.Contains("."+name+".", "..") ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", notAName
	}
	return name, nil
}

// isAddress also knows the spellings that only some resolvers take for an address, such as 2130706433, 0x7f.1 and
// 127.1. No real name ends in a number.
func isAddress(host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	hex, isHex := strings.CutPrefix(last, "0x")
	return strings.Contains(host, ":") || strings.Trim(last, "0123456789") == "" || isHex && strings.Trim(hex, "0123456789abcdef") == ""
}

// Pattern is an entry of a list of hosts.
type Pattern struct {
	// Host is a name or an address. With Below, the pattern is for the names under it and not for itself.
	Host  string
	Below bool
	// Port is zero for 80 and 443.
	Port int
}

// ParsePattern reads "name", "*.name" or "address", each with or without ":port".
func ParsePattern(text string) (Pattern, error) {
	rest, below := strings.CutPrefix(strings.TrimSpace(text), "*.")
	switch {
	case strings.Contains(rest, "/"):
		return Pattern{}, fmt.Errorf(`%q must be a bare host, such as "api.example.com" or "example.com:8443"`, text)
	case strings.Contains(rest, "*"):
		return Pattern{}, fmt.Errorf(`in %q, a star can only begin a name, as in "*.example.com"; open = true allows any public host`, text)
	}
	t, err := parseTarget(rest, 0)
	if _, notCanonical := netip.ParseAddr(t.host); err == nil && isAddress(t.host) && (below || notCanonical != nil) {
		err = errors.New("it is neither a name nor a whole address")
	}
	if err != nil {
		return Pattern{}, fmt.Errorf("%q is not a host: %w", text, err)
	}
	return Pattern{Host: t.host, Below: below, Port: t.port}, nil
}

// IsAddress reports whether the pattern is an IP address.
func (p Pattern) IsAddress() bool { return isAddress(p.Host) }

func (p Pattern) String() string {
	text := p.Host
	if p.Below {
		text = "*." + text
	}
	if p.Port != 0 {
		return net.JoinHostPort(text, strconv.Itoa(p.Port))
	}
	if strings.Contains(text, ":") {
		return "[" + text + "]"
	}
	return text
}

func (p Pattern) matches(t target) bool {
	return p.matchesHost(t.host) && (p.Port == t.port || p.Port == 0 && isWebPort(t.port))
}

func (p Pattern) matchesHost(host string) bool {
	if p.Below {
		return strings.HasSuffix(host, "."+p.Host)
	}
	return host == p.Host
}

func isWebPort(port int) bool { return port == 80 || port == 443 }
