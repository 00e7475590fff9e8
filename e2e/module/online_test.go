package module_test

import (
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/testweb"
)

func TestFetchGoesThroughTheGateway(t *testing.T) {
	h := hosttest.Online(t, "module", testweb.Pages())
	const text = `const text = async (...args) => (await fetch(...args)).text(); export default `
	for source, want := range map[string]string{
		`text("https://example.com/text?body=x&coding=br")`:                                                                      `"x"`,
		`(await text("https://example.com/echo", { method: "PUT", body: new Blob(["in"]).stream(), duplex: "half" })).slice(-3)`: `"\nin"`,
		`/^Authorization/m.test(await text("https://api.example.com/echo"))`:                                                     "true",
		`(await text("https://api.example.com/echo")).includes("` + hosttest.Secret + `")`:                                       "false",
		`/^Authorization/m.test(await text("https://api.example.com/redirect?to=https://example.com/echo"))`:                     "false",
		`text("https://example.com/cut").catch((e) => e.message)`:                                                                `"terminated"`,
		`text("https://example.com/stall", { signal: AbortSignal.timeout(50) }).catch((e) => e.name)`:                            `"TimeoutError"`,
		`text("https://example.com/redirect?to=https://other.example.org/").catch((e) => e.message.slice(0, 39))`:                `"fetch failed: refused other.example.org"`,
		// There are more of these than an exec may have connections, and none is read until all have begun.
		`(await Promise.all(Array.from({ length: 70 }, () => fetch("https://example.com/file?size=1500000")))).length`: "70",
	} {
		returns(t, h, js(text+source), want)
	}
}

func TestBodiesAreLargerThanMemory(t *testing.T) {
	req := js(`const { body } = await fetch("https://example.com/file?size=100000000");
		export default parseInt(await (await fetch("https://example.com/digest", { method: "PUT", body, duplex: "half" })).text())`)
	req.Limits = host.Limits{Memory: 64 << 20, Timeout: time.Minute}
	returns(t, hosttest.Online(t, "module", testweb.Pages()), req, "100000000")
}

func TestResponsesThatAreDroppedUnreadAreReleased(t *testing.T) {
	req := js(`let ok = 0; for (let i = 0; i < 200; i++) ok += (await fetch("https://example.com/file?size=3000000")).ok; export default ok`)
	req.Limits = host.Limits{Memory: 192 << 20, Timeout: time.Minute}
	returns(t, hosttest.Online(t, "module", testweb.Pages()), req, "200")
}

func TestTools(t *testing.T) {
	h := hosttest.Online(t, "module", testweb.Pages())
	const math = `import * as math from "tools:math"; export default `
	returns(t, h, js(math+`Object.keys(math)`), `["add","guarded"]`)
	returns(t, h, js(math+`(await Promise.all(Array.from({ length: 500 }, (_, a) => math.add({ a, b: 1 })))).at(-1)`), "500")
	returns(t, h, js(math+`String(await math.add({ a: 2n ** 60n, b: 1 }))`), `"1152921504606846977"`)
	returns(t, h, js(math+`Promise.all([math.hidden(), math.add({ a: "1" })].map((call) => call.catch((e) => e.tool)))`), `["math.hidden","math.add"]`)

	// The wait for an approval is not the guest's time.
	req := js(math + `math.guarded({ a: 1, b: 1 })`)
	req.Limits.Timeout = hosttest.ApprovalTime - time.Millisecond
	returns(t, h, req, "2")
}

func TestNothingIsGrantedByDefault(t *testing.T) {
	returns(t, hosttest.Open(t, ""), js(`import { b } from "tools:a";
		export default Promise.all([fetch("https://example.com"), b()].map((call) => call.catch((e) => e.message)))`),
		`["fetch failed: this backend has no network","a.b: this backend is granted no tools"]`)
}
