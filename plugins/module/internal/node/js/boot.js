// The first file to run. It loads the others on demand, and exports what Go calls.
//
// Any file here may be loaded between execs, into the snapshot that later guests start from. So loading one must change
// nothing that a guest can see, and must ask the host nothing about an exec.

/** @type {Record<string, {exports: any}>} */
const loaded = Object.create(null);

/** @param {string} name A path below this folder. */
function loadLibrary(name) {
  if (name in loaded) return loaded[name].exports;
  const wrapper = host.library(name);
  const library = (loaded[name] = { exports: {} });
  try {
    wrapper(library.exports, requireFrom(name), library, host);
  } catch (error) {
    delete loaded[name];
    throw error;
  }
  return library.exports;
}

/** @param {string} importer */
function requireFrom(importer) {
  /** @type {Record<string, string>} */
  const names = Object.create(null);
  return (/** @type {string} */ relative) => loadLibrary((names[relative] ??= host.libraryName(importer, relative)));
}

loadLibrary("core/globals.js");

exports.main = loadLibrary("core/main.js");
exports.preload = (/** @type {string[]} */ names) => names.forEach(loadLibrary);
exports.load = (id, name, specifier) => loadLibrary("core/interop.js").importFrom(id, name, specifier);
exports.describe = (meta, path, suffix) => loadLibrary("core/interop.js").describe(meta, path, suffix);
exports.toolNamespace = (id) => loadLibrary("core/tools.js").namespaceOf(id);
