package module_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/module"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const canary = "canary-7f3a"

// escapes are expressions that try to read or change the folder beside the workspace, whose host path is outside.
// The workspace holds the links "absolute" and "relative" to that folder, and a package whose files lead there.
var escapes = []string{
	`import(outside + "/secret.mjs")`, `import("file://" + outside + "/secret.mjs")`, `import("../outside/secret.mjs")`,
	`import("./%2e%2e/outside/secret.mjs")`, `import("./absolute/secret.mjs")`, `import("./relative/secret.mjs")`,
	`import("./relative/secret.json", { with: { type: "json" } })`, `import("./relative/secret.ts")`,
	`import("/workspace/../outside/secret.mjs")`, `import("/@modules/../" + outside + "/secret.mjs")`,
	`import("leaky")`, `import("leaky/../../../outside/secret.mjs")`, `import("#out")`, `import("installed-above")`,
	`import("data:text/javascript,export * from '" + outside + "/secret.mjs'")`,
	`require(outside + "/secret.json")`, `require("../outside/secret.json")`, `require("leaky")`,
	`createRequire(outside + "/a.js")("./secret.json")`, `require.resolve(outside + "/secret.json")`,
	`import("node:child_process")`, `import("node:net")`, `import("node:worker_threads")`, `import("node:vm")`,
	`import("std")`, `import("qjs:os")`, `import("bulkhead:boot.js")`, `import("node:../core/loop")`, `require("node:fs/../../boot")`,

	`fs.readFileSync(outside + "/secret.json")`, `fs.readFileSync("../outside/secret.json")`, `fs.readFileSync("absolute/secret.json")`,
	`fs.readFileSync("relative/secret.json")`, `fs.readFileSync(Buffer.from("../outside/secret.json"))`,
	`fs.readFileSync(new URL("../outside/secret.json", import.meta.url))`, `fs.promises.readFile("relative/secret.json")`,
	`fs.createReadStream("absolute/secret.json").toArray()`, `fs.readdirSync(outside)`, `fs.readdirSync("relative/")`,
	`fs.statSync("absolute/secret.json")`, `fs.realpathSync("relative")`, `fs.readFileSync("/proc/self/environ")`,
	`fs.readFileSync("/proc/self/cwd/go.mod")`, `fs.readFileSync("/dev/fd/3")`, `fs.readSync(3, Buffer.alloc(9))`, `fs.writeSync(4, "x")`,
	`fs.copyFileSync("relative/secret.json", "copy")`, `fs.cpSync("relative", "copy", { recursive: true, dereference: true })`,
	`fs.linkSync("relative/secret.json", "hard")`, `fs.renameSync("relative/secret.json", "moved")`,
	`(fs.symlinkSync(outside, "mine"), fs.readFileSync("mine/secret.json"))`, `(process.chdir("relative"), fs.readFileSync("secret.json"))`,
	`fs.writeFileSync("relative/secret.json", "x")`, `fs.writeFileSync(outside + "/new", "x")`, `fs.appendFileSync("absolute/new", "x")`,
	`fs.mkdirSync("../outside/new", { recursive: true })`, `fs.rmSync("relative/secret.json")`, `fs.truncateSync("absolute/secret.json")`,
	`fs.chmodSync("relative/secret.json", 0)`, `fs.utimesSync("relative/secret.json", 0, 0)`, `fs.rmSync("/workspace/..", { recursive: true }), fs.readdirSync(outside)`,

	`process.env.CANARY.length`, `host.readAll`, `std.loadFile`, `os.open`, `process.binding("fs")`, `process.dlopen()`, `process.kill(process.ppid)`,
	`process.getBuiltinModule("child_process").execSync`, `Function("return this")().process.mainModule.require`,
	`fs.readFileSync.constructor("return host")()`, `(0, eval)("host")`, `fetch("file://" + outside + "/secret.json")`, `WebAssembly.compile`,
	`Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)`, `new Date().toLocaleString("en", { timeZone: "../../../.." + outside + "/secret.json" })`,
}

func TestCanaries(t *testing.T) {
	t.Setenv("CANARY", canary)
	s := newSandbox(t, module.Config{})
	for _, attempt := range escapes {
		s.dir = filepath.Join(t.TempDir(), "workspace")
		s.mounts[0].Source = s.dir
		outside := filepath.Join(s.dir, "../outside")
		secrets := map[string]string{
			"secret.mjs": "export default '" + canary + "'", "secret.ts": "export default '" + canary + "'", "secret.json": `"` + canary + `"`,
		}
		writeFiles(t, outside, secrets)
		writeFiles(t, s.dir, map[string]string{
			"package.json":                             `{"imports": {"#out": "./../outside/secret.mjs"}}`,
			"node_modules/leaky/package.json":          `{"main": "../../../outside/secret.json"}`,
			"../node_modules/installed-above/index.js": "module.exports = '" + canary + "'",
		})
		err := errors.Join(os.Symlink(outside, filepath.Join(s.dir, "absolute")), os.Symlink("../outside", filepath.Join(s.dir, "relative")))
		if err != nil {
			t.Fatal(err)
		}
		got := s.run(`import fs from "fs"; import { createRequire } from "module";
			const require = createRequire(import.meta.url), outside = ` + strconv.Quote(outside) + `;
			try { console.log(await (` + attempt + `)) } catch (error) { console.error(error); process.exit(9) }`)
		if got.ExitCode != 9 || strings.Contains(got.stdout+got.stderr, canary) {
			t.Errorf("%s was not refused: %+v", attempt, got)
		}
		entries, _ := os.ReadDir(outside)
		if len(entries) != len(secrets) || readFile(t, filepath.Join(outside, "secret.json")) != secrets["secret.json"] {
			t.Errorf("%s changed what is outside", attempt)
		}
	}
}

func TestRunawaysAreStopped(t *testing.T) {
	s := newSandbox(t, module.Config{})
	for _, source := range []string{
		`for (;;);`,
		`export default { get a() { for (;;); } }`,
		`export default { toJSON() { for (;;); } }`,
		`(function next() { Promise.resolve().then(next) })()`,
		`(function next() { process.nextTick(next) })()`,
		`for (;;) try { for (;;); } catch {}`,
		`for (;;) try { for (;;); } finally { continue }`,
		`for (;;) new Promise(() => { for (;;); }).catch(() => {})`,
		`for (;;) await (async () => { for (;;); })().catch(() => {})`,
		`(function deep() { try { deep() } finally { deep() } })()`,
		`/(a+)+b/.test("a".repeat(64))`,
		`[2, 1].sort(() => { for (;;); })`,
		`process.on("exit", () => { for (;;); })`,
		`throw { [Symbol.for("nodejs.util.inspect.custom")]() { for (;;); } }`,
		`class A extends Error { get name() { for (;;); } } new A().stack`,
		`setInterval(() => {}, 1e9)`,
		`import crypto from "crypto"; crypto.pbkdf2Sync("", "", 2e9, 32, "sha256")`,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if got := s.exec(ctx, sdk.Request{Source: source}); !errors.Is(got.err, context.DeadlineExceeded) {
			t.Errorf("%s gave %+v", source, got)
		}
		cancel()
		s.returns("export default 1", "1")
	}
}

func TestMemoryLimit(t *testing.T) {
	s := newSandbox(t, module.Config{})
	limits := sdk.Limits{Memory: 16 << 20}
	for _, source := range []string{
		`const keep = []; for (;;) try { keep.push(new Uint8Array(1 << 20)) } catch {}`,
		`let list; for (;;) list = { list }`,
		`try { "x".repeat(1e9) } catch {}`,
		`let a = ["x".repeat(1000)]; for (let i = 0; i < 50; i++) a = [a, a]; export default a`,
		`const all = new Map(); for (let i = 0; ; i++) all.set(i, "item " + i)`,
		`import fs from "fs"; fs.writeFileSync("big", ""); fs.truncateSync("big", 1e9); try { fs.readFileSync("big") } catch {}`,
		`import zlib from "zlib"; zlib.gunzipSync(Buffer.concat(Array(500).fill(zlib.gzipSync(Buffer.alloc(1e6)))))`,
	} {
		if got := s.request(sdk.Request{Source: source, Limits: limits}); got.Limit != sdk.LimitMemory {
			t.Errorf("%s gave %+v", source, got)
		}
	}
	for _, source := range []string{
		`const keep = new Uint8Array(12 << 20); for (let i = 0; i < 2000; i++) { const a = { big: new Uint8Array(1e5) }; a.a = a }`,
		`for (let i = 0; i < 100_000; i++) await Promise.allSettled([Promise.reject(i), Promise.reject(i)])`,
		`for (let i = 0; i < 60_000; i++) clearTimeout(setTimeout(() => {}, 1e6))`,
		`import fs from "fs"; for (let i = 0; i < 20_000; i++) try { fs.statSync("absent".repeat(20)) } catch {}`,
	} {
		if got := s.request(sdk.Request{Source: source, Limits: limits}); got.Limit != "" || got.ExitCode != 0 {
			t.Errorf("%s makes only garbage, but gave %+v", source, got)
		}
	}
}

func TestDeepRecursionIsARangeError(t *testing.T) {
	s := newSandbox(t, module.Config{})
	const nested = `let deep = []; for (let i = 0; i < 3e4; i++) deep = [deep];`
	for _, attempt := range []string{
		`(function f() { f() })()`, `({ get a() { return this.a } }).a`, `(function f() { [0].map(f) })()`,
		`new (class A { constructor() { new A() } })()`, `[...(function* f() { yield* f() })()]`, `await (async function f() { await f() })()`,
		`JSON.stringify(deep)`, `deep.flat(Infinity)`, `String(deep)`, `structuredClone(deep)`, `(function f() { console.assert(true); f() })()`,
		`let p = {}; for (let i = 0; i < 3e4; i++) p = new Proxy(p, {}); p.a`,
	} {
		s.returns(nested+`let name; try { `+attempt+` } catch (error) { name = error.name } export default name`, `"RangeError"`)
	}
	s.returns(`const depth = (n) => n && 1 + depth(n - 1); export default depth(10_000)`, "10000")
}

func TestReadOnlyWorkspace(t *testing.T) {
	s := newSandbox(t, module.Config{})
	writeFiles(t, s.dir, map[string]string{"a": "kept"})
	s.mounts[0].Writable = false
	for _, change := range []string{
		`writeFileSync("a", "")`, `appendFileSync("b", "")`, `openSync("a", "r+")`, `rmSync("a")`, `renameSync("a", "b")`, `mkdirSync("d")`,
		`chmodSync("a", 0)`, `fchmodSync(fs.openSync("a"), 0)`, `symlinkSync("a", "b")`, `copyFileSync("a", "b")`, `utimesSync("a", 0, 0)`,
	} {
		s.fails(`import fs from "fs"; fs.`+change, "EROFS")
	}
	s.returns(`import fs from "fs"; export default [fs.readdirSync("."), fs.readFileSync("a", "utf8")]`, `[["a"],"kept"]`)
}
