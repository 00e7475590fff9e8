// Request.

const { customInspect, tag } = require("../core/define.js");
const { URL } = require("../web/url.js");
const { Message, bodyOf, show, state } = require("./body.js");
const { Headers, isToken } = require("./headers.js");

/** The options that only a browser acts on, which are kept and no more. */
const inert = {
  mode: "cors",
  credentials: "same-origin",
  cache: "default",
  referrer: "about:client",
  referrerPolicy: "",
  keepalive: false,
};

function parseURL(input) {
  try {
    return new URL(input);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${input}`, { cause });
  }
}

function checkURL(input) {
  const url = parseURL(input);
  if (!url.username && !url.password) return url;
  throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${input}`);
}

function checkMethod(method) {
  if (!isToken(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(connect|trace|track)$/i.test(method)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
}

class Request extends Message {
  /** @param {any} [init] */
  constructor(input, init = undefined) {
    super();
    const model = input instanceof Request ? input[state] : undefined;
    /** @type {any} */
    const own = { ...inert, method: "GET", redirect: "follow", integrity: "", signal: null, body: null, ...model };
    own.parsed ??= checkURL(`${input}`);
    own.url ??= own.parsed.href;
    for (const name of [...Object.keys(inert), "redirect", "integrity", "signal"]) {
      if (init?.[name] !== undefined) own[name] = init[name];
    }
    if (init?.method !== undefined) own.method = checkMethod(`${init.method}`);
    if (!["follow", "manual", "error"].includes(own.redirect))
      throw new TypeError(
        `Request constructor: ${own.redirect} is not an accepted type. Expected one of follow, manual, error.`,
      );
    if (own.signal !== null && typeof own.signal.addEventListener !== "function")
      throw new TypeError("Request constructor: Expected signal to be an instance of AbortSignal.");
    own.headers = new Headers(init?.headers ?? model?.headers);
    if ((init?.body != null || own.body) && (own.method === "GET" || own.method === "HEAD"))
      throw new TypeError("Request with GET/HEAD method cannot have body.");
    if (init?.body != null) {
      own.body = bodyOf(init.body, own.headers);
      if (!own.body.bytes && init.duplex == null)
        throw new TypeError("RequestInit: duplex option is required when sending a body.");
    } else if (own.body?.unusable) {
      throw new TypeError("Cannot construct a Request with a Request object that has already been used.");
    } else if (own.body) {
      own.body = own.body.move();
    }
    this[state] = own;
  }

  get signal() {
    return (this[state].signal ??= new (require("../web/abort.js").AbortController)().signal);
  }

  get duplex() {
    return "half";
  }

  get destination() {
    return "";
  }

  clone() {
    const { body, headers, url } = this[state];
    if (body?.unusable) throw new TypeError("unusable");
    const copy = new Request(url);
    copy[state] = { ...this[state], headers: new Headers(headers), body: body?.clone() ?? null };
    return copy;
  }

  [customInspect](_, options, inspect) {
    return show(this, "method url headers redirect integrity signal", options, inspect);
  }
}

for (const name of [...Object.keys(inert), "method", "redirect", "integrity"]) {
  Object.defineProperty(Request.prototype, name, {
    get() {
      return this[state][name];
    },
    configurable: true,
  });
}
tag(Request);

module.exports = { Request, parseURL };
