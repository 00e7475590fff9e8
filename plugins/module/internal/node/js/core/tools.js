// The host's tools. A module such as "tools:tracker" has a function for any name, since the host judges each call.

const { customInspect, hide } = require("./define.js");
const loop = require("./loop.js");

const { parse } = JSON;
const { isSafeInteger } = Number;

/** Keeps a whole number that is too large for a double, as a BigInt. */
const keepExact = (_, value, { source } = { source: "" }) =>
  typeof value === "number" && !isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;

/** Its stack does not show the caller: noting that would double the cost of every call. */
class ToolError extends Error {
  constructor(tool, reason) {
    super(`${tool}: ${reason}`);
    this.tool = tool;
  }
}
hide(ToolError.prototype, "name", "ToolError");

function call(name, args = {}) {
  return new Promise((resolve, reject) => {
    const json = host.plainJSON(args) ?? require("./value.js")(args, "arguments", true);
    loop.awaitTask(host.callTool(name, json), (failure, result) => {
      if (failure) reject(new ToolError(name, failure.message));
      else resolve(parse(result[0] || "null", result[1] ? keepExact : undefined));
    });
  });
}

/** Returns a function that makes a thing once for each key. */
function once(make) {
  const made = Object.create(null);
  return (/** @type {string} */ key) => (made[key] ??= make(key));
}

const toolNamed = once((name) => ({ [name]: (args) => call(name, args) })[name]);
const prefixOf = (id) => `${id.slice("tools:".length)}.`;
const toolOf = (id, name) => toolNamed(prefixOf(id) + name);

/** Returns an object that lists a group's tools, and has the further members that `extra` has. */
function view(id, extra) {
  const prefix = prefixOf(id);
  /** @type {string[] | undefined} */
  let names;
  const list = () =>
    (names ??= host.listTools().flatMap((name) => (name.startsWith(prefix) ? [name.slice(prefix.length)] : [])));
  // The language itself looks for these two on any object, and must not call a tool by doing so.
  const get = (_, name) =>
    typeof name === "symbol" || name in extra || name === "then" || name === "toJSON" ? extra[name] : toolOf(id, name);
  const has = (_, name) => list().includes(name);
  hide(extra, customInspect, () => Object.fromEntries(list().map((name) => [name, toolOf(id, name)])));
  return new Proxy(extra, {
    get,
    has,
    ownKeys: list,
    getOwnPropertyDescriptor: (_, name) =>
      has(_, name) ? { value: get(_, name), enumerable: true, configurable: true } : undefined,
    set: () => false,
    defineProperty: () => false,
    preventExtensions: () => false,
  });
}

const groupOf = once((id) => view(id, { __proto__: null }));
const namespaceOf = once((id) => view(id, { __proto__: null, default: groupOf(id), [Symbol.toStringTag]: "Module" }));

module.exports = { toolOf, groupOf, namespaceOf };
