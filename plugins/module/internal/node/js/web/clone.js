// structuredClone.

const { plain, hide } = require("../core/define.js");

const errorTypes = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

function refuse(value) {
  const shown = typeof value === "object" ? `#<${value.constructor?.name ?? "Object"}>` : String(value);
  return new (require("./exception.js"))(`${shown} could not be cloned.`, "DataCloneError");
}

/** Returns a copy of an object that lacks its properties and entries. */
function shell(value, kind, copies) {
  switch (kind) {
    case "Object":
    case "Arguments":
      return {};
    case "Array":
      return new Array(value.length);
    case "Map":
    case "Set":
      return new globalThis[kind]();
    case "Date":
      return new Date(value.getTime());
    case "RegExp":
      return new RegExp(value.source, value.flags);
    case "Number":
    case "String":
    case "Boolean":
    case "BigInt":
      return Object(value.valueOf());
    case "ArrayBuffer":
      return value.slice(0);
    case "SharedArrayBuffer":
      return value;
    case "TypedArray":
      return new globalThis[value[Symbol.toStringTag]](clone(value.buffer, copies), value.byteOffset, value.length);
    case "DataView":
      return new DataView(clone(value.buffer, copies), value.byteOffset, value.byteLength);
    case "Error":
      return Object.assign(new (errorTypes[value.name] ?? Error)(value.message), { stack: value.stack });
    default:
      throw refuse(value);
  }
}

/** @param {Map<object, object>} copies */
function clone(value, copies) {
  if (typeof value === "symbol" || typeof value === "function") throw refuse(value);
  if (typeof value !== "object" || value === null) return value;
  let copy = copies.get(value);
  if (copy) return copy;
  const kind = host.classOf(value);
  if (kind === "Object" && /^(Blob|File)$/.test(value[Symbol.toStringTag] ?? "")) return value; // They can't change.
  copies.set(value, (copy = shell(value, kind, copies)));
  if (kind === "Map") value.forEach((item, key) => copy.set(clone(key, copies), clone(item, copies)));
  if (kind === "Set") value.forEach((item) => copy.add(clone(item, copies)));
  if (kind === "Error" && Object.hasOwn(value, "cause")) hide(copy, "cause", clone(value.cause, copies));
  if (kind !== "Object" && kind !== "Array" && kind !== "Arguments") return copy;
  for (const key of Object.keys(value)) {
    const item = clone(value[key], copies);
    if (key === "__proto__") Object.defineProperty(copy, key, plain(item, true));
    else copy[key] = item;
  }
  return copy;
}

module.exports = function structuredClone(value, options) {
  const copy = clone(value, new Map());
  for (const buffer of options?.transfer ?? []) buffer.transfer(0);
  return copy;
};
