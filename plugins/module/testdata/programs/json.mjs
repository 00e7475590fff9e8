// Plain data takes a faster path than the rest. A replacer forces the other one, and both must agree.
let seed = 1;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
const pick = (items) => items[random(items.length)];
const text = () => Array.from({ length: random(5) }, () => pick([..."a1 \"\\\n\v\b\0\x7fé€😀\u2028", "\ud800", "\udc00"])).join("");
const leaves = [0, -0, 7, -1.5, 1 / 3, 1e21, 123e18, 1e-6, 1e-7, 2 ** 53, NaN, true, false, null, undefined];
const oddities = [
  () => new Date(0), () => new Array(2), () => Object.assign([1], { length: 3 }), () => ({ b: 1, 2: 2, 1: 1 }), () => ({ get a() { return 1; } }),
  () => ({ toJSON: () => 5 }), () => Object.assign([], { toJSON: () => 6 }), () => ({ [Symbol()]: 1 }), () => Object.create({ toJSON: () => 7 }),
  () => Object.defineProperty({ a: 1 }, "hidden", { value: 2 }), () => Object("boxed"), () => Object.freeze([1, 2]), () => new Proxy({ a: 1 }, {}),
  () => ((object) => (delete object.a, object))({ a: 1, b: 2 }), () => "rope".repeat(200) + text() + "rope".repeat(3000), () => "ab".match(/a/),
];
function make(depth) {
  const kind = random(depth > 0 ? 12 : 6);
  if (kind < 6) return kind < 3 ? text() : kind < 5 || random(4) ? pick(leaves) : pick(oddities)();
  const items = Array.from({ length: random(4) }, () => make(depth - 1));
  return kind < 9 ? items : Object.fromEntries(items.map((item) => [text(), item]));
}

let agreed = 0;
for (let i = 0; i < 3000; i++) {
  const [value, space] = [make(3), pick([undefined, 2, "\t", -1, 20, 1.5, null])];
  if (JSON.stringify(value, null, space) === JSON.stringify(value, (_, item) => item, space)) agreed++;
  else console.log(value);
}
console.log(agreed, JSON.stringify({ a: [1, {}, []], b: "é\n" }, null, 1));
Array.prototype.toJSON = () => "replaced";
console.log(JSON.stringify({ a: [] }));
