const { lazily } = require("../core/define.js");
const { checkString, coded, wrongType } = require("../core/errors.js");
const percent = require("../web/percent.js");
const { URL } = require("../web/url.js");

function fileURLToPath(url) {
  if (typeof url === "string") url = new URL(url);
  if (!url?.href) throw wrongType("path", "of type string or an instance of URL", url);
  if (url.protocol !== "file:") throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (url.hostname)
    throw coded(TypeError, "ERR_INVALID_FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux');
  if (/%2f/i.test(url.pathname))
    throw coded(TypeError, "ERR_INVALID_FILE_URL_PATH", "File URL path must not include encoded / characters");
  return decodeURIComponent(url.pathname);
}

function pathToFileURL(path) {
  checkString("path", path);
  const absolute = require("./path.js").resolve(path);
  const slash = path.endsWith("/") && absolute !== "/" ? "/" : "";
  return new URL(`file://${percent.encode(absolute, /[^!-~]+|[%\\?#[\]^|~]/g)}${slash}`);
}

/** The parser from before the standard, which takes relative URLs too. */
class Url {
  constructor(text, parseQuery) {
    const pattern =
      /^([a-z][a-z\d+.-]*:)?(?:(?<=:)(\/\/)(?:([^/?#]*)@)?(\[[^\]]*\]|[^:/?#]*)(?::(\d*))?)?([^?#]*)(\?[^#]*)?(#.*)?$/is;
    const [, protocol, slashes, auth, hostname, port, pathname, search, hash] = pattern.exec(
      text.trim().replace(/[ "<>`{}|^']/g, escape),
    );
    this.protocol = protocol?.toLowerCase() ?? null;
    this.slashes = slashes ? true : null;
    this.auth = auth ? percent.decode(auth) : null;
    this.host = slashes ? hostname.toLowerCase() + (port ? `:${port}` : "") : null;
    this.port = port || null;
    this.hostname = hostname?.toLowerCase().replace(/^\[|\]$/g, "") ?? null;
    this.hash = hash ?? null;
    this.search = search ?? null;
    this.query = parseQuery ? require("./querystring.js").parse(search?.slice(1)) : (search?.slice(1) ?? null);
    this.pathname = pathname || (hostname ? "/" : null);
    this.path = (this.pathname ?? "") + (search ?? "") || null;
    this.href = format(this);
  }

  format() {
    return format(this);
  }
}

function format(url, options = {}) {
  if (typeof url === "string") return new Url(url).href;
  if (url instanceof URL) {
    const copy = new URL(url);
    if (options.auth === false) copy.username = copy.password = "";
    if (options.search === false) copy.search = "";
    if (options.fragment === false) copy.hash = "";
    return options.unicode ? copy.href.replace(copy.hostname, host.domainToUnicode(copy.hostname)) : copy.href;
  }
  const prefixed = (mark, text) => (text && text[0] !== mark ? mark + text : (text ?? ""));
  const protocol = url.protocol ? url.protocol.replace(/:?$/, ":") : "";
  const server = url.host ?? (url.hostname ? url.hostname + prefixed(":", url.port && `${url.port}`) : "");
  const auth = server && url.auth ? `${encodeURIComponent(url.auth).replace("%3A", ":")}@` : "";
  const slashes = url.slashes || (server && /^(https?|ftp|file|wss?):/.test(protocol)) ? "//" : "";
  const search = url.search ?? (typeof url.query === "object" ? require("./querystring.js").stringify(url.query) : "");
  const path = (server ? prefixed("/", url.pathname) : (url.pathname ?? "")).replace(/[?#]/g, encodeURIComponent);
  return protocol + slashes + auth + server + path + prefixed("?", search) + prefixed("#", url.hash);
}

function resolve(from, to) {
  const { href } = new URL(to, new URL(from, "resolve://"));
  return href.replace(from.startsWith("/") || to.startsWith("/") ? /^resolve:\/\// : /^resolve:\/\/\/?/, "");
}

module.exports = {
  URL,
  Url,
  fileURLToPath,
  pathToFileURL,
  format,
  resolve,
  parse: (text, parseQuery) => new Url(text, parseQuery),
  domainToASCII: (name) => require("../web/hosts.js")(`${name}`, true) ?? "",
  domainToUnicode: (name) => host.domainToUnicode(`${name}`),
};
lazily(module.exports, { URLSearchParams: () => require("../web/search-params.js").URLSearchParams });
