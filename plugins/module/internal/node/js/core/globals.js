// The globals that Node adds to the language's own. Each loads its code when it is first used.

const { hide, lazily } = require("./define.js");
const loop = require("./loop.js");

/** Returns a maker for each of some exports of a file. */
const from = (load, names) => Object.fromEntries(names.split(" ").map((name) => [name, () => load()[name]]));

globalThis.global = globalThis;
globalThis.queueMicrotask = loop.queueMicrotask;
delete globalThis.InternalError;

lazily(globalThis, {
  ...from(
    () => require("./timers.js"),
    "setTimeout setInterval setImmediate clearTimeout clearInterval clearImmediate",
  ),
  ...from(() => require("../node/buffer.js"), "atob btoa"),
  structuredClone: () => require("../web/clone.js"),
  performance: () => require("../node/perf_hooks.js").performance,
  crypto: () => require("../web/crypto.js"),
  fetch: () => require("../fetch/fetch.js"),
});

lazily(
  globalThis,
  {
    console: () => require("../node/console.js"),
    process: () => require("../node/process.js"),
    Buffer: () => require("../node/buffer.js").Buffer,
    Intl: () => require("../intl/intl.js"),
    URL: () => require("../web/url.js").URL,
    URLSearchParams: () => require("../web/search-params.js").URLSearchParams,
    DOMException: () => require("../web/exception.js"),
    Headers: () => require("../fetch/headers.js").Headers,
    Request: () => require("../fetch/request.js").Request,
    Response: () => require("../fetch/response.js").Response,
    FormData: () => require("../fetch/form-data.js").FormData,
    ...from(() => require("../web/text.js"), "TextEncoder TextDecoder"),
    ...from(() => require("../web/events.js"), "Event CustomEvent EventTarget"),
    ...from(() => require("../web/abort.js"), "AbortController AbortSignal"),
    ...from(() => require("../web/blob.js"), "Blob File"),
    ...from(
      () => require("../node/stream/web.js"),
      "ReadableStream ReadableStreamDefaultReader ReadableStreamDefaultController WritableStream " +
        "WritableStreamDefaultWriter WritableStreamDefaultController TransformStream TransformStreamDefaultController " +
        "CountQueuingStrategy ByteLengthQueuingStrategy TextEncoderStream TextDecoderStream CompressionStream " +
        "DecompressionStream",
    ),
  },
  false,
);

for (const name of ["dispose", "asyncDispose"]) {
  // These are the symbols that esbuild's rewriting of `using` falls back to.
  if (!(name in Symbol)) Object.defineProperty(Symbol, name, { value: Symbol.for(`Symbol.${name}`) });
}

const { parse: parseEngine, stringify: stringifyAnything } = JSON;
hide(JSON, "parse", function parse(text, reviver) {
  try {
    return parseEngine(text, reviver);
  } catch (error) {
    if (error instanceof SyntaxError) error.message = require("./json-mistake.js")(`${text}`) ?? error.message;
    throw error;
  }
});
hide(JSON, "stringify", function stringify(value, replacer, space) {
  const indent = typeof space === "number" ? "          ".slice(0, space > 0 ? space : 0) : (space ?? "");
  const simple = typeof value === "object" && replacer == null && typeof indent === "string" && indent.length <= 10;
  return (simple && host.plainJSON(value, indent)) || stringifyAnything(value, replacer, space);
});

hide(Error, "captureStackTrace", function captureStackTrace(target, above) {
  host.captureStack(target, above?.name);
});

let frameLimit = 10;
Object.defineProperty(Error, "stackTraceLimit", {
  get: () => frameLimit,
  set(limit) {
    host.frameLimit((frameLimit = limit));
  },
  configurable: true,
});

/** Replaces a built-in method with one whose code is loaded when it is first called. */
function defer(object, name, load) {
  let loaded;
  const { [name]: method } = {
    [name](first, second, third) {
      return (loaded ??= load())(this, first, second, third);
    },
  };
  hide(object, name, method);
}

defer(String.prototype, "localeCompare", () => require("../intl/collator.js").localeCompare);
defer(Number.prototype, "toLocaleString", () => require("../intl/numbers.js").toLocaleString);
defer(BigInt.prototype, "toLocaleString", () => require("../intl/numbers.js").toLocaleString);
defer(Date.prototype, "toLocaleString", () => require("../intl/dates.js").toLocaleString);
defer(Date.prototype, "toLocaleDateString", () => require("../intl/dates.js").toLocaleDateString);
defer(Date.prototype, "toLocaleTimeString", () => require("../intl/dates.js").toLocaleTimeString);
defer(Date.prototype, "toString", () => require("../intl/local-time.js").toString);
defer(Date.prototype, "toTimeString", () => require("../intl/local-time.js").toTimeString);
defer(Array, "fromAsync", () => async (_, items, map = (item) => item, self) => {
  const all = [];
  const iterable = items[Symbol.asyncIterator] || items[Symbol.iterator] ? items : Array.from(items);
  for await (const item of iterable) all.push(await map.call(self, item, all.length));
  return all;
});
