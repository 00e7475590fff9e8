// URL.

const { customInspect, tag } = require("../core/define.js");
const { coded } = require("../core/errors.js");
const { encode, sets } = require("./percent.js");
const parser = require("./url-parser.js");

const cleaned = (value) => `${value}`.toWellFormed().replace(/[\t\n\r]/g, "");

function tryParse(input, base) {
  const parent = base === undefined ? undefined : parser.parse(`${base}`);
  return parent === null ? null : parser.parse(`${input}`, parent);
}

function mustParse(input, base) {
  const parts = tryParse(input, base);
  if (parts) return parts;
  throw coded(TypeError, "ERR_INVALID_URL", "Invalid URL", {
    input: `${input}`,
    ...(base !== undefined && { base: `${base}` }),
  });
}

class URL {
  #stored;
  /** @type {any} */
  #params;
  #paramsChanged = false;

  constructor(input, base) {
    this.#stored = mustParse(input, base);
  }

  static canParse(input, base) {
    return tryParse(input, base) !== null;
  }

  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  /** The query is written out only when it is asked for, so that many changes to searchParams stay cheap. */
  get #parts() {
    if (this.#paramsChanged) this.#stored.query = this.#params.toString() || null;
    this.#paramsChanged = false;
    return this.#stored;
  }

  #attach(params) {
    this.#paramsChanged = false;
    this.#params =
      params &&
      require("./search-params.js").attach(params, this.#stored.query ?? "", () => (this.#paramsChanged = true));
  }

  get #hasServer() {
    return Boolean(this.#parts.host) && this.#parts.scheme !== "file";
  }

  get href() {
    const { host, username, password, path, query, fragment } = this.#parts;
    const credentials = username || password ? `${username}${password && `:${password}`}@` : "";
    const guard = Array.isArray(path) && path.length > 1 && path[0] === "" ? "/." : ""; // Or the path would read as a host.
    const authority = host === null ? guard : `//${credentials}${this.host}`;
    return (
      this.protocol +
      authority +
      this.pathname +
      (query === null ? "" : `?${query}`) +
      (fragment === null ? "" : `#${fragment}`)
    );
  }

  set href(value) {
    this.#stored = mustParse(value);
    this.#attach(this.#params);
  }

  get origin() {
    if (this.#parts.scheme === "blob") return URL.parse(this.pathname)?.origin ?? "null";
    return parser.isSpecial(this.#parts) && this.#hasServer ? `${this.protocol}//${this.host}` : "null";
  }

  get protocol() {
    return `${this.#parts.scheme}:`;
  }

  set protocol(value) {
    const scheme = /^[a-z][a-z\d+.-]*(?=:|$)/i.exec(cleaned(value))?.[0].toLowerCase();
    if (!scheme || scheme in parser.defaultPorts !== parser.isSpecial(this.#parts) || this.#parts.host === "") return;
    this.#parts.scheme = scheme;
    parser.setPort(this.#parts, this.port);
  }

  get username() {
    return this.#parts.username;
  }

  set username(value) {
    if (this.#hasServer) this.#parts.username = encode(`${value}`, sets.userinfo);
  }

  get password() {
    return this.#parts.password;
  }

  set password(value) {
    if (this.#hasServer) this.#parts.password = encode(`${value}`, sets.userinfo);
  }

  get host() {
    return this.hostname + (this.port && `:${this.port}`);
  }

  set host(value) {
    if (Array.isArray(this.#parts.path))
      parser.setHost(
        this.#parts,
        cleaned(value)
          .split(/[/?#\\]/)[0]
          .replace(/:$/, ""),
      );
  }

  get hostname() {
    return this.#parts.host ?? "";
  }

  set hostname(value) {
    if (!/:[^\]]*$/.test(value)) this.host = value;
  }

  get port() {
    return this.#parts.port;
  }

  set port(value) {
    const digits = /^\d+|^$/.exec(cleaned(value));
    if (digits && this.#hasServer) parser.setPort(this.#parts, digits[0]);
  }

  get pathname() {
    const { path } = this.#parts;
    return typeof path === "string" ? path : path.map((segment) => `/${segment}`).join("");
  }

  set pathname(value) {
    const path = parser.isSpecial(this.#parts) ? cleaned(value).replaceAll("\\", "/") : cleaned(value);
    if (Array.isArray(this.#parts.path)) parser.setPath(this.#parts, [], path.replace(/^\//, ""));
  }

  get search() {
    return this.#parts.query ? `?${this.#parts.query}` : "";
  }

  set search(value) {
    parser.setQuery(this.#parts, `${value}` === "" ? null : cleaned(value).replace(/^\?/, ""));
    this.#attach(this.#params);
  }

  get searchParams() {
    if (!this.#params) this.#attach(new (require("./search-params.js").URLSearchParams)());
    return this.#params;
  }

  get hash() {
    return this.#parts.fragment ? `#${this.#parts.fragment}` : "";
  }

  set hash(value) {
    parser.setFragment(this.#parts, `${value}` === "" ? null : cleaned(value).replace(/^#/, ""));
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  [customInspect](depth, options, inspect) {
    const names = "href origin protocol username password host hostname port pathname search searchParams hash";
    return depth < 0
      ? this.href
      : `URL ${inspect(Object.fromEntries(names.split(" ").map((name) => [name, this[name]])), options)}`;
  }
}
tag(URL);

module.exports = { URL };
