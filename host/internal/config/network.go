package config

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/bulkhead-run/bulkhead/host/internal/egress"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
)

func (r *reader) readNetwork(backend *Backend, b block) {
	policy := &egress.Policy{MaxRequests: 20_000, MaxBytes: 4 * units.GiB}
	var headers []block
	before := len(r.mistakes)
	r.read(b, schema{
		"allow":         r.hostPatterns(&policy.Allow, false),
		"allow_private": r.hostPatterns(&policy.AllowPrivate, true),
		"open":          r.boolean(&policy.Open),
		"header":        {block: func(header block) { headers = append(headers, header) }, labelled: true, repeats: true},
		"max_requests":  count(r, &policy.MaxRequests, 1),
		"max_bytes":     r.size(&policy.MaxBytes, units.KiB),
		"proxy": typed(r, "a string", private, func(proxy string) string {
			if _, err := egress.ParseProxy(proxy); err != nil {
				return sentence(err)
			}
			policy.Proxy = proxy
			return ""
		}),
		"ca_file": typed(r, "a string", private, func(name string) string {
			var err error
			if policy.Trust, err = r.readCertificates(name); err != nil {
				return sentence(err)
			}
			return ""
		}),
	})
	listsAreSound := len(r.mistakes) == before
	if listsAreSound && !policy.Open && len(policy.Allow)+len(policy.AllowPrivate) == 0 {
		r.reportIn(b, "The network allows nothing", "List hosts in allow or allow_private, or set open = true, or remove the block.")
	}
	for _, header := range headers {
		policy.Headers = append(policy.Headers, r.readHeader(header, func(host egress.Pattern) bool {
			return !listsAreSound || policy.Reaches(host)
		}))
	}
	backend.Network = policy
}

func (r *reader) hostPatterns(into *[]egress.Pattern, mayBeAddress bool) field {
	return typed(r, `a list of hosts, such as ["api.example.com"]`, shown, func(texts []string) string {
		for _, text := range texts {
			pattern, err := egress.ParsePattern(text)
			if err != nil {
				return sentence(err)
			}
			if pattern.IsAddress() && !mayBeAddress {
				return fmt.Sprintf("%q is an IP address. Use the host's name, or put the address in allow_private.", text)
			}
			*into = append(*into, pattern)
		}
		return ""
	})
}

// readCertificates keeps only the certificates, since sandboxes get them and the file may hold a key too.
func (r *reader) readCertificates(name string) (string, error) {
	path, text, err := r.readHostFile(name)
	if err != nil {
		return "", err
	}
	r.config.TrustedFiles = append(r.config.TrustedFiles, path)
	var certificates []byte
	for found, rest := pem.Decode([]byte(text)); found != nil; found, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(found.Bytes); err == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: found.Bytes})...)
		}
	}
	if certificates == nil {
		return "", fmt.Errorf("the file %s holds no certificate in PEM", path)
	}
	return string(certificates), nil
}

func (r *reader) readHeader(b block, reaches func(egress.Pattern) bool) egress.Header {
	header := egress.Header{Name: http.CanonicalHeaderKey(b.label())}
	framing := []string{"Host", "Content-Length", "Transfer-Encoding", "Connection", "Upgrade", "Range", "Accept-Encoding", "Te", "Trailer"}
	if !httpguts.ValidHeaderFieldName(header.Name) || slices.Contains(framing, header.Name) {
		r.reportIn(b, fmt.Sprintf("Invalid header name %q", b.label()), `The label is the name of a header that holds a secret, such as "Authorization".`)
	}
	before := len(r.secrets)
	r.read(b, schema{
		"host": typed(r, "a string", shown, func(text string) string {
			var err error
			if header.Host, err = egress.ParsePattern(text); err != nil {
				return sentence(err)
			}
			if !reaches(header.Host) {
				return fmt.Sprintf("The network does not allow %s. Spell it as in allow or allow_private, with any port.", header.Host)
			}
			return ""
		}),
		"value": typed(r, "a string", private, func(value string) string {
			header.Value, header.Secrets = value, slices.Clone(r.secrets[before:])
			r.secrets = append(r.secrets, value)
			return checkSecretHeader(value, header.Secrets)
		}),
		"methods": typed(r, `a list of methods, such as ["GET"]`, shown, func(methods []string) string {
			for _, method := range methods {
				if !httpguts.ValidHeaderFieldName(method) || method == "*" {
					return fmt.Sprintf("%q is not a method. To allow all, leave this setting out.", method)
				}
				header.Methods = append(header.Methods, strings.ToUpper(method))
			}
			return notEmpty(methods)
		}),
		"paths": typed(r, `a list of paths, such as ["/repos/acme/*"]`, shown, func(paths []string) string {
			for _, path := range paths {
				if !strings.HasPrefix(path, "/") || strings.ContainsAny(path, "?#") {
					return fmt.Sprintf("%q must start with a slash, and have no query.", path)
				}
			}
			header.Paths = paths
			return notEmpty(paths)
		}),
	})
	r.require(b, "host", "Say which host gets it.")
	r.require(b, "value", `Say what to send, such as value = "Bearer ${env("TOKEN")}".`)
	return header
}

func checkSecretHeader(value string, parts []string) string {
	switch {
	case !httpguts.ValidHeaderFieldValue(value):
		return "A header can't hold a line break or a control character. Does the variable or the file have one?"
	case value != strings.TrimSpace(value) || slices.Contains(parts, ""):
		return "It starts or ends with a space, or a part of it is empty. Is the variable or the file as it should be?"
	case len(value) < egress.ShortestSecret:
		return "It is too short to be masked in replies. A header block is for secrets, and guests can send other headers themselves."
	}
	return ""
}

func notEmpty(list []string) string {
	if len(list) == 0 {
		return "An empty list would match nothing. To match everything, leave this setting out."
	}
	return ""
}
