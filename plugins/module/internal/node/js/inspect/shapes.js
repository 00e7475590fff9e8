// What each kind of object looks like apart from its properties.

const { plural } = require("./text.js");

/**
 * @typedef {object} Shape
 * @property {string} base What stands for the object itself, such as a date's text.
 * @property {string} open
 * @property {string} close
 * @property {(string | symbol)[]} keys The properties to show.
 * @property {() => string[]} [contents] Writes what comes before the properties.
 * @property {any} [list] The object, if its contents may be set in columns.
 */

const { propertyIsEnumerable } = Object.prototype;

function ownKeys(view, value, names = view.showHidden ? Object.getOwnPropertyNames(value) : Object.keys(value)) {
  const symbols = Object.getOwnPropertySymbols(value);
  if (symbols.length === 0) return names;
  return [...names, ...symbols.filter((key) => view.showHidden || propertyIsEnumerable.call(value, key))];
}

/** Returns the name of an object's class, or null if it has no prototype. */
function className(view, value) {
  for (let link = value; link; link = Object.getPrototypeOf(link)) {
    const type = Object.getOwnPropertyDescriptor(link, "constructor")?.value;
    if (typeof type === "function" && type.name && type.prototype && value instanceof type) return String(type.name);
  }
  const prototype = Object.getPrototypeOf(value);
  return prototype && `Object <${className(view, prototype) ?? view.glance(prototype)}>`;
}

function heading(name, tag, fallback, size = "") {
  const start = name === null ? `[${fallback}${size}: null prototype] ` : `${name}${size} `;
  return tag && tag !== (name ?? fallback) ? `${start}[${tag}] ` : start;
}

function limited(view, total, items, write) {
  const shown = [];
  for (const item of items) {
    if (shown.length >= view.maxArrayLength) break;
    shown.push(write(item));
  }
  if (total > shown.length) shown.push(`... ${plural(total - shown.length, "more item")}`);
  return shown;
}

function arrayItems(view, array) {
  const shown = [];
  let present;
  let index = 0;
  while (index < array.length && shown.length < view.maxArrayLength) {
    if (Object.hasOwn(array, index)) {
      shown.push(view.member(array, index++, 2));
      continue;
    }
    present ??= Object.keys(array).map(Number);
    const next = present.find((key) => key > index) ?? array.length;
    shown.push(view.style(`<${plural(next - index, "empty item")}>`, "undefined"));
    index = next;
  }
  if (index < array.length) shown.push(`... ${plural(array.length - index, "more item")}`);
  return shown;
}

function functionBase(value, kind, name, tag) {
  const suffix = tag && tag !== name ? ` [${tag}]` : "";
  if (/^class\b\s*[^(\s]/.test(Function.prototype.toString.call(value))) {
    const parent = Object.getPrototypeOf(value)?.name;
    return `[class ${(Object.hasOwn(value, "name") && value.name) || "(anonymous)"}${suffix}${parent ? ` extends ${parent}` : ""}]`;
  }
  const label = `[${kind}${name === null ? " (null prototype)" : ""}${value.name ? `: ${String(value.name)}` : " (anonymous)"}]`;
  return label + (name && name !== kind ? ` ${name}` : "") + suffix;
}

/** Returns an error's stack, with its class named. It also adds to the keys, and removes those that would repeat it. */
function errorBase(view, error, name, keys) {
  let stack = error.stack ? String(error.stack) : Error.prototype.toString.call(error);
  for (const key of ["name", "message", "stack"]) {
    if (!view.showHidden && keys.includes(key) && stack.includes(error[key])) keys.splice(keys.indexOf(key), 1);
  }
  if ("cause" in error && !keys.includes("cause")) keys.push("cause");
  if (Array.isArray(error.errors) && !keys.includes("errors")) keys.push("errors");

  const claimed = String(error.name ?? "Error");
  if (
    name &&
    name !== claimed &&
    claimed.endsWith("Error") &&
    stack.startsWith(claimed) &&
    /^(:|\n|$)/.test(stack.slice(claimed.length))
  ) {
    stack = (name.includes(claimed) ? name : `${name} [${claimed}]`) + stack.slice(claimed.length);
  }
  if (!stack.includes("\n    at ")) stack = `[${stack}]`;
  return stack.replaceAll("\n", `\n${" ".repeat(view.indent)}`);
}

function iteratorShape(view, value, shape, tag) {
  const [kind, copy] = host.internals(value);
  shape.open = `[${kind === 2 ? tag.replace("Iterator", "Entries") : tag}] {`;
  shape.contents = () => {
    const items = [...copy];
    return limited(view, items.length, items, (item) => view.nested(item, kind === 2 ? -1 : 0));
  };
}

function bytesItems(view, buffer) {
  if (buffer.detached) return [view.style("(detached)", "special")];
  const shown = new Uint8Array(buffer, 0, Math.min(buffer.byteLength, view.maxArrayLength));
  const rest = buffer.byteLength - shown.length;
  const hex = host.decode(shown, "hex").replace(/..(?!$)/g, "$& ");
  return [`${view.style("[Uint8Contents]", "special")}: <${hex}${rest ? ` ... ${plural(rest, "more byte")}` : ""}>`];
}

function promiseItems(view, promise) {
  const [state, result] = host.internals(promise);
  if (state === 0) return [view.style("<pending>", "special")];
  return [(state === 2 ? `${view.style("<rejected>", "special")} ` : "") + view.nested(result)];
}

const sizeOf = (Type, value) => Reflect.get(Type.prototype, "size", value);

/** @type {Record<string, (view: any, value: any) => string[]>} */
const containers = {
  __proto__: null,
  Set: (view, set) => limited(view, sizeOf(Set, set), Set.prototype.values.call(set), (item) => view.nested(item)),
  Map: (view, map) =>
    limited(
      view,
      sizeOf(Map, map),
      Map.prototype.entries.call(map),
      ([k, v]) => `${view.nested(k)} => ${view.nested(v)}`,
    ),
  WeakSet: (view) => [view.style("<items unknown>", "special")],
  WeakMap: (view) => [view.style("<items unknown>", "special")],
  Promise: promiseItems,
  ArrayBuffer: bytesItems,
  SharedArrayBuffer: bytesItems,
};

/** @returns {Shape} */
function listShape(view, value, kind, name, tag) {
  const isArray = kind !== "TypedArray";
  let start = heading(name, tag, isArray ? "Array" : tag, `(${value.length})`);
  if (name === "Array" && !tag) start = "";
  const contents = isArray
    ? () => arrayItems(view, value)
    : () => limited(view, value.length, value, (item) => view.primitive(item));
  const keys = ownKeys(view, value, host.namedKeys(value, view.showHidden));
  return {
    base: "",
    open: `${start}[`,
    close: "]",
    keys,
    contents: value.length > 0 ? contents : undefined,
    list: value,
  };
}

function boxedBase(view, value, kind, name) {
  const primitive = globalThis[kind].prototype.valueOf.call(value);
  const text = `[${kind}${name === kind ? "" : ` (${name ?? "null prototype"})`}: ${view.plain(primitive)}]`;
  return view.style(text, kind.toLowerCase());
}

/** @returns {Shape} */
function shapeOf(view, value, name, tag) {
  const kind = host.classOf(value);
  if (kind === "Array" || kind === "TypedArray") return listShape(view, value, kind, name, tag);
  /** @type {Shape} */
  const shape = {
    base: "",
    open: "{",
    close: "}",
    keys: kind === "String" ? host.namedKeys(value) : ownKeys(view, value),
  };
  const unusual = () => (name === kind && !tag ? "" : heading(name, tag, kind));
  if (kind === "Object" && !(value instanceof Error)) {
    shape.open = `${unusual()}{`;
  } else if (kind === "Object" || kind === "Error") {
    shape.base = errorBase(view, value, name, shape.keys);
  } else if (typeof value === "function") {
    shape.base = view.style(functionBase(value, kind, name, tag), "special");
  } else if (kind === "RegExp") {
    shape.base = view.style(unusual() + RegExp.prototype.toString.call(value), "regexp");
  } else if (kind === "Date") {
    const text = Number.isNaN(Date.prototype.getTime.call(value))
      ? "Invalid Date"
      : Date.prototype.toISOString.call(value);
    shape.base = view.style(unusual() + text, "date");
  } else if (["Number", "String", "Boolean", "Symbol", "BigInt"].includes(kind)) {
    shape.base = boxedBase(view, value, kind, name);
  } else if (kind === "Arguments") {
    shape.open = "[Arguments] {";
  } else if (kind.endsWith("Iterator")) {
    iteratorShape(view, value, shape, tag);
  } else {
    const size = kind === "Map" || kind === "Set" ? sizeOf(globalThis[kind], value) : undefined;
    shape.open = `${heading(name, tag, kind, size === undefined ? "" : `(${size})`)}{`;
    if (kind in containers && size !== 0) shape.contents = () => containers[kind](view, value);
    if (kind.endsWith("ArrayBuffer")) shape.keys.unshift("byteLength");
    if (kind === "DataView") shape.keys.unshift("byteLength", "byteOffset", "buffer");
  }
  return shape;
}

module.exports = { shapeOf, className, heading };
