package node

import (
	"embed"
	"io/fs"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/compile"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

//go:embed js/*.js js/*/*.js js/node/*/*.js
var library embed.FS

// libraryScheme starts the name of each library file in a stack.
const libraryScheme = "bulkhead:"

// Builtins names the modules that can be imported after "node:". Each is a file under js/node.
func Builtins() (names []string) {
	_ = fs.WalkDir(library, "js/node", func(name string, _ fs.DirEntry, _ error) error {
		if name, ok := strings.CutSuffix(name, ".js"); ok {
			names = append(names, strings.TrimPrefix(name, "js/node/"))
		}
		return nil
	})
	return names
}

// library returns the function that wraps a file under js/.
func (r *Runtime) library(name string) (engine.Value, error) {
	began := time.Now()
	text, err := library.ReadFile("js/" + name)
	if err != nil {
		return engine.Undefined(), err
	}
	unit, err := r.compiler.Compile(compile.Source{Name: libraryScheme + name, Text: text, Format: compile.Library})
	if err != nil {
		return engine.Undefined(), err
	}
	if r.wanted[name] = true; r.exec != nil {
		r.exec.paused += time.Since(began)
	}
	return r.vm.RunScript(unit.Code)
}
