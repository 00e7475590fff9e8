package resolve

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// modulesRoot is where the operator's modules seem to be. Only imports see it.
const modulesRoot = "/@modules/"

// Catalog is what a backend offers for import besides the guest's own files.
type Catalog struct {
	builtins []string
	// allow is nil if everything may be imported.
	allow   []string
	modules map[string]string // From a name to its guest path.
	files   map[string]string // From the guest path of a module that is one file to its host path.
	folders *confined.FS
}

// NewCatalog takes the built-in modules' names, the operator's modules with their host paths, and the patterns of what
// may be imported, or nil for anything.
func NewCatalog(builtins []string, modules map[string]string, allow []string) (*Catalog, error) {
	c := &Catalog{builtins: builtins, modules: map[string]string{}, files: map[string]string{}}
	if allow != nil {
		c.allow = make([]string, len(allow))
	}
	for i, pattern := range allow {
		if c.allow[i] = pattern; slices.Contains(builtins, pattern) {
			c.allow[i] = "node:" + pattern
		}
	}
	var mounts []confined.Mount
	for name, hostPath := range modules {
		info, err := os.Stat(hostPath)
		if err != nil {
			return nil, err
		}
		if c.modules[name] = modulesRoot + name; info.IsDir() {
			mounts = append(mounts, confined.Mount{Path: c.modules[name], Source: hostPath})
			continue
		}
		c.modules[name] += "/" + filepath.Base(hostPath)
		c.files[c.modules[name]] = hostPath
	}
	var err error
	if len(mounts) > 0 && confined.Supported {
		c.folders, err = confined.Open(mounts)
	}
	return c, err
}

// Names lists what may be imported by name: built-in modules, the operator's, and the packages that are allowed.
func (c *Catalog) Names() []string {
	names := slices.Collect(maps.Keys(c.modules))
	for _, name := range c.builtins {
		if c.Allows("node:" + name) {
			names = append(names, "node:"+name)
		}
	}
	for _, pattern := range c.allow {
		if !strings.HasPrefix(pattern, "node:") {
			names = append(names, pattern)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Allows reports whether a name may be imported. A pattern covers its name and all below it, or ends in a star.
func (c *Catalog) Allows(name string) bool {
	return c.allow == nil || slices.ContainsFunc(c.allow, func(pattern string) bool {
		if prefix, starred := strings.CutSuffix(pattern, "*"); starred {
			return strings.HasPrefix(name, prefix)
		}
		return name == pattern || strings.HasPrefix(name, pattern+"/")
	})
}

func (c *Catalog) permit(name string, q request) error {
	if c.Allows(name) {
		return nil
	}
	return fail("ERR_IMPORT_NOT_ALLOWED", "Cannot import '%s' from %s: this backend's allow_imports does not list %s",
		q.specifier, q.referrer, name)
}

func (c *Catalog) builtin(name string, q request) (string, error) {
	if !c.has(name) {
		return "", fail("ERR_UNKNOWN_BUILTIN_MODULE",
			"No such built-in module: node:%s, imported from %s. This backend has only part of Node's library",
			name, q.referrer)
	}
	return "node:" + name, c.permit("node:"+name, q)
}

// IsNodeName reports whether Node takes a bare name for one of its own modules, and so never looks for a package.
func IsNodeName(name string) bool {
	if first, rest, _ := strings.Cut(name, "/"); rest != "" {
		name = first
	}
	switch name {
	case "assert", "async_hooks", "buffer", "child_process", "cluster", "console", "constants", "crypto", "dgram",
		"diagnostics_channel", "dns", "domain", "events", "fs", "http", "http2", "https", "inspector", "module", "net",
		"os", "path", "perf_hooks", "process", "punycode", "querystring", "readline", "repl", "stream", "string_decoder",
		"sys", "timers", "tls", "trace_events", "tty", "url", "util", "v8", "vm", "wasi", "worker_threads", "zlib":
		return true
	default:
		return false
	}
}

func (c *Catalog) has(builtin string) bool { return slices.Contains(c.builtins, builtin) }
