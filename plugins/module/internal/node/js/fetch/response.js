// Response.

const { customInspect, tag } = require("../core/define.js");
const { Message, bodyOf, show, state } = require("./body.js");
const { Headers, byteString, cloneHeaders, frozenHeaders } = require("./headers.js");

const isRedirect = (status) => [301, 302, 303, 307, 308].includes(status);
const hasNoBody = (status) => [101, 204, 205, 304].includes(status);

/** Makes a response of parts that need no check. */
function responseOf(parts) {
  const response = new Response();
  Object.assign(response[state], parts);
  return response;
}

class Response extends Message {
  /** @param {any} [init] */
  constructor(content = null, init = undefined) {
    super();
    const status = Math.trunc(init?.status ?? 200);
    if (!(status >= 200 && status <= 599))
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    const statusText = byteString(init?.statusText ?? "");
    if (/[^\t -~\x80-\xff]/.test(statusText)) throw new TypeError("Invalid statusText");
    if (content !== null && hasNoBody(status))
      throw new TypeError(`Response constructor: Invalid response status code ${status}`);
    const headers = new Headers(init?.headers);
    const body = content === null ? null : bodyOf(content, headers);
    this[state] = { status, statusText, headers, body, type: "default", url: "", redirected: false };
  }

  static error() {
    return responseOf({ status: 0, type: "error", headers: frozenHeaders([]) });
  }

  static redirect(url, status = 302) {
    const location = require("./request.js").parseURL(`${url}`).href;
    if (!isRedirect(status)) throw new RangeError(`Invalid status code ${status}`);
    return responseOf({ status, headers: frozenHeaders(["location", location]) });
  }

  /** @param {any} [init] */
  static json(value, init = undefined) {
    const text = JSON.stringify(value);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(text, { status: init?.status, statusText: init?.statusText, headers });
  }

  get status() {
    return this[state].status;
  }

  get statusText() {
    return this[state].statusText;
  }

  get ok() {
    return this.status >= 200 && this.status <= 299;
  }

  get type() {
    return this[state].type;
  }

  get redirected() {
    return this[state].redirected;
  }

  clone() {
    const { body, headers } = this[state];
    if (body?.unusable) throw new TypeError("Response.clone: Body has already been consumed.");
    return responseOf({ ...this[state], headers: cloneHeaders(headers), body: body?.clone() ?? null });
  }

  [customInspect](_, options, inspect) {
    return show(this, "status statusText headers body bodyUsed ok redirected type url", options, inspect);
  }
}
tag(Response);

module.exports = { Response, responseOf, isRedirect, hasNoBody };
