// Package resolve finds what an import or a require names, by Node's rules and within the operator's.
package resolve

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// maxFile is the size of the largest file that can be imported.
const maxFile = 128 << 20

// Error is a failure to resolve, with Node's code for it.
type Error struct{ Code, Message string }

func (e *Error) Error() string { return e.Message }

func fail(code, format string, args ...any) error { return &Error{code, fmt.Sprintf(format, args...)} }

// Resolver serves one exec, and remembers what it has found.
type Resolver struct {
	catalog *Catalog
	files   *confined.FS

	found       map[string]string
	directories map[string]string
	manifests   map[string]*manifest
}

// New returns a resolver over a guest's files.
func New(catalog *Catalog, files *confined.FS) *Resolver {
	return &Resolver{
		catalog: catalog, files: files,
		found: map[string]string{}, directories: map[string]string{}, manifests: map[string]*manifest{},
	}
}

// request is one specifier in its context.
type request struct {
	specifier, referrer string
	require             bool
}

func (q request) notFound(what string) error {
	if q.require {
		return fail("MODULE_NOT_FOUND", "Cannot find module '%s'\nRequire stack:\n- %s", q.specifier, q.referrer)
	}
	return fail("ERR_MODULE_NOT_FOUND", "Cannot find %s imported from %s", what, q.referrer)
}

// Resolve returns "node:" and a name for a built-in module, "tools:" and a name for a group of the host's tools, and
// otherwise the real guest path of a file. An import's query or fragment, which makes another instance of the same
// file, is returned apart.
func (r *Resolver) Resolve(specifier, referrer string, require bool) (id, suffix string, err error) {
	q := request{specifier, referrer, require}
	scheme, rest, hasScheme := strings.Cut(specifier, ":")
	switch {
	case isPath(specifier) && (require || !strings.ContainsAny(specifier, "%?#")):
		id, err = r.path(q, specifier)
	case isPath(specifier) || scheme == "file":
		return r.url(q)
	case scheme == "node":
		id, err = r.catalog.builtin(rest, q)
	case scheme == "tools": // The host judges each call, so nothing is refused here.
		id = specifier
	case hasScheme && !strings.ContainsAny(scheme, "/#@"):
		err = fail("ERR_UNSUPPORTED_ESM_URL_SCHEME",
			"Cannot import '%s' from %s: only files and built-in modules can be imported, not URLs", specifier, referrer)
	case strings.HasPrefix(specifier, "#"):
		id, err = r.subpathImport(q)
	default:
		id, err = r.bare(q)
	}
	return id, "", err
}

func isPath(specifier string) bool {
	first, _, _ := strings.Cut(specifier, "/")
	return specifier != "" && (first == "" || first == "." || first == "..")
}

func (r *Resolver) url(q request) (id, suffix string, err error) {
	target := q.specifier
	if i := strings.IndexAny(target, "?#"); i >= 0 {
		target, suffix = target[:i], target[i:]
	}
	parsed, err := url.Parse(target)
	if err != nil || (parsed.Host != "" && parsed.Host != "localhost") || parsed.Path == "" {
		return "", "", fail("ERR_INVALID_MODULE_SPECIFIER", "Invalid module '%s' imported from %s", q.specifier, q.referrer)
	}
	id, err = r.path(q, parsed.Path)
	return id, suffix, err
}

func (r *Resolver) path(q request, target string) (string, error) {
	if !path.IsAbs(target) {
		target = path.Dir(q.referrer) + "/" + target
	}
	file, err := r.fileOrDirectory(path.Clean(target))
	switch {
	case err != nil:
		return "", err
	case file == "":
		return "", q.notFound("module '" + path.Clean(target) + "'")
	}
	if name := owningPackage(file); name != "" && owningPackage(q.referrer) == "" {
		return file, r.catalog.permit(name, q)
	}
	return file, nil
}

// fileOrDirectory also tries extensions and index files for an import, as TypeScript's authors expect. It returns ""
// if there is nothing there.
func (r *Resolver) fileOrDirectory(name string) (string, error) {
	if file := r.withExtensions(name); file != "" {
		return file, nil
	}
	m, err := r.manifest(name)
	if err != nil {
		return "", err
	}
	if m != nil && m.main != "" {
		main := path.Join(name, m.main)
		for _, candidate := range []string{main, main + "/index"} {
			if file := r.withExtensions(candidate); file != "" {
				return file, nil
			}
		}
	}
	return r.withExtensions(path.Join(name, "index")), nil
}

func (r *Resolver) withExtensions(name string) string {
	for _, extension := range [...]string{"", ".js", ".json", ".ts", ".mjs", ".cjs"} {
		if file := r.file(name + extension); file != "" {
			return file
		}
	}
	// TypeScript files name each other by what they would compile to.
	if extension := path.Ext(name); extension == ".js" || extension == ".mjs" || extension == ".cjs" {
		return r.file(strings.TrimSuffix(name, "js") + "ts")
	}
	return ""
}

// file returns the real path of a regular file, or "".
func (r *Resolver) file(name string) string {
	if file, ok := r.found[name]; ok {
		return file
	}
	if _, ok := r.catalog.files[name]; ok {
		return name
	}
	files := r.filesFor(name)
	info, err := files.Lstat(name)
	if err != nil {
		return ""
	}
	var file string
	switch dir, base := path.Split(name); {
	case info.IsSymlink():
		if info, err = files.Stat(name); err == nil && info.Mode().IsRegular() {
			file, _ = files.Realpath(name)
		}
	case info.Mode().IsRegular():
		if r.directories[dir] == "" {
			r.directories[dir], _ = files.Realpath(dir)
		}
		file = path.Join(r.directories[dir], base)
	}
	if file != "" {
		r.found[name] = file
	}
	return file
}

func (r *Resolver) filesFor(name string) *confined.FS {
	if r.catalog.folders != nil && strings.HasPrefix(name, modulesRoot) {
		return r.catalog.folders
	}
	return r.files
}

// Read returns the content of a file that Resolve found.
func (r *Resolver) Read(name string) ([]byte, error) {
	if hostPath, ok := r.catalog.files[name]; ok {
		text, err := os.ReadFile(hostPath)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, errors.Unwrap(err)) // Without the host's path.
		}
		return text, nil
	}
	file, err := r.filesFor(name).Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFile {
		return nil, fail("ERR_FS_FILE_TOO_LARGE", "Cannot import %s: it is larger than %d MiB", name, maxFile>>20)
	}
	text := make([]byte, info.Size())
	_, err = io.ReadFull(file, text)
	return text, err
}
