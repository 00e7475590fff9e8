package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// remote holds the flags that send a command to a server.
type remote struct {
	url, tokenFile, caFile string
	plainText              bool
}

func (r *remote) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&r.url, "server", "", "use the server at `URL` in place of a host of this command's own (default $BULKHEAD_SERVER)")
	flags.StringVar(&r.tokenFile, "token-file", "", "read the server's token from `FILE` (default $BULKHEAD_TOKEN)")
	flags.StringVar(&r.caFile, "ca-file", "", "trust the server by the certificates in `FILE`, in place of the system's")
	flags.BoolVar(&r.plainText, "plain-text", false, "allow an http:// server beyond loopback, where the token can be overheard")
}

// server returns the URL of the one to use, if any.
func (r *remote) server() string { return cmp.Or(r.url, os.Getenv("BULKHEAD_SERVER")) }

// withClient runs do on a client that lives just for it.
func (a *app) withClient(ctx context.Context, do func(*client.Client) error) (err error) {
	options := client.Options{URL: a.server(), PlainText: a.plainText}
	switch {
	case options.URL == "":
		return errors.New("this command is for a server; name one with --server")
	case a.config != "":
		return errors.New("a server has a config of its own; leave out --config, or --server and BULKHEAD_SERVER")
	}
	if options.Token, err = a.token(); err != nil {
		return err
	}
	if a.caFile != "" {
		certificates, err := os.ReadFile(a.caFile)
		if err != nil {
			return err
		}
		if options.TLS = (&tls.Config{RootCAs: x509.NewCertPool()}); !options.TLS.RootCAs.AppendCertsFromPEM(certificates) {
			return fmt.Errorf("%s holds no certificate in PEM", a.caFile)
		}
	}
	c, err := client.Open(ctx, options)
	if err != nil {
		return err
	}
	defer c.Close()
	return do(c)
}

// token falls back on the one that a server made in the data directory, but never sends that to another machine.
func (a *app) token() (string, error) {
	const longest = 4096
	if a.tokenFile != "" {
		secret, err := readText(a.tokenFile, longest)
		return strings.TrimSpace(string(secret)), err
	}
	if secret := strings.TrimSpace(os.Getenv("BULKHEAD_TOKEN")); secret != "" {
		return secret, nil
	}
	if dir, err := a.dataDir(); err == nil && client.OnLoopback(a.server()) {
		if secret, err := readText(host.TokenFile(dir), longest); err == nil {
			return strings.TrimSpace(string(secret)), nil
		}
	}
	return "", sdk.Refuse(sdk.CodeUnauthenticated, "a server wants a token; set BULKHEAD_TOKEN, or name a file with --token-file")
}
