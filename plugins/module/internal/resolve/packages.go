package resolve

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"
)

// manifest is what resolving needs of a package.json.
type manifest struct {
	dir, name, main  string
	module           bool
	exports, imports json.RawMessage
}

// manifest returns nil if a folder has none.
func (r *Resolver) manifest(dir string) (*manifest, error) {
	if m, ok := r.manifests[dir]; ok {
		return m, nil
	}
	name := path.Join(dir, "package.json")
	text, err := r.Read(name)
	if err != nil {
		return nil, nil //nolint:nilerr // As in Node, one that can't be read is absent.
	}
	var fields struct {
		Name, Main, Type any
		Exports, Imports json.RawMessage
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &fields); err != nil {
		return nil, fail("ERR_INVALID_PACKAGE_CONFIG", "Invalid package config %s: %v", name, err)
	}
	m := &manifest{dir: dir, module: fields.Type == "module", imports: fields.Imports}
	m.name, _ = fields.Name.(string)
	m.main, _ = fields.Main.(string)
	if string(fields.Exports) != "null" {
		m.exports = fields.Exports
	}
	r.manifests[dir] = m
	return m, nil
}

// scope returns the manifest of the package that a file is in, or nil.
func (r *Resolver) scope(file string) (*manifest, error) {
	for dir := path.Dir(file); dir != "/" && dir != "." && path.Base(dir) != "node_modules"; dir = path.Dir(dir) {
		if m, err := r.manifest(dir); m != nil || err != nil {
			return m, err
		}
	}
	return nil, nil
}

// InModuleScope reports whether the file's package says that its .js files are ES modules.
func (r *Resolver) InModuleScope(file string) (bool, error) {
	m, err := r.scope(file)
	return m != nil && m.module, err
}

// splitPackage cuts "@scope/name/a/b" into "@scope/name" and "./a/b".
func splitPackage(specifier string) (name, subpath string) {
	parts := 1
	if strings.HasPrefix(specifier, "@") {
		parts = 2
	}
	all := strings.SplitN(specifier, "/", parts+1)
	name = strings.Join(all[:min(parts, len(all))], "/")
	return name, "." + specifier[len(name):]
}

// owningPackage names the installed package that a file belongs to, or is "".
func owningPackage(file string) string {
	const folder = "/node_modules/"
	i := strings.LastIndex(file, folder)
	if i < 0 || strings.HasPrefix(file, modulesRoot) {
		return ""
	}
	name, _ := splitPackage(file[i+len(folder):])
	return name
}

func (r *Resolver) bare(q request) (string, error) {
	name, subpath := splitPackage(q.specifier)
	if IsNodeName(q.specifier) && (subpath == "." || r.catalog.has(q.specifier) || name == "dns") {
		return r.catalog.builtin(q.specifier, q)
	}
	if name == "" || strings.HasPrefix(name, ".") || strings.Contains(subpath+"/", "/../") {
		return "", fail("ERR_INVALID_MODULE_SPECIFIER", "Invalid module '%s' imported from %s", q.specifier, q.referrer)
	}
	if root, ok := r.catalog.modules[name]; ok {
		return r.inPackage(q, root, subpath)
	}
	// A package that is allowed may use its own dependencies.
	if owningPackage(q.referrer) == "" && !strings.HasPrefix(q.referrer, modulesRoot) {
		if err := r.catalog.permit(q.specifier, q); err != nil {
			return "", err
		}
	}
	if self, err := r.scope(q.referrer); err != nil {
		return "", err
	} else if self != nil && self.name == name && self.exports != nil {
		return r.inPackage(q, self.dir, subpath)
	}
	for dir := path.Dir(q.referrer); dir != "/" && dir != "."; dir = path.Dir(dir) {
		root := dir + "/node_modules/" + name
		if _, err := r.filesFor(root).Stat(root); err == nil || r.file(root+".js") != "" {
			return r.inPackage(q, root, subpath)
		}
	}
	return "", q.notFound("package '" + name + "'")
}

func (r *Resolver) inPackage(q request, root, subpath string) (string, error) {
	m, err := r.manifest(root)
	if err != nil {
		return "", err
	}
	if m == nil || m.exports == nil {
		file, err := r.fileOrDirectory(path.Join(root, subpath))
		if file == "" && err == nil {
			err = q.notFound("module '" + path.Join(root, subpath) + "'")
		}
		return file, err
	}
	target := lookUp(m.exports, subpath, q.require)
	if target == "" {
		return "", fail("ERR_PACKAGE_PATH_NOT_EXPORTED",
			`Package subpath '%s' is not defined by "exports" in %s/package.json imported from %s`,
			subpath, root, q.referrer)
	}
	return r.packageTarget(q, m, target)
}

func (r *Resolver) subpathImport(q request) (string, error) {
	m, err := r.scope(q.referrer)
	if err != nil {
		return "", err
	}
	var target string
	if m != nil {
		target = lookUp(m.imports, q.specifier, q.require)
	}
	switch {
	case target == "":
		return "", fail("ERR_PACKAGE_IMPORT_NOT_DEFINED",
			`Package import specifier "%s" is not defined, imported from %s`, q.specifier, q.referrer)
	case strings.HasPrefix(target, "node:"):
		return r.catalog.builtin(target[len("node:"):], q)
	case isPath(target):
		return r.packageTarget(q, m, target)
	default:
		q.specifier = target
		return r.bare(q)
	}
}

func (r *Resolver) packageTarget(q request, m *manifest, target string) (string, error) {
	leaves := strings.Contains(target+"/", "/../") || strings.Contains(target, "/node_modules/")
	if leaves || !strings.HasPrefix(target, "./") {
		return "", fail("ERR_INVALID_PACKAGE_TARGET", "Invalid target '%s' in %s/package.json", target, m.dir)
	}
	name := path.Join(m.dir, target)
	if file := r.file(name); file != "" {
		return file, nil
	}
	return "", q.notFound("module '" + name + "'")
}
