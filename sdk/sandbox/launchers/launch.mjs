// Runs a guest's ES module under Node, as if it were a file in the working directory.
// The source comes on descriptor 3 and the input on 4. The value goes to 5.
import fs from "node:fs";
import module from "node:module";
import process from "node:process";
import { pathToFileURL } from "node:url";

const [SOURCE, INPUT, VALUE] = [3, 4, 5];

/**
 * Reads all of a descriptor and closes it.
 * @param {number} descriptor
 */
function take(descriptor) {
  const text = new TextDecoder().decode(fs.readFileSync(descriptor));
  fs.closeSync(descriptor);
  return text;
}

/**
 * Makes module hooks that serve one URL from memory, and the host's tools. An older Node runs hooks on a thread of their
 * own, and gets this function as text, so it may use nothing around it.
 * @param {{ url: string, source: string }} entry
 * @param {typeof module.createRequire} createRequire
 */
function hooksFor({ url, source }, createRequire) {
  /** @typedef {(name: string, context: object) => unknown} Next */
  return {
    /** @type {(name: string, context: { parentURL?: string }, next: Next) => unknown} */
    resolve(name, context, next) {
      if (!name.startsWith("tools:")) return name === url ? { url, shortCircuit: true } : next(name, context);
      const { locate } = createRequire(url)("/.bulkhead/lib/tools.cjs");
      return { url: locate(name, context.parentURL ?? url, { url, source }), shortCircuit: true };
    },
    /** @type {(name: string, context: object, next: Next) => unknown} */
    load: (name, context, next) => (name === url ? { format: "module", source, shortCircuit: true } : next(name, context)),
  };
}

/** @param {{ url: string, source: string }} entry */
function serve(entry) {
  const { registerHooks } = /** @type {{ registerHooks?: (hooks: object) => void }} */ (module);
  if (registerHooks) {
    registerHooks(hooksFor(entry, module.createRequire));
    return;
  }
  const hooks = `import { createRequire } from "node:module";
    export let resolve = (...call) => hooks.resolve(...call), load = (...call) => hooks.load(...call);
    let hooks; export const initialize = (entry) => { hooks = (${hooksFor})(entry, createRequire); };`;
  module.register(`data:text/javascript,${encodeURIComponent(hooks)}`, { data: entry });
}

/** @param {string} text */
function parseInput(text) {
  // Strings are matched too, so that digits inside them are skipped.
  for (const [token] of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\deE]{16,}/g)) {
    if (/^-?\d+$/.test(token) && (!Number.isFinite(Number(token)) || BigInt(token) !== BigInt(Number(token)))) {
      throw new RangeError(`the input holds the integer ${token}, which a JavaScript number can't: pass it as a string`);
    }
  }
  return text === "" ? undefined : JSON.parse(text);
}

/**
 * Returns JSON, or throws an error that names the part that JSON can't carry.
 * @param {unknown} value
 * @returns {string | undefined}
 */
function serialize(value) {
  try {
    return JSON.stringify(value);
  } catch (error) {
    /** @type {{ object: unknown, path: string }[]} */
    const above = [];
    JSON.stringify(value, function (key, part) {
      while (above.length > 0 && above[above.length - 1].object !== this) above.pop();
      const step = Array.isArray(this) ? `[${key}]` : `.${key}`;
      const path = above.length === 0 ? "value" : above[above.length - 1].path + step;
      if (typeof part === "bigint" || above.some(({ object }) => object === part)) {
        throw new TypeError(`JSON can't carry ${path}: it is a ${typeof part === "bigint" ? "BigInt" : "cycle"}`);
      }
      if (typeof part === "object") above.push({ object: part, path });
      return part;
    });
    throw error;
  }
}

const entry = { url: pathToFileURL("__exec__.mjs").href, source: take(SOURCE) };
const input = parseInput(take(INPUT));
serve(entry);
// A child that the guest forks must not run this launcher again.
process.execArgv.length = 0;

// Node itself gives this case an exit code and no message.
const unsettled = () => console.error("Error: the module can never settle: no work is pending");
process.once("beforeExit", unsettled);
const { default: exported } = await import(entry.url);
const value = serialize(typeof exported === "function" ? await exported(input) : await exported);
process.off("beforeExit", unsettled);
if (value !== undefined) {
  fs.writeFileSync(VALUE, value);
}
