// Turns a guest's result or a tool's arguments into JSON, and refuses what JSON would silently lose.

const { stringify, rawJSON } = /** @type {any} */ (JSON);
const maxDepth = 1000;

/** One object or array on the way down to the value at hand. */
class Step {
  /** The holder is what is written out in place of the source, and most often the same. */
  constructor(parent, key, source, holder) {
    this.parent = parent;
    this.key = key;
    this.source = source;
    this.holder = holder;
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get path() {
    if (!this.parent) return this.key;
    if (Array.isArray(this.parent.holder)) return `${this.parent.path}[${this.key}]`;
    return this.parent.path + (/^[A-Za-z_$][\w$]*$/.test(this.key) ? `.${this.key}` : `[${stringify(this.key)}]`);
  }
}

const remedies = {
  __proto__: null,
  Map: "Convert it with Object.fromEntries",
  Set: "Spread it into an array",
  Promise: "Await it",
  RegExp: "Convert it to a string",
  ArrayBuffer: "Encode it, as base64 for example",
  BigInt: "Convert it to a string or a number",
  Generator: "Spread it into an array",
  MapIterator: "Spread it into an array",
  SetIterator: "Spread it into an array",
  AsyncGenerator: "Collect it with Array.fromAsync",
};

function refuse(step, what, remedy) {
  throw new TypeError(`${step.path.slice(0, 500)} is ${what}, which JSON can't carry${remedy ? `. ${remedy}` : ""}`);
}

function checkPrimitive(value, parent, key) {
  const here = () => new Step(parent, key);
  if (typeof value === "bigint") refuse(here(), "a BigInt", remedies.BigInt);
  if (typeof value === "number") refuse(here(), `${value}`);
  // An object's methods are not data, and are left out.
  if (!parent || Array.isArray(parent.holder) || typeof value === "symbol") refuse(here(), `a ${typeof value}`);
}

/** The name is what errors call the whole. With `bigInts`, a BigInt is written as a number. */
module.exports = function serialize(result, name, bigInts = false) {
  /** @type {Step | null} */
  let current = null;
  const open = new Set();
  return stringify(result, function (key, value) {
    const type = typeof value;
    if (type === "string" || type === "boolean" || value == null || (type === "number" && value - value === 0))
      return value;
    for (; current && current.holder !== this; current = current.parent) open.delete(current.source);
    if (!current) key = name;
    if (type === "bigint" && bigInts) return rawJSON(`${value}`);
    if (type !== "object") return checkPrimitive(value, current, key);

    const kind = host.classOf(value);
    const holder = kind === "Error" ? { name: value.name, message: value.message, ...value } : value;
    const step = new Step(current, key, value, holder);
    if (kind in remedies) refuse(step, `a ${kind}`, remedies[kind]);
    if (step.depth >= maxDepth) refuse(step, `nested more than ${maxDepth} deep`);
    if (open.has(value)) {
      while (current.source !== value) current = current.parent;
      refuse(step, `a cycle back to ${current.path}`);
    }
    open.add(value);
    current = step;
    return holder;
  });
};
