package node

import (
	"bytes"
	"errors"
	"path"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

func (r *Runtime) resolveForScript(a engine.Args) (any, error) {
	id, _, err := r.resolve(a.String(0), a.String(1), a.Bool(2))
	return id, err
}

// loadForRequire returns a resolved file's format, and then its value, its wrapper, or its promise and exports.
func (r *Runtime) loadForRequire(a engine.Args) (any, error) {
	name := a.String(0)
	if !path.IsAbs(name) {
		return nil, errors.New("not a file: " + name)
	}
	if path.Ext(name) == ".json" {
		return r.loadJSON(name)
	}
	if f := r.exec.files[name]; f != nil && f.module == 0 && f.script == nil {
		delete(r.exec.files, name) // It has run, and has since left require's cache.
	}
	f, err := r.open(name, "")
	if err != nil {
		return nil, err
	}
	if f.module != 0 {
		return r.requireModule(f)
	}
	wrapper, err := r.vm.RunScript(*f.script)
	f.script = nil
	return []any{"commonjs", wrapper}, err
}

func (r *Runtime) loadJSON(name string) (any, error) {
	text, err := r.exec.resolver.Read(name)
	if err != nil {
		return nil, coded(err)
	}
	value, err := r.vm.ParseJSON(bytes.TrimPrefix(text, []byte("\ufeff")), name)
	if thrown, ok := errors.AsType[*engine.Exception](err); ok {
		err = &engine.Error{Kind: engine.SyntaxError, Message: name + ": " + r.vm.GetString(thrown.Value, "message")}
		r.vm.Free(thrown.Value)
	}
	return []any{"json", value}, err
}

func (r *Runtime) requireModule(f *file) (any, error) {
	if err := r.bind(f); err != nil {
		return nil, err
	}
	if f.module.Running() {
		return nil, engine.Coded(engine.PlainError, "ERR_REQUIRE_CYCLE_MODULE",
			"Cannot require() ES Module "+f.path+" in a cycle")
	}
	end, err := r.vm.Evaluate(f.module)
	if err != nil {
		return nil, err
	}
	exports, err := r.vm.Namespace(f.module)
	return []any{"module", end, exports}, err
}
