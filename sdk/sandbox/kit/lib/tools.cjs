// The host's tools, behind imports such as "tools:tracker".
"use strict";

const fs = require("node:fs");
const net = require("node:net");

/** How many calls are under way at once. The rest wait their turn. */
const MOST_AT_ONCE = 64;
/** Stands before the digits of a BigInt while it passes through JSON as a string. */
const BIG = `bigint${Math.random()}:`;

let underWay = 0;
/** @type {((turn?: unknown) => void)[]} */
const waiting = [];

/**
 * Does what `tool NAME -` does, and returns its exit status, standard error and standard output.
 * @param {string} name
 * @param {string} input
 */
async function command(name, input) {
  if (underWay < MOST_AT_ONCE) underWay++;
  else await new Promise((turn) => waiting.push(turn));
  try {
    const [port, token] = String(process.env.BULKHEAD_DOOR).split(":");
    const door = net.connect(Number(port), "127.0.0.1");
    door.write([`tool ${token}\n2`, name.replaceAll("\0", ""), "-", input, ""].join("\0"));
    return Buffer.concat(await door.toArray()).toString().split("\0");
  } finally {
    const next = waiting.shift();
    if (next) next();
    else underWay--;
  }
}

/** @param {unknown} value */
function stringify(value) {
  const text = JSON.stringify(value, (_, part) => (typeof part === "bigint" ? BIG + part : part));
  return String(text).replace(new RegExp(`"${BIG}(-?\\d+)"`, "g"), "$1");
}

/**
 * Keeps a whole number that is too large for a double, as a BigInt.
 * @param {string} text
 */
function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  // Strings are matched too, so that digits inside them are skipped.
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\deE]{16,}/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${BIG}${token}"` : token,
  );
  return JSON.parse(marked, (_, part) =>
    typeof part === "string" && part.startsWith(BIG) ? BigInt(part.slice(BIG.length)) : part,
  );
}

/**
 * @param {string} tool
 * @param {unknown} args
 */
async function call(tool, args = {}) {
  const [status, complaint = `${tool}: the host gave no answer`, result] = await command(tool, stringify(args));
  if (status === "0") return parse(result);
  throw Object.assign(new Error(complaint.replace(/^tool: /, "").trimEnd()), { name: "ToolError", tool });
}

/**
 * Returns an object that lists a group's tools, and has a function for any name, since the host judges each call.
 * @param {string} prefix
 * @param {string[]} granted
 */
function group(prefix, granted) {
  /** @type {(name: string) => (args?: unknown) => Promise<unknown>} */
  const tool = (name) => (args) => call(prefix + name, args);
  const listed = Object.setPrototypeOf(Object.fromEntries(granted.map((name) => [name, tool(name)])), null);
  // The language itself looks for these two on any object, and must not call a tool by doing so.
  return new Proxy(listed, {
    get: (_, name) => listed[name] ?? (typeof name === "symbol" || name === "then" || name === "toJSON" ? undefined : tool(name)),
  });
}

/** @type {string[] | undefined} */
let everyTool;

/**
 * Lists a group's granted tools. A hook may not wait for a socket, so this runs the command.
 * @param {string} prefix
 */
function listGroup(prefix) {
  everyTool ??= require("node:child_process")
    .execFileSync(`${__dirname}/../bin/tool`, ["--list"], { encoding: "utf8", stdio: "pipe", maxBuffer: Infinity })
    .split("\n")
    .map((line) => line.split(" ")[0]);
  return everyTool.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
}

/**
 * Finds the names that a module takes from a specifier. One too many does no harm.
 * @param {string} source
 * @param {string} specifier
 */
function importedNames(source, specifier) {
  return [...source.matchAll(/\{([^{}]*)\}\s*from\s*["']([^"'\n]*)/g)]
    .flatMap(([, names, from]) => (from === specifier ? [...names.matchAll(/["']([^"']*)["']|[\p{ID_Continue}$]+/gu)] : []))
    .map(([word, quoted]) => quoted ?? word);
}

/**
 * Returns the URL of a module for a specifier. It also exports what the importer asks for and is not granted, so that
 * this fails where it is called.
 * @param {string} specifier
 * @param {string} importer Its URL.
 * @param {{ url: string, source: string }} entry
 */
function locate(specifier, importer, entry) {
  const prefix = `${specifier.slice("tools:".length)}.`;
  const granted = listGroup(prefix);
  let source = "";
  if (importer === entry.url) source = entry.source;
  else if (importer.startsWith("file:")) source = fs.readFileSync(new URL(importer), "utf8");
  const names = [...new Set([...granted, ...importedNames(source, specifier)])].filter((name) => name !== "default");
  const quote = JSON.stringify;
  const lines = [
    `import tools from ${quote(`file://${__filename}`)};`,
    `const group = tools.group(${quote(prefix)}, ${quote(granted)});`,
    "export default group;",
    ...names.map((name, i) => `const tool${i} = group[${quote(name)}]; export { tool${i} as ${quote(name)} };`),
  ];
  return `data:text/javascript,${encodeURIComponent(lines.join("\n"))}`;
}

module.exports = { group, locate };
