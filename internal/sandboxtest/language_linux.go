package sandboxtest

import (
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// program is a guest and what must come of it. It fails if and only if stderr is set.
type program struct{ source, input, stdout, value, stderr string }

func runPrograms(t *testing.T, d Driver, language sandbox.Language, kind string, files map[string]string, programs []program) {
	d.Open(t).Need(language.Programs()...)
	w := d.New(t)
	w.Config.Language = language
	for name, content := range files {
		w.Write(name, content)
	}
	if descriptor := w.Open().Describe(); descriptor.SourceKind != kind || !descriptor.Callable {
		t.Errorf("descriptor: %+v", descriptor)
	}
	for _, p := range programs {
		r := w.Run(p.source, Stdin(strings.NewReader("typed")), func(req *sdk.Request) {
			if p.input != "" {
				req.Input = []byte(p.input)
			}
		})
		if r.Stdout.String() != p.stdout || string(r.Value) != p.value || (r.ExitCode != 0) != (p.stderr != "") ||
			!strings.Contains(r.Stderr.String(), p.stderr) || p.stderr == "" && r.Stderr.String() != "" {
			t.Errorf("%.200s\ngot %.200q, value %.200s, exit %d, %s\n%.1500s", p.source, r.Stdout.String(), r.Value,
				r.ExitCode, r.Limit, r.Stderr.String())
		}
	}
}

func largeText() string { return `"` + strings.Repeat("é", 4<<20) + `"` }

func testJavaScriptKeepsTheModuleContract(t *testing.T, d Driver) {
	files := map[string]string{"lib/n.mjs": "export const n = 41;", "node_modules/p/index.js": "exports.five = 5;"}
	runPrograms(t, d, sandbox.JavaScript, "module", files, []program{
		{source: `import { n } from "./lib/n.mjs"; import { five } from "p"; console.log(await n + 1, five)`, stdout: "42 5\n"},
		{source: `export default async ({ a }) => ({ sum: a + 1 })`, input: `{"a":1}`, value: `{"sum":2}`},
		{source: "\ufeff#!/usr/bin/env node\r\nexport default [1, null]\r\n", value: `[1,null]`},
		{source: `export default (input) => input`, input: largeText(), value: largeText()},
		{source: `import fs from "node:fs"; setTimeout(() => console.log(fs.readFileSync(0, "utf8")), 5)`, stdout: "typed\n"},
		{source: "\n\nthrow new Error('boom')", stderr: "__exec__.mjs:3"},
		{source: `export default 1; setTimeout(() => { throw new Error("late") })`, stderr: "late"},
		{source: `export default { a: [1n] }`, stderr: "value.a[0]"},
		{source: `const a = { b: {} }; a.b.c = a; export default a`, stderr: "value.b.c"},
		{source: `await new Promise(() => {})`, stderr: "never"},
		{source: `console.log("ran")`, input: `["9007199254740993", 9007199254740993]`, stderr: "integer 9007199254740993"},
		{source: `import fs from "node:fs"; fs.writeSync(5, "{")`, stderr: "not valid JSON"},
	})
}

func testPythonCallsMain(t *testing.T, d Driver) {
	const guard = "\nif __name__ == '__main__':\n    main()\n"
	runPrograms(t, d, sandbox.Python, "python", map[string]string{"helper.py": "N = 41"}, []program{
		{source: "import helper\nprint(helper.N + 1, input(), __name__)", stdout: "42 typed __main__\n"},
		{source: "def main(input):\n    return {'sum': input['a'] + 1}", input: `{"a":1}`, value: `{"sum":2}`},
		{source: "\ufeffasync def main(input):\r\n    return [input]\r\n", value: `[null]`},
		{source: "def main(input):\n    return len(input)", input: largeText(), value: `4194304`},
		{source: "def main():\n    return 1", value: "1"},
		{source: "def main():\n    print('once')" + guard, stdout: "once\n"},
		{source: "import functools\n@functools.cache\ndef main(n):\n    return n + 1", input: "1", value: "2"},
		{source: "from unittest import main\nprint('imported')", stdout: "imported\n"},
		{source: "import multiprocessing as m\ndef f(n): return n * 2\ndef main(_):\n" +
			"    with m.get_context('fork').Pool(2) as p: return p.map(f, [1, 2])", value: "[2,4]"},
		{source: "def main(_):\n    raise ValueError('boom')", stderr: "line 2, in main\n    raise ValueError('boom')"},
		{source: "def main(_):\n    return float('nan')", stderr: "not JSON compliant"},
		{source: "x = (", stderr: "SyntaxError"},
	})
}
