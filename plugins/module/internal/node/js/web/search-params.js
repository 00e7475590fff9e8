// URLSearchParams.

const { customInspect, tag } = require("../core/define.js");
const { coded } = require("../core/errors.js");
const Pairs = require("./pairs.js");
const percent = require("./percent.js");

const asText = (value) => `${value}`.toWellFormed();
const encode = (text) => percent.encode(text, percent.sets.form).replaceAll(" ", "+");
const decode = (text) => percent.decode(text.replaceAll("+", " "));

/** @returns {string[][]} */
function parse(query) {
  return query
    .split("&")
    .filter(Boolean)
    .map((pair) => {
      const split = pair.includes("=") ? pair.indexOf("=") : pair.length;
      return [decode(pair.slice(0, split)), decode(pair.slice(split + 1))];
    });
}

function pairOf(entry) {
  const pair = typeof entry === "object" ? Array.from(entry ?? [], asText) : [];
  if (pair.length !== 2)
    throw coded(TypeError, "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
  return pair;
}

/** @type {(params: URLSearchParams, query: string, onChange: () => void) => URLSearchParams} Ties params to a URL. */
let attach;

class URLSearchParams extends Pairs {
  /** @type {string[][]} */
  #pairs;
  #onChange = () => {};

  static {
    attach = (params, query, onChange) => {
      params.#pairs = parse(query);
      params.#onChange = onChange;
      return params;
    };
  }

  /** @param {any} [init] */
  constructor(init = "") {
    super();
    if (Object(init) !== init) this.#pairs = parse(asText(init).replace(/^\?/, ""));
    else this.#pairs = Array.from(init[Symbol.iterator] ? init : Object.entries(init), pairOf);
  }

  #matcher(name, value) {
    [name, value] = [asText(name), value === undefined ? value : asText(value)];
    return (pair) => pair[0] === name && (value === undefined || pair[1] === value);
  }

  get size() {
    return this.#pairs.length;
  }

  append(name, value) {
    this.#pairs.push([asText(name), asText(value)]);
    this.#onChange();
  }

  delete(name, value) {
    const matches = this.#matcher(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#onChange();
  }

  set(name, value) {
    const first = this.#pairs.findIndex(this.#matcher(name));
    this.delete(name);
    this.#pairs.splice(first < 0 ? this.size : first, 0, [asText(name), asText(value)]);
  }

  get(name) {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  getAll(name) {
    return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
  }

  has(name, value) {
    return this.#pairs.some(this.#matcher(name, value));
  }

  sort() {
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : +(a > b)));
    this.#onChange();
  }

  *entries() {
    for (let i = 0; i < this.size; i++) yield [...this.#pairs[i]];
  }

  toString() {
    return this.#pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join("&");
  }

  [customInspect](_, options, inspect) {
    const items = this.#pairs.map(([name, value]) => `${inspect(name, options)} => ${inspect(value, options)}`);
    if (items.join(", ").length > options.breakLength) return `URLSearchParams {\n  ${items.join(",\n  ")} }`;
    return items.length > 0 ? `URLSearchParams { ${items.join(", ")} }` : "URLSearchParams {}";
  }
}
tag(URLSearchParams);

module.exports = { URLSearchParams, attach };
