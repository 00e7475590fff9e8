// Package route chooses the one backend for a request, or refuses. It never guesses and never falls back.
package route

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// Candidate is a backend as routing sees it.
type Candidate struct {
	ID      string
	Enabled bool
	// StatedKind is the source kind, if that is known without asking. The plugin can't differ from it.
	StatedKind string
	// Describe may have to launch the plugin, so it is called only when the answer matters.
	Describe func() (*sdk.Descriptor, error)
}

// Query is what a request asks of a backend.
type Query struct {
	Backend, Kind string
	Require       map[string]string
}

// Choose returns the index of the backend to use. The first candidate is the default.
func Choose(candidates []Candidate, query Query) (int, error) {
	needs, err := parseRequirements(query.Require)
	if err != nil {
		return 0, sdk.Refuse(sdk.CodeInvalidRequest, "%s", err)
	}
	if query.Backend != "" {
		return named(candidates, query, needs)
	}
	kind := query.Kind
	if kind == "" {
		d, err := candidates[0].Describe()
		if err != nil {
			return 0, err
		}
		kind = kindOf(d)
	}
	if kind == sdk.KindUnknown {
		return 0, sdk.Refuse(sdk.CodeNoBackend, "a backend whose source kind is unknown is never chosen "+
			"for you; name the backend, ask for a kind, or set source_kind in its block")
	}

	var reasons []string
	for i, c := range candidates {
		// A backend that fails to answer might have been the one, so the search can't go past it.
		_, reason, err := whyNot(c, kind, needs)
		if err != nil || reason == "" {
			return i, err
		}
		reasons = append(reasons, c.ID+" "+reason)
	}
	return 0, sdk.Refuse(sdk.CodeNoBackend,
		"no backend takes this %s source (%s); change the request or add a backend to the config",
		kind, strings.Join(reasons, "; "))
}

func named(candidates []Candidate, query Query, needs []requirement) (int, error) {
	i, err := Find(candidates, query.Backend)
	if err != nil {
		return 0, err
	}
	code, reason, err := whyNot(candidates[i], query.Kind, needs)
	if err != nil || reason == "" {
		return i, err
	}
	remedy := "name another backend, or none to have one chosen"
	if code == sdk.CodeUnavailable {
		remedy = "enable it in the config or name another"
	}
	return 0, sdk.Refuse(code, "backend %q %s; %s", query.Backend, reason, remedy)
}

// Find returns the index of the backend with the id.
func Find(candidates []Candidate, id string) (int, error) {
	var ids []string
	for i, c := range candidates {
		if c.ID == id {
			return i, nil
		}
		ids = append(ids, c.ID)
	}
	return 0, sdk.Refuse(sdk.CodeUnknownBackend, "there is no backend %q. %s", id, suggest.Hint(id, ids))
}

// whyNot gives no reason if the candidate will do. An empty kind is any.
func whyNot(c Candidate, kind string, needs []requirement) (sdk.Code, string, error) {
	if !c.Enabled {
		return sdk.CodeUnavailable, "is disabled", nil
	}
	wrongKind := func(own string) bool { return kind != "" && own != "" && own != kind }
	own := c.StatedKind
	if !wrongKind(own) {
		d, err := c.Describe()
		if err != nil {
			return "", "", err
		}
		if own = kindOf(d); !wrongKind(own) {
			return sdk.CodeRequirementUnmet, firstUnmet(needs, d), nil
		}
	}
	return sdk.CodeWrongKind, fmt.Sprintf("takes %s source, not %s", own, kind), nil
}

func kindOf(d *sdk.Descriptor) string { return cmp.Or(d.SourceKind, sdk.KindUnknown) }
