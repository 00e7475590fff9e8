// Package module_test runs the module backend through a real host, in locked worker processes.
package module_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func js(source string) host.Request { return host.Request{Kind: "module", Source: source} }

func returns(t *testing.T, h *hosttest.Host, req host.Request, want string) {
	t.Helper()
	if result := h.Run(req); result.Status != host.Completed || string(result.Value) != want {
		t.Errorf("%.200s\ngave %s %.200s, want %s\n%s%.2000s", req.Source, result.Status, result.Value, want, result.Message, result.Stderr)
	}
}

func TestSharesTheWorkspaceWithTheShell(t *testing.T) {
	h := hosttest.Open(t, "")
	h.Output(host.Request{Source: `mkdir lib; echo 'export const n: number = 41' > lib/n.ts; printf 'a\nb' > hits.txt`})
	req := js(`import fs from "node:fs/promises"; import { n } from "./lib/n.ts";
		export default async ({ f }) => { await fs.writeFile("/tmp/n", String(n + 1)); return (await fs.readFile(f, "utf8")).split("\n") }`)
	req.Input = []byte(`{"f": "hits.txt"}`)
	returns(t, h, req, `["a","b"]`)
	if got := h.Output(host.Request{Source: "cat /tmp/n"}); got != "42" {
		t.Errorf("the shell read %q", got)
	}
}

// TestWorksWhileLocked uses all that might want a system call or a file which a locked worker lacks.
func TestWorksWhileLocked(t *testing.T) {
	h := hosttest.Open(t, "")
	req := js(`import crypto from "crypto"; import fs from "fs"; import zlib from "zlib";
		fs.writeFileSync("a", zlib.gzipSync(crypto.randomBytes(5e6))); fs.chmodSync("a", 0o600); fs.mkdirSync("d");
		export default [new Date(0).getHours(), new Date(0).toLocaleTimeString("en-GB", { timeZone: "Europe/Paris" }),
			zlib.gunzipSync(fs.readFileSync("a")).length, fs.statSync("d").mode & 0o777, fs.readFileSync(0, "utf8")] as unknown`)
	req.Env, req.Stdin = map[string]string{"TZ": "Asia/Tokyo"}, strings.NewReader("in")
	returns(t, h, req, `[9,"01:00:00",5000000,493,"in"]`)
}

func TestBudgets(t *testing.T) {
	h := hosttest.Open(t, "")
	for _, c := range []struct {
		limit  sdk.Limit
		limits host.Limits
		source string
	}{
		{sdk.LimitTimeout, host.Limits{Timeout: 100 * time.Millisecond}, `for (;;);`},
		// The engine never polls inside this, so the host has to kill the worker.
		{sdk.LimitTimeout, host.Limits{Timeout: 100 * time.Millisecond}, `Array.prototype.includes.call({ length: 2 ** 53 - 1 }, 1)`},
		{sdk.LimitCPU, host.Limits{CPU: 100 * time.Millisecond}, `for (;;) await 0`},
		{sdk.LimitMemory, host.Limits{Memory: 64 << 20}, `const keep = []; for (;;) try { keep.push(new Uint8Array(1 << 20).fill(1)) } catch {}`},
		{sdk.LimitOutput, host.Limits{Output: 1 << 16}, `for (;;) try { console.log("flood") } catch {}`},
		{sdk.LimitOutput, host.Limits{Output: 1 << 16}, `export default "x".repeat(1e6)`},
		{sdk.LimitDisk, host.Limits{Disk: 1 << 20}, `import fs from "fs"; for (;;) try { fs.appendFileSync("f", Buffer.alloc(1e5)) } catch {}`},
	} {
		req := js(c.source)
		req.Limits = c.limits
		h.Killed(req, c.limit)
		returns(t, h, js("export default 1"), "1")
	}
	recursing := js(`function f() { f() } try { f() } catch (error) { var name = error.name } export default name`)
	for _, recursing.Limits.Memory = range []int64{256 << 20, 32 << 20, 64 << 20} {
		returns(t, h, recursing, `"RangeError"`)
	}
}

func TestLargeAndDeepRequests(t *testing.T) {
	h := hosttest.Open(t, "")
	filler := strings.Repeat("x", 16<<20-100)
	req := js(`const text = "` + filler + `"; export default (input) => text.length + input.length`)
	req.Input = []byte(`"` + filler + `"`)
	returns(t, h, req, fmt.Sprint(2*len(filler)))
	_ = h.Refused(js(strings.Repeat("(", 1<<20)), sdk.CodeTooDeep)
}

func TestAccess(t *testing.T) {
	h := hosttest.Open(t, `
		backend "write" { plugin = "module" }
		backend "read" {
			plugin = "module"
			access = "read"
		}
		backend "none" {
			plugin = "module"
			access = "none"
		}`)
	h.Output(host.Request{Backend: "write", Source: `require("fs").writeFileSync("a.mjs", "export default 1")`})
	const probe = `import fs from "fs/promises"; const code = (error) => error.code;
		export default [await fs.readdir("."), await import("./a.mjs").then((a) => a.default, code), await fs.writeFile("b", "").catch(code)]`
	returns(t, h, host.Request{Backend: "read", Source: probe}, `[["a.mjs"],1,"EROFS"]`)
	returns(t, h, host.Request{Backend: "none", Source: probe}, `[[],"ERR_MODULE_NOT_FOUND","EROFS"]`)
}

func TestOperatorsModulesBesideTheConfig(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, os.DirFS("testdata"))
	if err != nil {
		t.Fatal(err)
	}
	h := hosttest.OpenWith(t, host.Options{ConfigFile: filepath.Join(dir, "config.hcl")})
	returns(t, h, js(`import { shout } from "shout"; import { twice } from "kit"; export default twice(shout("a"))`), `"AA"`)
	if result := h.Run(js(`import "node:fs"`)); !strings.Contains(result.Stderr, "allow_imports") {
		t.Errorf("an import that is not allowed gave %+v", result)
	}
}

func TestCompiledCodeOutlivesAWorker(t *testing.T) {
	options := host.Options{DataDir: t.TempDir(), ConfigText: []byte(`backend "js" { plugin = "module" }`)}
	first := hosttest.OpenWith(t, options)
	first.Output(js(`require("fs").writeFileSync("a.ts", "\nexport const line = (): string => new Error().stack.split(':').at(-2)")`))
	const source = `import { line } from "./a.ts"; Error.stackTraceLimit = 1; export default line`
	returns(t, first, js(source), `"2"`)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	returns(t, hosttest.OpenWith(t, options), js(source), `"2"`)
}

func TestIdleWorkerGivesMemoryBack(t *testing.T) {
	testenv.Need(t, runtime.GOOS == "linux", "only Linux reports a worker's private memory")
	h := hosttest.Open(t, `backend "js" { plugin = "module" }`)
	h.Output(js(`import "fs"; import "stream"; const rows: object[] = Array.from({ length: 5e5 }, (_, id) => ({ id }));
		try { (function f() { f() })() } catch {} console.log(rows[0], Buffer.alloc(5e7, "é").toString("base64").length)`))
	h.Output(js(""))
	var most int64
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		most = 0
		for _, pid := range proc.Descendants(os.Getpid()) {
			if meter, err := proc.NewMeter(pid); err == nil {
				most = max(most, meter.Memory())
				meter.Close()
			}
		}
		if most > 0 && most <= 10<<20 {
			return
		}
	}
	t.Errorf("the largest idle worker holds %d KiB", most>>10)
}
