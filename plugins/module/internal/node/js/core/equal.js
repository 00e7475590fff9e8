// Deep equality, as node:assert defines it.

const { bytesOf } = require("../buffer/encodings.js");

const { propertyIsEnumerable, toString } = Object.prototype;
const isObject = (value) => typeof value === "object" && value !== null;

class Comparison {
  /** @type {Map<object, object>} The pairs being compared, which a cycle would meet again. */
  open = new Map();

  constructor(strict) {
    this.strict = strict;
  }

  equal(a, b) {
    if (!isObject(a) || !isObject(b)) {
      // eslint-disable-next-line eqeqeq
      return Object.is(a, b) || (!this.strict && !isObject(a) && !isObject(b) && a == b);
    }
    if (a === b || this.open.get(a) === b) return true;
    if (this.strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    if (toString.call(a) !== toString.call(b) || this.open.has(a)) return false;
    this.open.set(a, b);
    const same = this.sameContents(a, b) && this.sameProperties(a, b);
    this.open.delete(a);
    return same;
  }

  sameContents(a, b) {
    const kind = Array.isArray(a) ? "Array" : host.classOf(a);
    switch (kind) {
      case "Array":
        return a.length === b.length;
      case "Date":
      case "Number":
      case "String":
      case "Boolean":
      case "BigInt":
      case "Symbol":
        return host.classOf(b) === kind && Object.is(a.valueOf(), b.valueOf());
      case "RegExp":
        return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
      case "Error":
        return ["message", "name", "cause", "errors"].every((key) => this.equal(a[key], b[key]));
      case "TypedArray":
      case "DataView":
      case "ArrayBuffer":
      case "SharedArrayBuffer":
        return host.compare(bytesOf(a), bytesOf(b)) === 0;
      case "Set":
        return a.size === b.size && this.pairUp(a, b, (key) => b.has(key));
      case "Map":
        return a.size === b.size && this.pairUp(a, b, (key) => b.has(key) && this.equal(a.get(key), b.get(key)));
      default:
        return a[Symbol.toStringTag] !== "URL" || a.href === b.href;
    }
  }

  /** Reports whether each entry of one collection has an equal of its own in the other. */
  pairUp(a, b, matchesByKey) {
    const matched = new Set([...a.keys()].filter(matchesByKey));
    const rest = (collection) => [...collection.entries()].filter(([key]) => !matched.has(key));
    const candidates = rest(b);
    return rest(a).every((entry) => {
      const index = candidates.findIndex((other) => this.equal(entry[0], other[0]) && this.equal(entry[1], other[1]));
      return index >= 0 && candidates.splice(index, 1);
    });
  }

  keysOf(value) {
    const names = host.classOf(value) === "TypedArray" ? host.namedKeys(value) : Object.keys(value);
    const symbols = this.strict ? Object.getOwnPropertySymbols(value) : [];
    return [...names, ...symbols.filter((key) => propertyIsEnumerable.call(value, key))];
  }

  sameProperties(a, b) {
    const keys = this.keysOf(a);
    return (
      keys.length === this.keysOf(b).length &&
      keys.every((key) => propertyIsEnumerable.call(b, key) && this.equal(a[key], b[key]))
    );
  }
}

module.exports = (a, b, strict) => new Comparison(strict).equal(a, b);
