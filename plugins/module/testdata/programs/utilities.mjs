import assert from "node:assert";
import strict from "node:assert/strict";
import EventEmitter, { on, once } from "node:events";
import util from "node:util";

const log = console.log;
const attempt = async (action) => { try { log(await action()); } catch (error) { log(error.name, error.code, error.message); } };

const emitter = new EventEmitter();
emitter.once("a", (x) => log("once", x)).on("a", function (x) { log("on", x, this === emitter); }).prependListener("a", () => log("first"));
log(emitter.emit("a", 1), emitter.emit("a", 2), emitter.emit("b"), emitter.listenerCount("a"), emitter.eventNames(), emitter.removeAllListeners().eventNames());
await attempt(() => emitter.emit("error", "text"));
setImmediate(() => [1, 2].forEach((n) => emitter.emit("n", n, "x")));
const [first, iterator] = [once(emitter, "n"), on(emitter, "n")];
for await (const [n] of iterator) if (log(n) ?? n === 2) break;
function Old() { EventEmitter.call(this); }
util.inherits(Old, EventEmitter);
log(await first, new Old().on("x", () => {}).emit("x"));

const target = new EventTarget();
target.addEventListener("go", (event) => log(event.type, event.detail, event.target === target, event.preventDefault()), { once: true });
log(target.dispatchEvent(new CustomEvent("go", { detail: 1, cancelable: true })), target.dispatchEvent(new Event("go")));
const controller = new AbortController();
const either = AbortSignal.any([controller.signal]);
either.onabort = () => log("aborted", either.reason.name, either.reason instanceof DOMException, either.reason.code);
controller.abort();

for (const action of [
  () => assert.ok(0, "mine"), () => assert.equal(1, "1"), () => assert.equal(1, 2), () => strict.equal(1, "1"),
  () => assert.notStrictEqual(1, 1), () => strict.deepEqual({ a: 1, b: [1, 2] }, { a: 1, b: [1, 3] }), () => assert.deepEqual([1], ["1"]),
  () => assert.throws(() => {}), () => assert.throws(() => { throw new TypeError("x"); }, RangeError), () => assert.match("a", /b/),
  () => assert.throws(() => { throw new TypeError("x"); }, { name: "TypeError", message: /x/ }), () => assert.rejects(async () => {}),
  () => assert.rejects(Promise.reject(new Error("boom")), /boom/), () => assert.fail(), () => assert.ifError(new Error("e")),
]) await attempt(action);
const loop = () => { const a = []; a.push(a); return a; };
log([[NaN, NaN], [0, -0], [new Date(1), new Date(2)], [new Set([{ a: 1 }]), new Set([{ a: 1 }])], [new Map([[1, [2]]]), new Map([[1, [3]]])], [loop(), loop()],
  [[, 1], [undefined, 1]], [Object.create(null), {}], [Buffer.of(1), Buffer.of(1)], [new Error("a"), new Error("b")], [{ a: undefined }, {}]].map(([a, b]) => +util.isDeepStrictEqual(a, b)).join(""));

const original = { date: new Date(0), map: new Map([[1, new Set([/a/g])]]), bytes: Uint8Array.of(1), big: 1n, point: new (class P { x = 1; })(), holes: [, 1] };
original.self = original;
log(structuredClone(original), structuredClone(new RangeError("r")) instanceof RangeError);
await attempt(() => structuredClone({ f() {} }));

const options = { verbose: { type: "boolean", short: "v" }, name: { type: "string", short: "n", multiple: true }, level: { type: "string", default: "1" } };
log(util.parseArgs({ args: ["-vna", "--name=b", "file", "--", "-x"], options, allowPositionals: true }));
await attempt(() => util.parseArgs({ args: ["--other"], options }));
log(await util.promisify((a, done) => done(null, a + 1))(1), util.types.isPromise(first), util.types.isUint8Array(Buffer.of()), util.stripVTControlCharacters("\x1b[1mb\x1b[0m"));
util.callbackify(async () => "called back")(log);
performance.mark("a", { startTime: 1 });
log(performance.measure("m", { start: "a", end: 3 }).duration);
const counted = new EventEmitter().on("a", log).on("a", log).on("b", log).off("b", log).off("c", log);
log(counted._eventsCount, structuredClone(Object.assign(new Error(), { name: "constructor" })).name, new TextDecoder("windows-1250").decode(Uint8Array.of(0x81)).charCodeAt(0));
