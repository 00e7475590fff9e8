const place = (error) => error.stack.split("\n").slice(0, 2).join(" ").replace(/\S*\/[^/]*mjs/, "");
class Mine extends Error {
  constructor(message) {
    super(message);
    this.name = "Mine";
  }
}
const attempts = [
  () => null.x,
  () => undefined.y,
  () => { ({}).a.b = 1; },
  () => absent,
  () => { const o = { a: {} }; o.a.b(); },
  () => { early; let early; },
  () => new Array(-1),
  () => 1n + 1,
  () => new Date(NaN).toISOString(),
  () => [].reduce(() => {}),
  () => decodeURIComponent("%"),
  () => Object.keys(null),
  ...["", '{"a":', "{bad", '{"a":1', '{"a":1,}', '{"a" 1}', "[1", "[1,]", "[1 2]", "{} x", "abc", "tru", "nul!", '"open', '"a\nb"', '"\\x"', '"\\u12"', "-", "1.", "1e", "01",
    undefined, {}, "<!DOCTYPE html><html><body>", `[${"1, ".repeat(9)}oops${", 1".repeat(9)}]`, `[${"1, ".repeat(9)}'a']`].map((text) => () => JSON.parse(text)),
  () => JSON.stringify(1n),
  function deep() { deep(); },
];
for (const attempt of attempts) {
  try {
    attempt();
  } catch (error) {
    console.log(error.name, error instanceof Error, error.message);
  }
}
function make() {
  return new Error("made");
}
console.log(place(make()), place(new Mine("mine")), new TypeError("not a function").message);
const holder = { message: "held" };
Error.captureStackTrace(holder);
console.log(place(holder), Object.keys(make()), JSON.stringify(make()));
Error.stackTraceLimit = 0;
console.log(new Mine("shown"), Object.freeze(make()).stack);
console.log(make().stack);
throw new Mine("uncaught");
