package module_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/module"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestValues(t *testing.T) {
	s := newSandbox(t, module.Config{})
	for source, want := range map[string]string{
		``:                    ``,
		`export default null`: `null`,
		`export default { a: [1, "é😀\ud800"] }`:                                                     `{"a":[1,"é😀\ud800"]}`,
		`export default async (input) => typeof input`:                                              `"undefined"`,
		`export default new Promise((r) => setTimeout(r, 1, 5))`:                                    `5`,
		`export default { at: new Date(0), no: undefined, f() {} }`:                                 `{"at":"1970-01-01T00:00:00.000Z"}`,
		`const a = {}; export default [a, [a], a]`:                                                  `[{},[{}],{}]`,
		`export default [Object.assign(new Error("e"), { code: 1 })]`:                               `[{"name":"Error","message":"e","code":1}]`,
		`export default () => { setTimeout(process.exit); return 1 }`:                               `1`,
		`module.exports = () => require("path").join("a", "b")`:                                     `"a/b"`,
		`export default await require("fs/promises").readdir(__dirname)`:                            `[]`,
		`export default import.meta.url === "file://" + process.argv[1]`:                            `true`,
		`export default [process.env.HOME, process.cwd()]`:                                          `["/home/guest","/workspace"]`,
		`JSON.stringify = Promise.prototype.then = Array.prototype.push = null; export default [1]`: `[1]`,
	} {
		s.returns(source, want)
	}
}

func TestValuesThatJSONCannotCarry(t *testing.T) {
	s := newSandbox(t, module.Config{})
	for value, want := range map[string]string{
		`1n`:                                    "value is a BigInt",
		`{ rows: [{}, { "an id": 1n }] }`:       `value.rows[1]["an id"] is a BigInt`,
		`{ a: { b: {} }, c: NaN }`:              "value.c is NaN",
		`{ seen: new Set([1]) }`:                "value.seen is a Set",
		`[Promise.resolve()]`:                   "value[0] is a Promise",
		`[() => {}]`:                            "value[0] is a function",
		`((a) => ({ a: (a.b = [a], a) }))({})`:  "value.a.b[0] is a cycle back to value.a,",
		`Array(2000).fill().reduce((a) => [a])`: "nested more than 1000 deep",
	} {
		s.fails("export default () => ("+value+")", want)
	}
}

func TestInput(t *testing.T) {
	s := newSandbox(t, module.Config{})
	for input, wantError := range map[string]string{
		`{"a":[9007199254740992,-0.1,1e+300,"12345678901234567890123"],"__proto__":null}`: "",
		`{"a":[{"b":1},{"id":9007199254740993}]}`:                                         "input.a[1].id is 9007199254740993",
		`{"an id":-1152921504606846976}`:                                                  `input["an id"] is -1152921504606846976`,
		`1e999`:                                                                           "input is 1e999",
	} {
		got := s.request(sdk.Request{Source: `console.log("ran"); export default (input) => input`, Input: []byte(input)})
		if wantError == "" && string(got.Value) != input {
			t.Errorf("%s came back as %s\n%s", input, got.Value, got.stderr)
		}
		if wantError != "" && (got.ExitCode == 0 || got.stdout != "" || !strings.Contains(got.stderr, wantError)) {
			t.Errorf("%s gave %+v, want nothing run and %q", input, got, wantError)
		}
	}
}

func TestFailuresNameTheirPlace(t *testing.T) {
	s := newSandbox(t, module.Config{})
	writeFiles(t, s.dir, map[string]string{
		"typed.ts": "interface A {\n  a: string\n}\nenum E { X }\n\nexport function boom(a?: A): never {\n  throw new Error(E[0])\n}\n",
		"old.cjs":  "exports.boom = () => { throw new Error('old') }",
		"bad.mjs":  "let a;\nlet b = ;",
	})
	const entry = "/workspace/__exec__.mjs"
	for source, want := range map[string][]string{
		"\n  throw new TypeError('mine')":                       {"TypeError: mine\n    at " + entry + ":2:9\n"},
		"setTimeout(function late() {\n null.x })":              {"at late (" + entry + ":2:7)"},
		"Promise.reject(new Error('alone')); export default 1":  {"Error: alone", entry + ":1:16"},
		"export default async () => { throw 'text' }":           {"Uncaught 'text'"},
		"import { boom } from './typed.js'; boom()":             {"Error: X", "at boom (/workspace/typed.ts:7:9)", entry + ":1:36"},
		"type A = 1;\n\nconst a: A = 1;\n  throw new Error()":   {entry + ":4:9"},
		"import { boom } from './old.cjs'; boom()":              {"/workspace/old.cjs:1:30"},
		"import { absent } from './old.cjs'":                    {"does not provide an export named 'absent'"},
		"import { absent } from './typed.ts'":                   {"SyntaxError", "'absent'"},
		"import './bad.mjs'":                                    {"SyntaxError", "/workspace/bad.mjs:2:9"},
		"const a: number = ;":                                   {"SyntaxError", entry + ":1:19"},
		"\nimport net from 'net'":                               {"node:net", entry + ":2:17"},
		"import net from 'net'; /a<b>(c)/":                      {"node:net"},
		"import 'https://example.com/a.js'":                     {"'https://example.com/a.js'", "not URLs"},
		"import fs from 'fs/promises';\nawait fs.readFile('a')": {"ENOENT", entry + ":2:10"},
		"import assert from 'assert'; assert.ok(1 > 2)":         {"falsy value:\n\n  assert.ok(1 > 2)"},
		"await new Promise(() => {})":                           {"top-level await", "can never settle"},
		"export default () => new Promise(() => {})":            {"default export's promise", "can never settle"},
		"(1).toLocaleString('de-DE')":                           {"no data for the locale de-DE"},
	} {
		s.fails(source, want...)
	}
}

func TestAnErrorIsReportedOnce(t *testing.T) {
	s := newSandbox(t, module.Config{})
	const handler = `process.on("uncaughtException", (e) => console.log(e)); process.on("unhandledRejection", console.log);`
	for _, source := range []string{"throw 1", "await 0; throw 1", "export default () => { throw 1 }"} {
		if got := s.run(handler + source); got.stdout != "1\n" || got.ExitCode != 0 {
			t.Errorf("%s gave %+v", source, got)
		}
	}
}

func TestSourceAsPeopleSaveIt(t *testing.T) {
	s := newSandbox(t, module.Config{})
	for i, start := range []string{"\ufeff", "#!/usr/bin/env node\r\n", "\ufeff#!/usr/bin/env node\n", "// \xe9\r\n"} {
		source := start + "export default `a\r\nb`\r\n"
		s.returns(source, `"a\nb"`)
		writeFiles(t, s.dir, map[string]string{
			fmt.Sprint(i, ".mjs"): source, fmt.Sprint(i, ".ts"): source, fmt.Sprint(i, ".cjs"): start + "module.exports = `a\r\nb`",
		})
		for _, extension := range []string{"mjs", "ts", "cjs"} {
			s.returns(fmt.Sprintf("export { default } from './%d.%s'", i, extension), `"a\nb"`)
		}
	}
	writeFiles(t, s.dir, map[string]string{"a b.json": "\ufeff[1]\r\n", "package.json": "\ufeff{}"})
	s.returns(`import a from "./a%20b.json" assert { type: "json" }; export default a`, `[1]`)
}

func TestTypeScript(t *testing.T) {
	s := newSandbox(t, module.Config{})
	writeFiles(t, s.dir, map[string]string{
		"types.ts":     "export interface Shape { sides: number }",
		"lib/index.ts": "import { Shape } from '../types'; export const square = { sides: 4 } satisfies Shape",
	})
	for source, want := range map[string]string{
		`import { square } from "./lib"; export default square`:                                              `{"sides":4}`,
		`export default [...new Set<string>(["a"])]`:                                                         `["a"]`,
		`class A { constructor(private a: number) {} } export default new A(1)`:                              `{"a":1}`,
		`let n = 0; { using _ = { [Symbol.dispose]: () => n++ } } export default n`:                          `1`,
		`const twice = (f) => () => 2 * f(); class A { @twice m() { return 2 } } export default new A().m()`: `4`,
	} {
		s.returns(source, want)
	}
}

func TestDeepSource(t *testing.T) {
	s := newSandbox(t, module.Config{})
	for _, unit := range []string{"(", "[", "{a:", "`${", "!", "a=>", "a?b:", "a=", "if(a)", "if(a)\n", "if(a)b,c;else ", "a:", "new ", "A<B,", `(")",`, "a.b()."} {
		source := strings.Repeat(unit, 1<<15)
		writeFiles(t, s.dir, map[string]string{"deep.ts": source})
		s.fails("import './deep.ts'", "nested too deeply")
		s.fails("let a: 1;"+source, "nested too deeply")
		if got := s.run(source); got.ExitCode == 0 {
			t.Errorf("%q repeated ran", unit)
		}
	}
	var refusal *sdk.Refusal
	err := s.backend.(sdk.Preparer).Prepare(t.Context(), &sdk.Request{Source: strings.Repeat("[", 1001)})
	if !errors.As(err, &refusal) || refusal.Code != sdk.CodeTooDeep {
		t.Errorf("deep brackets gave %v", err)
	}
	s.returns("export default "+strings.Repeat("[", 900)+strings.Repeat("]", 900)+".length as number", "1")
}

func TestStandardInput(t *testing.T) {
	s := newSandbox(t, module.Config{})
	text := strings.Repeat("a line é\n", 50_000)
	for _, source := range []string{
		`let all = ""; for await (const piece of process.stdin.setEncoding("utf8")) all += piece; process.stdout.write(all)`,
		`import fs from "fs"; process.stdout.write(fs.readFileSync(0))`,
		`import fs from "fs"; fs.writeFileSync("/dev/stdout", fs.readFileSync("/dev/stdin", "utf8"))`,
		`import readline from "readline"; readline.createInterface(process.stdin).on("line", (line) => console.log(line))`,
		`process.stdin.pipe(process.stdout)`,
	} {
		if got := s.request(sdk.Request{Source: source, Stdin: strings.NewReader(text)}); got.stdout != text {
			t.Errorf("%s wrote %d bytes of %d\n%s", source, len(got.stdout), len(text), got.stderr)
		}
	}
	open, writer := io.Pipe()
	defer writer.Close()
	go fmt.Fprintln(writer, "first")
	const firstLine = `import readline from "readline"; const lines = readline.createInterface(process.stdin);
		lines.on("line", (line) => { console.log(line); lines.close() })`
	if got := s.request(sdk.Request{Source: firstLine, Stdin: open}); got.stdout != "first\n" {
		t.Errorf("with input left open, got %+v", got)
	}
}

func TestNothingCarriesOver(t *testing.T) {
	s := newSandbox(t, module.Config{})
	writeFiles(t, s.dir, map[string]string{"count.mjs": "export const state = { count: 0 }", "count.cjs": "exports.count = 0"})
	const source = `
		import fs from "node:fs"; import { state } from "./count.mjs"; import old from "./count.cjs";
		export default [globalThis.left, [].left, fs.left, process.env.LEFT, state.count++, old.count++, process.cwd(),
			process.umask(0), process.listenerCount("exit"), Error.stackTraceLimit, new Date(0).getHours(), fs.openSync(".")];
		globalThis.left = Object.prototype.left = fs.left = process.env.LEFT = Error.stackTraceLimit = 1;
		process.env.TZ = "Asia/Tokyo"; process.chdir("/"); process.on("exit", () => {});
		setInterval(() => console.log("still here"), 1000).unref(); console.group()`
	for range 3 {
		s.returns(source, `[null,null,null,null,0,0,"/workspace",18,0,10,0,3]`)
	}
	if a, b := s.run("export default Math.random()"), s.run("export default Math.random()"); string(a.Value) == string(b.Value) {
		t.Errorf("two guests drew %s", a.Value)
	}
	for _, n := range []string{"1", "2"} {
		writeFiles(t, s.dir, map[string]string{"edited.mjs": "export default " + n + strings.Repeat(" ", 1000)})
		s.returns(`export { default } from "./edited.mjs"`, n)
	}
}

// TestEveryBuiltinLoads also holds that each can be loaded between execs, which the second round does.
func TestEveryBuiltinLoads(t *testing.T) {
	s := newSandbox(t, module.Config{})
	var source strings.Builder
	for _, name := range s.backend.Describe().Capabilities.Imports {
		fmt.Fprintf(&source, "Object.values(await import(%q));\n", name)
	}
	source.WriteString(`for (const scope of [globalThis, Intl]) for (const name of Object.getOwnPropertyNames(scope)) scope[name];
		export default "loaded"`)
	for range 2 {
		s.returns(source.String(), `"loaded"`)
	}
}
