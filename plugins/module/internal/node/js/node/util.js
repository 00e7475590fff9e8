const { customPromisify, hide, lazily } = require("../core/define.js");
const { checkFunction, checkString, coded, wrongValue } = require("../core/errors.js");
const { nextTick } = require("../core/loop.js");
const format = require("../inspect/format.js");

const text = () => require("../inspect/text.js");

function promisify(original) {
  checkFunction("original", original);
  if (original[customPromisify]) return original[customPromisify];
  function promisified(...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value)));
    });
  }
  hide(promisified, customPromisify, promisified);
  const { prototype: _, ...properties } = Object.getOwnPropertyDescriptors(original);
  return Object.defineProperties(promisified, properties);
}
promisify.custom = customPromisify;

function callbackify(original) {
  checkFunction("original", original);
  return function callbackified(...args) {
    const callback = args.pop();
    checkFunction("last argument", callback);
    const falsy = (reason) =>
      coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value", { reason });
    original.apply(this, args).then(
      (value) => nextTick(callback.bind(this), null, value),
      (error) => nextTick(callback.bind(this), error || falsy(error)),
    );
  };
}

function inherits(child, parent) {
  checkFunction("ctor", child);
  checkFunction("superCtor", parent);
  hide(child, "super_", parent);
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

function deprecate(original, message, code) {
  let warned = false;
  function deprecated(...args) {
    if (!warned) require("./process.js").emitWarning(message, "DeprecationWarning", code);
    warned = true;
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  deprecated.prototype = original.prototype;
  return deprecated;
}

function debuglog(section) {
  const sections = (require("./process.js").env.NODE_DEBUG ?? "").toUpperCase().split(",");
  const name = section.toUpperCase();
  const enabled = sections.some((each) => (each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : each === name));
  return Object.assign((...args) => void (enabled && host.write(2, `${name} 1: ${format(args)}\n`)), { enabled });
}

/** As in Node, a stream that is not a terminal gets no colour, and none of a guest's is one. */
function styleText(styles, content, options) {
  checkString("text", content);
  const { colors, paint } = text();
  const codes = [styles].flat().map((style) => {
    if (!colors[style]) throw wrongValue("format", style, "must be a known style");
    return colors[style];
  });
  return options?.validateStream === false ? codes.reduceRight(paint, content) : content;
}

function parseEnv(content) {
  const line = /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\r\n]*))/gm;
  const entries = [...content.matchAll(line)].map(([, name, double, single, back, bare]) => [
    name,
    double?.replaceAll("\\n", "\n") ?? single ?? back ?? bare.trim(),
  ]);
  return Object.fromEntries(entries);
}

module.exports = {
  promisify,
  callbackify,
  inherits,
  deprecate,
  debuglog,
  styleText,
  parseEnv,
  debug: debuglog,
  format: (...args) => format(args),
  formatWithOptions: (options, ...args) => format(args, options),
  isDeepStrictEqual: (a, b) => require("../core/equal.js")(a, b, true),
  stripVTControlCharacters: (content) => text().stripEscapes(content),
  toUSVString: (content) => `${content}`.toWellFormed(),
  aborted: (signal) => new Promise((resolve) => require("../core/errors.js").onAbort(signal, () => resolve(undefined))),
  _extend: Object.assign,

  // Node 20 still has these, and older packages use them.
  isArray: Array.isArray,
  isBoolean: (value) => typeof value === "boolean",
  isBuffer: (value) => require("./buffer.js").Buffer.isBuffer(value),
  isDate: (value) => host.classOf(value) === "Date",
  isError: (value) => value instanceof Error,
  isFunction: (value) => typeof value === "function",
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value == null,
  isNumber: (value) => typeof value === "number",
  isObject: (value) => typeof value === "object" && value !== null,
  isPrimitive: (value) => Object(value) !== value,
  isRegExp: (value) => host.classOf(value) === "RegExp",
  isString: (value) => typeof value === "string",
  isSymbol: (value) => typeof value === "symbol",
  isUndefined: (value) => value === undefined,
};

lazily(module.exports, {
  inspect: () => require("../inspect/inspect.js").inspect,
  types: () => require("./util/types.js"),
  parseArgs: () => require("../core/parse-args.js"),
  TextEncoder: () => require("../web/text.js").TextEncoder,
  TextDecoder: () => require("../web/text.js").TextDecoder,
});
