// require, and the cache of what it has loaded.

const { hide } = require("./define.js");

/** @type {Record<string, Module>} */
const cache = Object.create(null);
/** @type {Module | undefined} */
let main;

const directoryOf = (path) => path.slice(0, path.lastIndexOf("/")) || "/";

class Module {
  constructor(filename = "") {
    this.id = filename;
    this.path = directoryOf(filename);
    /** @type {any} */
    this.exports = {};
    this.filename = filename;
    this.loaded = false;
    this.children = [];
    this.paths = [];
  }

  require(specifier) {
    return load(resolve(specifier, this.filename), this);
  }
}

function resolve(specifier, referrer) {
  require("./errors.js").checkString("id", specifier);
  return host.resolve(specifier, referrer, true);
}

/** @param {string} id What host.resolve returned. */
function load(id, parent) {
  if (id.startsWith("node:")) return require(`../node/${id.slice(5)}.js`);
  if (id.startsWith("tools:")) return require("./tools.js").groupOf(id);
  if (id in cache) return cache[id].exports;
  const [format, content, namespace] = host.loadFile(id);
  const loading = new Module(id);
  hide(loading, "parent", parent);
  if (format === "json") loading.exports = content;
  if (format === "module") loading.exports = exportsOfModule(id, content, namespace);
  cache[id] = loading;
  try {
    if (format === "commonjs") run(loading, content);
  } catch (error) {
    delete cache[id];
    throw error;
  }
  loading.loaded = true;
  return loading.exports;
}

function exportsOfModule(id, end, namespace) {
  const [state, reason] = host.internals(end);
  if (state === 1) return "module.exports" in namespace ? namespace["module.exports"] : namespace;
  if (state === 0) {
    const message = `require() cannot load ${id}, which uses top-level await. Use import() instead.`;
    throw require("./errors.js").coded(Error, "ERR_REQUIRE_ASYNC_MODULE", message);
  }
  end.catch(() => {});
  throw reason;
}

function run(target, wrapper) {
  wrapper.call(target.exports, target.exports, requireFor(target), target, target.filename, target.path);
}

function requireFor(target) {
  return Object.assign((specifier) => target.require(specifier), {
    resolve(specifier) {
      const id = resolve(specifier, target.filename);
      return id.startsWith("node:") ? specifier : id;
    },
    main,
    cache,
  });
}

/** Runs a request's source that is CommonJS, and returns what it assigned to module.exports. */
function runEntry(wrapper) {
  main = new Module(host.entry());
  const original = main.exports;
  run(main, wrapper);
  return main.exports === original ? original.default : main.exports;
}

/** Lets a request's source use require even though it is an ES module. */
function lendToEntry() {
  const entry = new Module(host.entry());
  hide(globalThis, "require", requireFor(entry));
  hide(globalThis, "__filename", entry.filename);
  hide(globalThis, "__dirname", entry.path);
}

module.exports = { Module, directoryOf, load, requireFor, runEntry, lendToEntry };
