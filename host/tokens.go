package host

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/sdk"
)

type (
	// Token is a token block, without its secret.
	Token = config.Token
	// Serving is the config's server block.
	Serving = config.Server
)

// StrongSecret is the least length of a token's secret that may be used beyond loopback.
const StrongSecret = config.StrongSecret

// Serving returns the server block that is in force, whose lists must not be changed.
func (h *Host) Serving() Serving { return h.current.Load().config.Server }

// Authenticate returns the scope of the token that has the secret.
func (h *Host) Authenticate(secret string) (*Scope, error) {
	// By its hash, so that the time that a search takes says nothing of any secret.
	if scope := (*h.scopes.Load())[sha256.Sum256([]byte(secret))]; scope != nil {
		return scope, nil
	}
	return nil, sdk.Refuse(sdk.CodeUnauthenticated, "no token has that secret")
}

// TokenFile returns where a host with that data directory keeps the secret of [Host.ProvideToken].
func TokenFile(dataDir string) string { return filepath.Join(dataDir, "token") }

// ProvideToken does nothing if the config has a token block. Otherwise it gives the host the token "default", which may
// do all but approve, and returns the private file that holds its secret. It makes that up unless the file is there.
func (h *Host) ProvideToken() (path string, err error) {
	h.reloading.Lock()
	defer h.reloading.Unlock()
	cfg := h.current.Load().config
	if len(cfg.Tokens) > 0 {
		return "", nil
	}
	path = TokenFile(h.data.Path)
	err = h.data.Alone(func() (err error) {
		h.providedSecret, err = readOrMakeSecret(path)
		return err
	})
	if err != nil {
		return "", storage.Explain(err)
	}
	h.setTokens(cfg)
	return path, nil
}

func readOrMakeSecret(path string) (string, error) {
	text, err := os.ReadFile(path)
	switch secret := strings.TrimSpace(string(text)); {
	case len(secret) >= StrongSecret:
		return secret, nil
	case secret != "":
		return "", fmt.Errorf("the secret in %s is shorter than %d characters; delete the file to have one made", path, StrongSecret)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	}
	secret := "bulkhead_" + rand.Text()
	return secret, os.WriteFile(path, []byte(secret+"\n"), 0o600)
}

// setTokens keeps the scope of each token that is still there, and ends the others with their calls.
func (h *Host) setTokens(cfg *config.Config) {
	tokens := cfg.Tokens
	if len(tokens) == 0 && h.providedSecret != "" {
		tokens = map[string]*Token{h.providedSecret: {Name: "default", Workspaces: []string{"*"}, Files: cfg.FileAccess(nil), Metrics: true}}
	}
	before := map[string]*Scope{}
	if scopes := h.scopes.Load(); scopes != nil {
		for _, scope := range *scopes {
			before[scope.name] = scope
		}
	}
	scopes := map[[sha256.Size]byte]*Scope{}
	for secret, token := range tokens {
		scope := before[token.Name]
		if delete(before, token.Name); scope == nil {
			scope = &Scope{host: h, name: token.Name, reserved: map[string]int{}}
			scope.ctx, scope.end = context.WithCancelCause(context.Background())
		}
		scope.token.Store(token)
		scope.workers.SetLimit(int64(token.MaxWorkers))
		scopes[sha256.Sum256([]byte(secret))] = scope
	}
	h.scopes.Store(&scopes)
	if len(tokens) > 0 {
		h.memory.SetLimit(maxMemory(cfg))
	}
	for _, removed := range before {
		const reason = CancelReason("its token was removed from the config")
		removed.end(reason)
		h.cancelCalls(reason, func(c *call) bool { return c.scope == removed })
	}
}
