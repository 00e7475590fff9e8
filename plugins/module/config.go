package module

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/resolve"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// Config is the config block of a module backend.
type Config struct {
	// Modules gives guests the operator's own code. Each name leads to a file or a package's folder on the host.
	Modules map[string]string `json:"modules"`
	// AllowImports, unless it is nil, lists the only built-in modules and packages that may be imported. An entry
	// covers its subpaths, and may end in a star.
	AllowImports []string `json:"allow_imports"`
}

// locateModules returns the absolute path of each module.
func (c Config) locateModules(configDir string) (paths map[string]string, mistakes sdk.Diagnostics) {
	paths = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Modules)) {
		report := func(summary, detail string) {
			mistakes = append(mistakes, sdk.Diagnostic{Path: []string{"modules", name}, Summary: summary, Detail: detail})
		}
		switch {
		case !isPackageName(name):
			report(fmt.Sprintf("Invalid module name %q", name), `Name it as a package is named: "tools" or "@acme/tools".`)
		case resolve.IsNodeName(name):
			report(fmt.Sprintf("The name %q is taken", name), "It is one of Node's own modules.")
		}
		path := c.Modules[name]
		if path == "" || (!filepath.IsAbs(path) && configDir == "") {
			report("Invalid module path", "Give an absolute path, or in a config file one that is relative to it.")
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(configDir, path)
		}
		if _, err := os.Stat(path); err != nil {
			report("Module not found", err.Error())
		}
		paths[name] = filepath.Clean(path)
	}
	return paths, mistakes
}

func isPackageName(name string) bool {
	parts := strings.Split(strings.TrimPrefix(name, "@"), "/")
	if scoped := strings.HasPrefix(name, "@"); len(parts) > 2 || scoped != (len(parts) == 2) {
		return false
	}
	return !slices.ContainsFunc(parts, func(part string) bool {
		return part == "" || part[0] == '.' || strings.ContainsAny(part, ":#?%*\\ \x00")
	})
}

func (c Config) checkAllowImports(builtins []string) (mistakes sdk.Diagnostics) {
	for i, pattern := range c.AllowImports {
		mistake := sdk.Diagnostic{Path: []string{"allow_imports", strconv.Itoa(i)}}
		prefix, starred := strings.CutSuffix(pattern, "*")
		name, prefixed := strings.CutPrefix(prefix, "node:")
		known := slices.ContainsFunc(builtins, func(builtin string) bool {
			return builtin == name || starred && strings.HasPrefix(builtin, name)
		})
		switch {
		case (prefixed || !starred && resolve.IsNodeName(name)) && !known:
			mistake.Summary, mistake.Detail = fmt.Sprintf("No built-in module %q", pattern), suggest.Hint(name, builtins)
		case pattern == "" || strings.ContainsAny(name, ":*") || strings.IndexAny(name, "./") == 0:
			mistake.Summary = fmt.Sprintf("Invalid import name %q", pattern)
			mistake.Detail = `List built-in modules and packages, such as "node:path", "zod" or "@acme/*". ` +
				"The guest's own files can always be imported."
		default:
			continue
		}
		mistakes = append(mistakes, mistake)
	}
	return mistakes
}
