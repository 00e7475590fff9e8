// Parses a URL into its parts, as the URL Standard does.

const parseHost = require("./hosts.js");
const { encode, sets } = require("./percent.js");

/**
 * @typedef {object} Parts
 * @property {string} scheme
 * @property {string} username
 * @property {string} password
 * @property {string | null} host
 * @property {string} port
 * @property {string[] | string} path It is a string if it is opaque, as in a mailto: URL.
 * @property {string | null} query
 * @property {string | null} fragment
 */

const defaultPorts = { __proto__: null, ftp: "21", file: "", http: "80", https: "443", ws: "80", wss: "443" };
const isSpecial = (url) => url.scheme in defaultPorts;

/** Cuts text at the first of a character. What follows is null if there is none. */
function cut(text, separator) {
  const index = text.indexOf(separator);
  return index < 0 ? [text, null] : [text.slice(0, index), text.slice(index + 1)];
}

function setPort(url, digits) {
  if (!/^\d*$/.test(digits) || Number(digits) > 65535) return false;
  url.port = digits === "" || `${Number(digits)}` === defaultPorts[url.scheme] ? "" : `${Number(digits)}`;
  return true;
}

function setHost(url, text) {
  const [, name, port] = /^(\[[^\]]*\]?[^:]*|[^:]*)(?::(.*))?$/s.exec(text);
  const isFile = url.scheme === "file";
  const parsed = name === "" && (isFile || !isSpecial(url)) ? "" : parseHost(name, isSpecial(url));
  if (parsed === null || (port !== undefined && (isFile || name === ""))) return false;
  url.host = isFile && parsed === "localhost" ? "" : parsed;
  return port === undefined || setPort(url, port);
}

function setAuthority(url, authority) {
  const at = authority.lastIndexOf("@");
  if (at >= 0) {
    if (url.scheme === "file" || at === authority.length - 1) return false;
    [url.username, url.password] = cut(authority.slice(0, at), ":").map((part) => encode(part ?? "", sets.userinfo));
  }
  return setHost(url, authority.slice(at + 1));
}

/** Sets the path to some segments, followed by a relative path. */
function setPath(url, segments, text) {
  text.split("/").forEach((segment, i, { length }) => {
    const dots = segment.replace(/%2e/gi, ".");
    if (dots === "..") segments.pop();
    if (dots !== "." && dots !== "..") segments.push(encode(segment, sets.path));
    else if (i === length - 1) segments.push("");
  });
  url.path = segments;
}

const setQuery = (url, text) => (url.query = text && encode(text, isSpecial(url) ? sets.specialQuery : sets.query));
const setFragment = (url, text) => (url.fragment = text && encode(text, sets.fragment));

/** Reads what lies between the scheme and the query, and reports whether it is valid. */
function setLocation(url, text, base) {
  const special = isSpecial(url);
  if (special) text = text.replaceAll("\\", "/");
  const needsHost = special && url.scheme !== "file";
  if (text.startsWith("//") || (needsHost && !base)) {
    const [authority, path] = cut(needsHost ? text.replace(/^\/+/, "") : text.slice(2), "/");
    if (path !== null || special) setPath(url, [], path ?? "");
    return setAuthority(url, authority);
  }
  if (base) Object.assign(url, { username: base.username, password: base.password, host: base.host, port: base.port });
  else if (special) url.host = "";

  if (text.startsWith("/")) setPath(url, [], text.slice(1));
  else if (base && text === "") Object.assign(url, { path: base.path.slice(), query: url.query ?? base.query });
  else if (base || special) setPath(url, base?.path.slice(0, -1) ?? [], text);
  else url.path = encode(text, sets.control);
  return true;
}

/**
 * @param {Parts} [base]
 * @returns {Parts | null}
 */
function parse(input, base) {
  const [beforeFragment, fragment] = cut(
    input.toWellFormed().replace(/^[\0- ]+|(?<![\0- ])[\0- ]+$|[\t\n\r]/g, ""),
    "#",
  );
  const [beforeQuery, query] = cut(beforeFragment, "?");
  const scheme = /^[a-z][a-z\d+.-]*(?=:)/i.exec(beforeQuery)?.[0].toLowerCase();
  if (!scheme && (!base || (typeof base.path === "string" && (beforeFragment !== "" || fragment === null))))
    return null;

  const url = {
    scheme: scheme ?? base.scheme,
    username: "",
    password: "",
    host: null,
    port: "",
    path: [],
    query,
    fragment,
  };
  setQuery(url, query);
  setFragment(url, fragment);
  const relative = !scheme || (scheme === base?.scheme && isSpecial(url));
  return setLocation(url, beforeQuery.slice(scheme ? scheme.length + 1 : 0), relative ? base : undefined) ? url : null;
}

module.exports = { parse, isSpecial, defaultPorts, setHost, setPort, setPath, setQuery, setFragment };
