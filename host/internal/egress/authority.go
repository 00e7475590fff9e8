package egress

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/netip"
	"time"
)

// authoritySlack is how long an authority is used for new execs, and how far a sandbox's clock may lag.
const authoritySlack = time.Hour

// authority signs for the hosts whose tunnels the gateway ends, and can't for any other. Its key is never stored.
type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	pem         []byte
}

// authorityFor returns one that outlasts an exec of that length, or nil if the policy has no secrets.
func (g *Gateway) authorityFor(length time.Duration) (_ *authority, err error) {
	if len(g.policy.Headers) == 0 {
		return nil, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	// The clock of an exec stands while an approval waits, so it gets some slack too.
	needed := time.Now().Add(length).Add(authoritySlack)
	if g.authority == nil || g.authority.certificate.NotAfter.Before(needed) {
		g.authority, err = newAuthority(g.policy.Headers, needed.Add(authoritySlack))
	}
	return g.authority, err
}

func newAuthority(headers []Header, until time.Time) (*authority, error) {
	template := &x509.Certificate{
		// Clients look an issuer up by its name, so no two share one.
		Subject:   pkix.Name{CommonName: "Bulkhead gateway " + rand.Text()},
		NotBefore: time.Now().Add(-authoritySlack), NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
		PermittedDNSDomains: []string{"invalid"}, // An empty list would permit all.
	}
	for _, h := range headers {
		if address, err := netip.ParseAddr(h.Host.Host); err == nil {
			only := &net.IPNet{IP: address.AsSlice(), Mask: net.CIDRMask(address.BitLen(), address.BitLen())}
			template.PermittedIPRanges = append(template.PermittedIPRanges, only)
		} else {
			template.PermittedDNSDomains = append(template.PermittedDNSDomains, h.Host.Host)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	return &authority{certificate, key, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})}, err
}

// issue makes a certificate for one tunnel, which costs less than the handshake that uses it.
func (a *authority) issue(host string) (*tls.Certificate, error) {
	template := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"Bulkhead gateway"}},
		NotBefore: a.certificate.NotBefore, NotAfter: a.certificate.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if address := net.ParseIP(host); address != nil {
		template.IPAddresses = []net.IP{address}
	} else {
		template.DNSNames = []string{host}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
