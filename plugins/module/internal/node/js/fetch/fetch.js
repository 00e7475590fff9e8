// fetch. Each redirect is a new request, which the gateway judges afresh.

const { bytesOf } = require("../buffer/encodings.js");
const { URL } = require("../web/url.js");
const { Body, state } = require("./body.js");
const { Exchange, failure } = require("./exchange.js");
const { frozenHeaders } = require("./headers.js");
const { Request } = require("./request.js");
const { hasNoBody, isRedirect, responseOf } = require("./response.js");

const maxRedirects = 20;
const bodyHeaders = ["content-type", "content-length", "content-encoding", "content-language", "content-location"];
const credentials = ["authorization", "proxy-authorization", "cookie"];

/** Adds the headers that Node sends unless it is told otherwise. */
function addDefaults(headers, url, mode) {
  const codings = url.protocol === "https:" ? "br, gzip, deflate" : "gzip, deflate";
  const defaults = {
    accept: "*/*",
    "accept-language": "*",
    "accept-encoding": headers.has("range") ? "identity" : codings,
    "sec-fetch-mode": mode,
    "user-agent": "node",
  };
  for (const name in defaults) if (!headers.has(name)) headers.set(name, defaults[name]);
}

function fetchData(href) {
  const [, type, base64, data] = /^data:([^,]*?)(; *base64 *)?,(.*)$/is.exec(href) ?? [];
  if (data === undefined) throw new Error("failed to fetch the data URL");
  const text = data.replace(/%([\da-f]{2})/gi, (_, digits) => String.fromCharCode(parseInt(digits, 16)));
  const bytes = bytesOf(host.encode(text, base64 ? "base64" : "latin1"));
  const headers = frozenHeaders(["content-type", type.includes("/") ? type.trim() : "text/plain;charset=US-ASCII"]);
  return { status: 200, statusText: "OK", headers, body: new Body({ bytes }) };
}

/** Changes a request into the one that a redirect asks for. */
function redirect(request, status, location) {
  const { url, method, headers, body } = request;
  if (request.redirect === "error") throw new Error("unexpected redirect");
  if (++request.redirects > maxRedirects) throw new Error("redirect count exceeded");
  request.url = new URL(host.decode(host.encode(location, "latin1"), "utf8"), url);
  if (!/^https?:$/.test(request.url.protocol)) throw new Error("URL scheme must be a HTTP(S) scheme");
  if (request.url.username || request.url.password) throw new Error("URL cannot contain credentials");
  if (status !== 303 && body && !(body instanceof Uint8Array)) throw new Error("a stream can't be sent twice");
  if (status === 303 ? method !== "GET" && method !== "HEAD" : status <= 302 && method === "POST") {
    Object.assign(request, { method: "GET", body: undefined });
    for (const name of bodyHeaders) headers.delete(name);
  }
  if (request.url.origin !== url.origin) for (const name of credentials) headers.delete(name);
}

/** Returns the parts of the response that a request leads to. */
async function follow(request) {
  for (;;) {
    const { url, method, signal } = request;
    url.hash = "";
    if (url.protocol === "data:") return fetchData(url.href);
    if (!/^https?:$/.test(url.protocol)) throw new Error("unknown scheme");
    const exchange = new Exchange();
    const [status, statusText, flat] = await exchange.send(method, url.href, request.headers, request.body, signal);
    const headers = frozenHeaders(flat);
    if (!isRedirect(status) || request.redirect === "manual" || !headers.has("location")) {
      const empty = method === "HEAD" || hasNoBody(status);
      if (empty) exchange.cancel();
      return { status, statusText, headers, body: empty ? null : new Body({ source: exchange }) };
    }
    exchange.cancel();
    redirect(request, status, headers.get("location"));
  }
}

/** Reads all of a body, and fails unless it has one of the hashes of the strongest kind that a list holds. */
async function verified(parts, integrity) {
  const bytes = await responseOf(parts).bytes();
  const name = ["sha512", "sha384", "sha256"].find((name) => integrity.includes(`${name}-`));
  if (name) {
    const hash = host.newHash(name);
    host.updateHash(hash, bytes);
    const digest = host.decode(host.finishHash(hash), "base64").replace(/=+$/, "");
    if (!integrity.includes(`${name}-${digest}`)) throw new Error("integrity mismatch");
  }
  return { ...parts, body: new Body({ bytes }) };
}

module.exports = async function fetch(input, init = undefined) {
  const { parsed, body, ...given } = new Request(input, init)[state];
  /** @type {any} */
  const request = { ...given, url: parsed, body: body?.bytes ?? body?.take(), redirects: 0 };
  const { signal, integrity } = request;
  if (signal?.aborted) throw signal.reason;
  addDefaults(request.headers, request.url, request.mode);
  try {
    let parts = await follow(request);
    if (integrity) parts = await verified(parts, integrity);
    return responseOf({ ...parts, type: "basic", url: request.url.href, redirected: request.redirects > 0 });
  } catch (cause) {
    throw signal?.aborted ? signal.reason : failure("fetch failed", cause);
  }
};
