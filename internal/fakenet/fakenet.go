// Package fakenet is a made-up internet for tests of the gateway: a resolver and a dialer that lead only to servers of
// the test's own, on loopback.
package fakenet

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Owner is the part of [testing.TB] that a Net needs, so that a benchmark program can have one too.
type Owner interface {
	Cleanup(func())
	Fatal(args ...any)
}

// Net is safe for concurrent use, and ends with its owner.
type Net struct {
	owner     Owner
	authority *x509.Certificate
	key       *ecdsa.PrivateKey

	mu             sync.Mutex
	answers        map[string][][]netip.Addr
	servers        map[netip.Addr]string
	lookups, dials []string
}

// New returns a net with no hosts.
func New(owner Owner) *Net {
	n := &Net{owner: owner, answers: map[string][][]netip.Addr{}, servers: map[netip.Addr]string{}}
	n.authority, n.key = n.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Test authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	return n
}

func (n *Net) sign(template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	n.check(err)
	parent, parentKey := n.authority, n.key
	if parent == nil {
		parent, parentKey = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	n.check(err)
	certificate, err := x509.ParseCertificate(der)
	n.check(err)
	return certificate, key
}

func (n *Net) check(err error) {
	if err != nil {
		n.owner.Fatal(err)
	}
}

// Trust returns the certificate that signs for every host, in PEM.
func (n *Net) Trust() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: n.authority.Raw})
}

// Serve puts a host on the net, at an address that looks public, and returns that. On every port it speaks both HTTP and
// HTTPS.
func (n *Net) Serve(name string, handler http.Handler) netip.Addr {
	n.mu.Lock()
	address := netip.AddrFrom4([4]byte{11, 0, 0, byte(len(n.servers) + 1)})
	n.mu.Unlock()
	n.ServeAt(name, address, handler)
	return address
}

// ServeAt is Serve at a given address. It returns where on loopback the server really is.
func (n *Net) ServeAt(name string, address netip.Addr, handler http.Handler) (loopback string) {
	certificate, key := n.sign(&x509.Certificate{
		Subject: pkix.Name{Organization: []string{name}}, DNSNames: []string{name}, IPAddresses: []net.IP{address.AsSlice()},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	n.check(err)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate.Raw}, PrivateKey: key}}}
	go server.Serve(eitherListener{listener, config}) //nolint:errcheck // It ends with Close.
	n.owner.Cleanup(func() { _ = server.Close() })

	n.Answer(name, []netip.Addr{address})
	n.mu.Lock()
	defer n.mu.Unlock()
	n.servers[address] = listener.Addr().String()
	return listener.Addr().String()
}

// Answer sets what a name resolves to: each answer once, and then the last for good.
func (n *Net) Answer(name string, answers ...[]netip.Addr) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.answers[name] = answers
}

// Resolve is a gateway's resolver.
func (n *Net) Resolve(_ context.Context, name string) ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lookups = append(n.lookups, name)
	answers := n.answers[name]
	if len(answers) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	if len(answers) > 1 {
		n.answers[name] = answers[1:]
	}
	return answers[0], nil
}

// Dial is a gateway's dialer. An address that no host of this net has is refused without a packet being sent.
func (n *Net) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	parsed, _ := netip.ParseAddrPort(address)
	n.mu.Lock()
	n.dials = append(n.dials, address)
	loopback, ok := n.servers[parsed.Addr()]
	n.mu.Unlock()
	if !ok {
		return nil, syscall.ECONNREFUSED
	}
	return new(net.Dialer).DialContext(ctx, network, loopback)
}

// Lookups returns the names that were resolved, in order.
func (n *Net) Lookups() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.lookups)
}

// Dials returns the addresses that were dialled, in order.
func (n *Net) Dials() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dials)
}

// eitherListener's connections speak TLS if the client begins to.
type eitherListener struct {
	net.Listener
	config *tls.Config
}

func (l eitherListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &eitherConn{Conn: conn, chosen: sync.OnceValue(func() net.Conn {
		const tlsHandshake = 22
		peeked := peekedConn{conn, bufio.NewReader(conn)}
		if first, _ := peeked.reader.Peek(1); len(first) > 0 && first[0] == tlsHandshake {
			return tls.Server(peeked, l.config)
		}
		return peeked
	})}, nil
}

type eitherConn struct {
	net.Conn
	chosen func() net.Conn
}

func (c *eitherConn) Read(p []byte) (int, error)  { return c.chosen().Read(p) }
func (c *eitherConn) Write(p []byte) (int, error) { return c.chosen().Write(p) }

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
