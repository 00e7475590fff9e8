import util from "node:util";

const log = console.log;
class Point { constructor() { this.x = 1; } static origin = 0; }
class Tagged extends Map { get [Symbol.toStringTag]() { return "Tag"; } }
class Custom { [util.inspect.custom](depth) { return `custom at ${depth}`; } }
const cycle = { name: "cycle", list: [] };
cycle.list.push(cycle, { cycle });
const bare = (error) => Object.assign(error, { stack: `${error.name}: ${error.message}` });

log(1, -0, 1n, NaN, "text", true, null, undefined, Symbol("s"), [], {}, [[]], "");
log(["it's", 'say "x"', `'"`, "'\"`", "a\nb\t\x01\\", "\ud800", "é😀"]);
log({ a: 1, "b-c": 2, 3: 3, [Symbol("k")]: 4, $: 5, get g() { return 1; }, set s(_) {}, get gs() { return 1; }, set gs(_) {} });
log({ a: { b: { c: { d: 1 }, e: [1], f: new Map([[1, 2]]), g: new Point(), h: {}, i: Object.create(null) } } });
log([1, , , 4], new Array(5), Object.assign([1], { extra: true }), (function () { return arguments; })(1, 2));
log(Array.from({ length: 120 }, (_, i) => i * 37));
log(Array.from({ length: 26 }, (_, i) => "abc".repeat((i % 4) + 1)));
log(Array.from({ length: 8 }, (_, id) => ({ id, tags: ["a", "b"] })));
log([[1, 2, [3, 4, [5, [6]]]], "x".repeat(80)], { long: "line one\nline two ".repeat(6) });
log(new Map([["a", { b: 1 }], [{ k: 1 }, new Set([1, "2"])]]), new Map(), new Set(), new WeakMap(), new Tagged([[1, 2]]));
log(new Map([[1, 2]]).entries(), new Map([[1, 2]]).keys(), new Set([1]).values(), [1].values(), (function* () {})());
log(Point, class extends Point {}, new Point(), function named() {}, () => {}, async function wait() {}, function* make() {});
log(Object.assign(() => {}, { p: 1 }), Math.max, Symbol.iterator, Object.assign(Object.create(null), { a: 1 }), Object.create({ a: 1 }));
log(new Date(0), new Date(NaN), /a/gi, new Number(1), new String("ab"), Object(1n), new Boolean(false), Math, JSON);
log(new Uint8Array([1, 2]), new Float64Array(0), new BigInt64Array(1), new ArrayBuffer(2), new DataView(new ArrayBuffer(1)));
const rejected = Promise.reject(2);
rejected.catch(() => {});
log(Promise.resolve({ a: 1 }), new Promise(() => {}), rejected, new Proxy({ a: 1 }, {}), new WeakRef(cycle.list));
log(cycle, { custom: new Custom() }, Buffer.from("hi"), Buffer.alloc(52), Buffer.alloc(0));
log(bare(new TypeError("bad")), { nested: bare(Object.assign(new Error("outer", { cause: "why" }), { code: 1 })) });
log(bare(new AggregateError([bare(new Error("a"))], "many")), bare(new (class Mine extends Error {})("mine")));
log("%s|%d|%i|%f|%j|%O|%c|%%|%s", "s", "42.5", 42.9, "1.5", { a: 1 }, { b: 2 }, "css", [1, [2, [3]]], "rest", { c: 3 });
log("%s %s %s %d %x %s", 1n, new Point(), { toString: () => "own" }, {});
log(util.inspect({ b: 1, a: { c: { d: { e: 1 } } } }, { depth: null, sorted: true }), util.inspect(cycle, { depth: 0 }));
log(util.inspect({ a: [1, 2], b: "x" }, { compact: false }), util.inspect([1, "a", null], { colors: true }));
log(util.inspect([1, 2, 3], { maxArrayLength: 1 }), util.inspect("abcdef", { maxStringLength: 2 }), util.inspect(1234567.5, { numericSeparator: true }));
log(util.inspect({ get a() { return 1; } }, { getters: true }), util.inspect([1], { showHidden: true }), util.inspect({ a: 1, b: 2 }, { breakLength: 5 }));
log(new URL("https://u:p@example.com:8080/a?b=1#c"), new AbortController(), new Blob(["abc"]));
