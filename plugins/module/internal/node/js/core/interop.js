// What ES modules see of everything else: built-ins, CommonJS, JSON, and their own import.meta.

const { load, directoryOf } = require("./commonjs.js");

/**
 * Returns one export of something that is not an ES module or, with no name, all of its names joined by NUL.
 * @param {string} id
 * @param {string} [name]
 * @param {string} [specifier]
 */
exports.importFrom = function importFrom(id, name, specifier) {
  const exported = load(id);
  if (name === "default") return exported;
  if (name !== undefined && id.startsWith("tools:")) return require("./tools.js").toolOf(id, name);
  const hasNames = Object(exported) === exported && !id.endsWith(".json");
  if (name === undefined) {
    const names = hasNames ? Object.keys(exported).filter((key) => !key.includes("\0")) : [];
    return ["default", ...names].join("\0");
  }
  if (hasNames && name in exported) return exported[name];
  throw new SyntaxError(`The requested module '${specifier}' does not provide an export named '${name}'`);
};

const urlOf = (path) => `file://${encodeURI(path.toWellFormed()).replace(/[?#]/g, encodeURIComponent)}`;

exports.describe = function describe(meta, path, suffix) {
  meta.dirname = directoryOf(path);
  meta.filename = path;
  meta.resolve = function resolve(specifier) {
    if (/^(\.{0,2}\/|[a-z]+:)/.test(specifier)) return new (require("../web/url.js").URL)(specifier, meta.url).href;
    const id = host.resolve(String(specifier), path, false);
    return id.startsWith("node:") ? id : urlOf(id);
  };
  meta.url = urlOf(path) + suffix;
  Object.defineProperty(meta, "main", { value: path === host.entry() });
};
