package node

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/compile"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/resolve"
)

// file is something that was imported. If it is not an ES module, js/core/commonjs.js runs it and holds its exports.
type file struct {
	path string
	// module is set for an ES module, and bound once all that it needs, however remotely, has been found.
	module engine.Module
	bound  bool
	// script is the code of a CommonJS file, until it is run.
	script *engine.Code
	// whole shows all the exports of what is not an ES module to the importers that need them.
	whole engine.Module
}

func (r *Runtime) resolve(specifier, referrer string, require bool) (id, suffix string, err error) {
	id, suffix, err = r.exec.resolver.Resolve(specifier, referrer, require)
	return id, suffix, coded(err)
}

func coded(err error) error {
	if failure, ok := errors.AsType[*resolve.Error](err); ok {
		return engine.Coded(engine.PlainError, failure.Code, failure.Message)
	}
	return err
}

// open reads and compiles a file, once.
func (r *Runtime) open(id, suffix string) (*file, error) {
	if f, ok := r.exec.files[id+suffix]; ok {
		return f, nil
	}
	f := &file{path: id}
	if path.IsAbs(id) && path.Ext(id) != ".json" {
		source, err := r.read(id)
		if err != nil {
			return nil, coded(err)
		}
		source.Name = id + suffix
		if err := r.compile(f, source); err != nil {
			return nil, err
		}
	}
	r.exec.files[id+suffix] = f
	return f, nil
}

func (r *Runtime) read(name string) (source compile.Source, err error) {
	extension := path.Ext(name)
	switch extension {
	case ".mjs", ".mts":
		source.Format = compile.ESModule
	case ".js", ".ts", "":
		var isModule bool
		if isModule, err = r.exec.resolver.InModuleScope(name); err != nil {
			return source, err
		} else if isModule {
			source.Format = compile.ESModule
		}
	case ".cjs":
		source.Format = compile.CommonJS
	case ".cts":
	default:
		return source, engine.Coded(engine.TypeError, "ERR_UNKNOWN_FILE_EXTENSION",
			fmt.Sprintf("Unknown file extension %q for %s", extension, name))
	}
	if strings.HasSuffix(extension, "ts") {
		source.Language = compile.TypeScript
	}
	source.Text, err = r.exec.resolver.Read(name)
	return source, err
}

func (r *Runtime) compile(f *file, source compile.Source) error {
	r.vm.Poll()
	unit, err := r.compiler.Compile(source)
	if err != nil {
		return err
	}
	r.exec.origins[source.Name] = unit.Origin
	module, isModule := unit.Code.Module()
	if !isModule {
		f.script = &unit.Code
		return nil
	}
	if f.module = module; unit.UsesMeta() {
		_, err = r.vm.Call(r.describe, r.vm.Meta(module), f.path, source.Name[len(f.path):])
	}
	return err
}

// edge is one import of one module.
type edge struct {
	from  *file
	index int
	engine.Import
	to *file
}

// bind loads all that a module imports, however remotely. If anything is missing, nothing counts as bound, so a later
// import tries afresh.
func (r *Runtime) bind(root *file) error {
	var edges []edge
	seen := map[*file]bool{}
	var visit func(f *file) error
	visit = func(f *file) error {
		if f.module == 0 || f.bound || seen[f] {
			return nil
		}
		seen[f] = true
		for i, imported := range r.vm.Imports(f.module) {
			id, suffix, err := r.resolve(imported.Specifier, f.path, false)
			if err != nil {
				return r.placeAt(err, f, imported.Specifier)
			}
			to, err := r.open(id, suffix)
			if err == nil {
				err = visit(to)
			}
			if err != nil {
				return err
			}
			edges = append(edges, edge{f, i, imported, to})
		}
		return nil
	}
	if err := visit(root); err != nil {
		return err
	}
	for _, e := range edges {
		target, err := r.moduleFor(e.to, e.Import)
		if err != nil {
			return err
		}
		if !e.from.bound { // A CommonJS file that just ran may have required it.
			r.vm.Bind(e.from.module, e.index, target)
		}
	}
	for f := range seen {
		f.bound = true
	}
	return nil
}

// placeAt points an error at the import that caused it.
func (r *Runtime) placeAt(err error, importer *file, specifier string) error {
	failure, ok := errors.AsType[*engine.Error](err)
	if origin := r.exec.origins[importer.path]; ok && origin != nil {
		line, column := origin.FindString(specifier)
		failure.Place = fmt.Sprintf("%s:%d:%d", importer.path, line, column)
	}
	return err
}

// moduleFor returns a file as an ES module. For any other kind it makes one with just the names that the importer
// asks for, which runs the file in its turn. Only to learn all of its names must the file be run early.
func (r *Runtime) moduleFor(f *file, wanted engine.Import) (engine.Module, error) {
	export := func(name string) (engine.Value, error) { return r.vm.Call(r.load, f.path, name, wanted.Specifier) }
	switch {
	case f.module != 0:
		return f.module, nil
	case strings.HasPrefix(f.path, "tools:") && wanted.All && !wanted.Forwards:
		// Its namespace answers to any name, so no list is needed, and a wrong name fails where it is called.
		namespace, err := r.vm.Call(r.toolNamespace, f.path)
		if err != nil {
			return 0, err
		}
		module := r.vm.NewSynthetic("", append(slices.Clip(wanted.Names), "default"), export)
		module.SetNamespace(namespace)
		return module, nil
	case !wanted.All:
		return r.vm.NewSynthetic("", append(slices.Clip(wanted.Names), "default"), export), nil
	case f.whole == 0:
		list, err := r.vm.Call(r.load, f.path)
		if err != nil {
			return 0, err
		}
		f.whole = r.vm.NewSynthetic("", strings.Split(r.vm.String(list), "\x00"), export)
		r.vm.Free(list)
	}
	return f.whole, nil
}

func (r *Runtime) importDynamically(referrer, specifier string) (engine.Module, error) {
	if f, ok := r.exec.files[referrer]; ok && referrer != "" {
		referrer = f.path
	} else {
		referrer = r.exec.entry // It is the entry, or code from eval.
	}
	id, suffix, err := r.resolve(specifier, referrer, false)
	if err != nil {
		return 0, err
	}
	f, err := r.open(id, suffix)
	if err == nil {
		err = r.bind(f)
	}
	if err != nil {
		return 0, err
	}
	return r.moduleFor(f, engine.Import{Specifier: specifier, All: true})
}

// loadEntry returns the function that wraps the request's source if that is CommonJS. Otherwise it starts the module
// and returns the promise of its end. Before that it calls its argument, if the module seems to want require.
func (r *Runtime) loadEntry(a engine.Args) (any, error) {
	text := r.exec.req.Source
	source := compile.Source{
		Name: r.exec.entry, Text: []byte(text), Format: compile.ESModule, Language: compile.Either, Fleeting: true,
	}
	usesCommonJS := strings.Contains(text, "require(") || strings.Contains(text, "module.exports")
	if usesCommonJS {
		source.Format = compile.Detect
	}
	f := &file{path: r.exec.entry}
	r.exec.files[""] = f
	if err := r.compile(f, source); err != nil {
		return nil, err
	}
	if f.script != nil {
		return r.vm.RunScript(*f.script)
	}
	if usesCommonJS {
		if _, err := r.vm.Call(a.Value(0)); err != nil {
			return nil, err
		}
	}
	if err := r.bind(f); err != nil {
		return nil, err
	}
	return r.vm.Evaluate(f.module)
}
