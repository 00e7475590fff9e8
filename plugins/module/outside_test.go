package module_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testweb"
	"github.com/bulkhead-run/bulkhead/plugins/module"
)

func TestImportingTools(t *testing.T) {
	s := newSandbox(t, module.Config{AllowImports: []string{}})
	s.tools = &testweb.Tools{}
	writeFiles(t, s.dir, map[string]string{"all.mjs": `export * from "tools:kit"; export * as kit from "tools:kit"`})
	for _, source := range []string{
		`import { echo } from "tools:kit"; export default echo({ a: 1 })`,
		`import { "say-it" as say } from "tools:kit"; export default say({ a: 1 })`,
		`import * as kit from "tools:kit"; export default kit["say-it"]({ a: 1 })`,
		`import kit, { echo } from "tools:kit"; export default kit.echo === echo && kit.echo({ a: 1 })`,
		`import kit, * as all from "tools:kit"; export default all.default === kit && all.echo({ a: 1 })`,
		`const { echo } = await import("tools:kit"); export default echo({ a: 1 })`,
		`module.exports = require("tools:kit").echo({ a: 1 })`,
		`import { echo, kit } from "./all.mjs"; export default echo({ a: 1 }).then(kit.echo)`,
	} {
		s.returns(source, `{"a":1}`)
	}
	s.returns(`import * as kit from "tools:kit"; export default [Object.keys(kit), "echo" in kit, "x" in kit]`,
		`[["echo","say-it","meet","hang"],true,false]`)
	s.returns(`import { nothing } from "tools:nowhere"; export default typeof nothing`, `"function"`)
}

func TestCallingTools(t *testing.T) {
	s := newSandbox(t, module.Config{})
	tools := &testweb.Tools{}
	s.tools = tools
	const kit = `import * as kit from "tools:kit"; `
	s.returns(kit+`export default kit.echo()`, `{}`)
	s.returns(kit+`export default Promise.all([kit.meet(), kit.meet()])`, `["met","met"]`)
	s.returns(kit+`const { id, n } = await kit.echo({ id: 2n ** 63n + 1n, n: 1.5 }); export default [typeof id, String(id), n]`,
		`["bigint","9223372036854775809",1.5]`)
	s.returns(kit+`export default kit.other().catch((e) => [e.name, e.tool, e.message])`,
		`["ToolError","kit.other","kit.other: no such tool is granted"]`)
	s.fails(kit+`await kit.other()`, "ToolError: kit.other: no such tool is granted")
	s.fails(kit+`await kit.echo({ a: [new Map()] })`, "arguments.a[0] is a Map")

	s.returns(kit+`kit.hang(); await kit.echo(); process.exit(0)`, "")
	tools.AwaitHung(t)
}

func TestFetchFailures(t *testing.T) {
	s := newSandbox(t, module.Config{})
	s.fails(`await fetch("https://a.test/")`, "TypeError: fetch failed: this backend has no network")

	s.web = testweb.Start(t, testweb.Pages())
	const why = `.catch((e) => [e.message, e.cause.code, e.cause.message])`
	const refused = `["fetch failed: refused a.test: it is not allowed","ERR_NETWORK_REFUSED","refused a.test: it is not allowed"]`
	s.returns(`export default fetch("https://a.test/")`+why, refused)
	s.returns(`export default fetch(process.env.URL + "/redirect?to=https://a.test/")`+why, refused)
	s.returns(`export default fetch("https://resolve.test/")`+why, `["fetch failed","ENOTFOUND","resolve.test failed at that step"]`)
	s.returns(`export default fetch(process.env.URL + "/redirect?status=307", { method: "PUT", body: new Blob(["a"]).stream(), duplex: "half" })`+why,
		`["fetch failed",null,"a stream can't be sent twice"]`)
	s.returns(`export default (await fetch(process.env.URL + "/text?body=not gzip at all&h=Content-Encoding:gzip")).text()`+why,
		`["terminated","UND_ERR_SOCKET","gzip: invalid header"]`)
	// A body that nobody reads does not keep the exec running.
	s.returns(`export default (await fetch(process.env.URL + "/stall?body=x")).status`, "200")
}
