package agent

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/kit"
)

// outsideVariables point a guest's programs at the door, with the exec's token.
func (r *runner) outsideVariables(request wire.Exec) ([]string, error) {
	port := strconv.Itoa(wire.DoorPort)
	env := []string{wire.DoorVariable + "=" + port + ":" + request.Token}
	if !request.Network {
		return env, nil
	}
	hostname, _ := os.Hostname()
	// Programs differ in which of these forms they understand.
	local := "localhost,.localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,::1,[::1]," + hostname
	env = assign(env, "http://exec:"+request.Token+"@127.0.0.1:"+port, "http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
	env = assign(env, local, "no_proxy", "NO_PROXY")
	env = assign(env, "basic", "GIT_HTTP_PROXY_AUTHMETHOD") // Or git would first ask without the token.
	if len(request.Authority) == 0 {
		return env, nil
	}
	var dir string
	var err error
	if r.places.inside(func() { dir, err = r.trust.folder(request.Authority) }); err != nil {
		return nil, fmt.Errorf("make guests trust the gateway: %w", err)
	}
	env = assign(env, dir+bundleFile, "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT",
		"npm_config_cafile", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE")
	env = assign(env, dir+authorityFile, "NODE_EXTRA_CA_CERTS", "DENO_CERT")
	return assign(env, dir+wgetFile, "SYSTEM_WGETRC"), nil
}

func assign(env []string, value string, names ...string) []string {
	for _, name := range names {
		env = append(env, name+"="+value)
	}
	return env
}

// withNodeProxy adds to Node's options, whoever else has set them.
func withNodeProxy(env []string) []string {
	const name, option = "NODE_OPTIONS=", "--require=" + kit.NodeProxy
	i := slices.IndexFunc(env, func(variable string) bool { return strings.HasPrefix(variable, name) })
	if i < 0 {
		return append(env, name+option)
	}
	env[i] += " " + option
	return env
}
