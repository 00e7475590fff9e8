const { Module, requireFor } = require("../core/commonjs.js");
const { wrongValue } = require("../core/errors.js");

const builtinModules = host.builtins();

function createRequire(filename) {
  const path = `${filename}`.startsWith("file:") ? require("./url.js").fileURLToPath(filename) : filename;
  if (typeof path !== "string" || !path.startsWith("/")) {
    throw wrongValue("filename", filename, "must be a file URL object, file URL string, or absolute path string");
  }
  return requireFor(new Module(path.endsWith("/") ? `${path}noop.js` : path));
}

const isBuiltin = (name) => builtinModules.includes(`${name}`.replace(/^node:/, ""));

module.exports = Object.assign(Module, { Module, createRequire, builtinModules, isBuiltin });
