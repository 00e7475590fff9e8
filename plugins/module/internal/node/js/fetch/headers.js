// Headers.

const { customInspect, tag } = require("../core/define.js");
const Pairs = require("../web/pairs.js");

const isToken = (text) => /^[-!#$%&'*+.^_`|~0-9A-Za-z]+$/.test(text);

/** Converts a value to a string in which each character stands for a byte. */
function byteString(value) {
  const text = `${value}`;
  const index = text.search(/[\u0100-\uffff]/);
  if (index < 0) return text;
  throw new TypeError(
    `Cannot convert argument to a ByteString because the character at index ${index} ` +
      `has a value of ${text.charCodeAt(index)} which is greater than 255.`,
  );
}

function checkName(method, name) {
  if (isToken((name = byteString(name)))) return name.toLowerCase();
  throw new TypeError(`Headers.${method}: "${name}" is an invalid header name.`);
}

function checkValue(method, value) {
  value = byteString(value).replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, "");
  if (/[\0\n\r]/.test(value)) throw new TypeError(`Headers.${method}: "${value}" is an invalid header value.`);
  return value;
}

/** @type {(flat: string[]) => Headers} Makes headers that can't be changed, of names and values in turn. */
let frozenHeaders;
/** @type {(headers: Headers) => Headers} Copies headers, and whether they can be changed. */
let cloneHeaders;

class Headers extends Pairs {
  /** @type {Map<string, string[]>} */
  #values = new Map();
  #frozen = false;

  static {
    frozenHeaders = (flat) => {
      const headers = new Headers();
      for (let i = 0; i < flat.length; i += 2) headers.#add(flat[i], flat[i + 1]);
      headers.#frozen = true;
      return headers;
    };
    cloneHeaders = (headers) => {
      const copy = new Headers(headers);
      copy.#frozen = headers.#frozen;
      return copy;
    };
  }

  /** @param {any} [init] */
  constructor(init = undefined) {
    super();
    if (init === undefined) return;
    if (Object(init) !== init) throw new TypeError("Headers constructor: expected a list of pairs or an object.");
    for (const entry of init[Symbol.iterator] ? init : Object.entries(init)) {
      const pair = typeof entry === "object" ? Array.from(entry ?? []) : [];
      if (pair.length !== 2)
        throw new TypeError(`Headers constructor: expected name/value pair to be length 2, found ${pair.length}.`);
      this.append(pair[0], pair[1]);
    }
  }

  #add(name, value) {
    if (this.#values.has(name)) this.#values.get(name).push(value);
    else this.#values.set(name, [value]);
  }

  #nameToChange(method, name) {
    if (this.#frozen) throw new TypeError("immutable");
    return checkName(method, name);
  }

  append(name, value) {
    this.#add(this.#nameToChange("append", name), checkValue("append", value));
  }

  set(name, value) {
    this.#values.set(this.#nameToChange("set", name), [checkValue("set", value)]);
  }

  delete(name) {
    this.#values.delete(this.#nameToChange("delete", name));
  }

  get(name) {
    name = checkName("get", name);
    return this.#values.get(name)?.join(name === "cookie" ? "; " : ", ") ?? null;
  }

  has(name) {
    return this.#values.has(checkName("has", name));
  }

  getSetCookie() {
    return [...(this.#values.get("set-cookie") ?? [])];
  }

  *entries() {
    for (const name of [...this.#values.keys()].sort()) {
      if (name === "set-cookie") for (const cookie of this.getSetCookie()) yield [name, cookie];
      else if (this.#values.has(name)) yield [name, this.get(name)];
    }
  }

  [customInspect](_, options, inspect) {
    const shown = Object.fromEntries(Array.from(this.#values.keys(), (name) => [name, this.get(name)]));
    return `Headers ${inspect(shown, options)}`;
  }
}
tag(Headers);

module.exports = { Headers, frozenHeaders, cloneHeaders, isToken, byteString };
