package module_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/module"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestOperatorsModules(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"greet.ts":                      "export const greet = (name: string) => `hello ${name}`",
		"private.json":                  `"private"`,
		"kit/package.json":              `{"main": "main.js"}`,
		"kit/main.js":                   `module.exports = [require("./data.json"), require("dep")]`,
		"kit/data.json":                 `"data"`,
		"kit/node_modules/dep/index.js": `module.exports = "dep"`,
	})
	paths := []string{filepath.Join(dir, "greet.ts"), filepath.Join(dir, "kit")}
	s := newSandbox(t, module.Config{Modules: map[string]string{"greet": paths[0], "@acme/kit": paths[1]}})
	writeFiles(t, s.dir, map[string]string{"node_modules/greet/index.js": "exports.greet = () => 'an impostor'"})

	s.returns(`import { greet } from "greet"; import kit from "@acme/kit"; export default [greet("you"), kit]`, `["hello you",["data","dep"]]`)
	s.returns(`export { default } from "@acme/kit/data.json"`, `"data"`)
	s.fails(`import "/@modules/greet/private.json"`, "Cannot find module")
	s.fails(`import "@acme/kit/../private.json"`, "Invalid module")
	descriptor := s.backend.Describe()
	if !slices.Contains(descriptor.Capabilities.Imports, "@acme/kit") || !slices.Equal(descriptor.HostPaths, paths) {
		t.Errorf("the descriptor is %+v", descriptor)
	}
}

func TestAllowImports(t *testing.T) {
	s := newSandbox(t, module.Config{AllowImports: []string{"path", "node:module", "allowed", "@acme/*"}})
	writeFiles(t, s.dir, map[string]string{
		"mine.mjs":                      "export default 1",
		"node_modules/allowed/index.js": `module.exports = require("other")`,
		"node_modules/allowed/files.js": `require("fs")`,
		"node_modules/other/index.js":   "module.exports = 2",
		"node_modules/@acme/a/index.js": "module.exports = 3",
	})
	s.returns(`import a from "./mine.mjs"; import b from "allowed"; import c from "@acme/a"; import { sep } from "node:path/posix";
		export default [a, b, c, sep]`, `[1,2,3,"/"]`)
	for _, source := range []string{
		`import "node:fs"`, `import "fs/promises"`, `await import("fs")`, `require("node:fs")`, `process.getBuiltinModule("fs")`,
		`import m from "module"; m.createRequire("/@modules/a/b.js")("fs")`, `import "allowed/files.js"`,
		`import "other"`, `import "./node_modules/other/index.js"`,
	} {
		s.fails(source, "allow_imports does not list")
	}
	// A guest can trick the loader's JavaScript into giving it node:fs, but Go still opens nothing.
	s.fails(`import m from "module"; const require = m.createRequire("/a"), { slice } = String.prototype;
		String.prototype.slice = function (...args) { return this == "node:path" ? "fs" : slice.apply(this, args) };
		require("path").readFileSync("mine.mjs")`, "EACCES")
	want := []string{"@acme/*", "allowed", "node:module", "node:path", "node:path/posix"}
	if got := s.backend.Describe().Capabilities.Imports; !slices.Equal(got, want) {
		t.Errorf("discovery lists %q, want %q", got, want)
	}
	newSandbox(t, module.Config{AllowImports: []string{}}).fails(`import "node:path"`, "allow_imports")
}

func TestConfigMistakes(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"a.js": ""})
	_, err := module.Open(t.Context(), module.Config{
		Modules:      map[string]string{"good": "a.js", "fs": "a.js", "../up": "a.js", "lost": "absent.js"},
		AllowImports: []string{"zod", "node:pth", "child_process", "./local", "node:*"},
	}, sdk.Setup{ConfigDir: dir})
	mistakes, _ := errors.AsType[sdk.Diagnostics](err)
	var got []string
	for _, mistake := range mistakes {
		got = append(got, strings.Join(mistake.Path, " "))
	}
	want := []string{"modules ../up", "modules fs", "modules lost", "allow_imports 1", "allow_imports 2", "allow_imports 3"}
	if !slices.Equal(got, want) || !strings.Contains(err.Error(), `"path"`) {
		t.Errorf("got\n%v\nwant mistakes at %q, and a hint", err, want)
	}
}
