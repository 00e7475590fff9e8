// POSIX paths, which are the only ones that a guest has.

const { checkString, wrongType } = require("../core/errors.js");

/** Splits a path, and works out its "." and ".." parts. */
function partsOf(path, absolute) {
  const parts = [];
  for (const part of path.split("/")) {
    if (part === "" || part === ".") continue;
    if (part !== "..") parts.push(part);
    else if (parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (!absolute) parts.push(part);
  }
  return parts;
}

function isAbsolute(path) {
  checkString("path", path);
  return path[0] === "/";
}

function normalize(path) {
  const absolute = isAbsolute(path);
  const body = partsOf(path, absolute).join("/");
  if (absolute && !body) return "/";
  return (absolute ? "/" : "") + (body || ".") + (path.endsWith("/") ? "/" : "");
}

function join(...paths) {
  for (const path of paths) checkString("path", path);
  return normalize(paths.filter(Boolean).join("/"));
}

function resolve(...paths) {
  let joined = "";
  for (let i = paths.length - 1; joined[0] !== "/"; i--) {
    if (i >= 0) checkString(`paths[${i}]`, paths[i]);
    const path = i >= 0 ? paths[i] : host.cwd();
    if (path) joined = `${path}/${joined}`;
  }
  return `/${partsOf(joined, true).join("/")}`;
}

function relative(from, to) {
  checkString("from", from);
  checkString("to", to);
  const [start, end] = [from, to].map((path) => partsOf(resolve(path), true));
  let shared = 0;
  while (shared < start.length && start[shared] === end[shared]) shared++;
  return [...start.slice(shared).fill(".."), ...end.slice(shared)].join("/");
}

/** Returns where a path's last name starts and ends. */
function lastName(path) {
  checkString("path", path);
  let end = path.length;
  while (end > 0 && path[end - 1] === "/") end--;
  return [end === 0 ? 0 : path.lastIndexOf("/", end - 1) + 1, end];
}

function dirname(path) {
  const [start] = lastName(path);
  if (start <= 1) return path[0] === "/" ? "/" : ".";
  return start === 2 && path[0] === "/" ? "//" : path.slice(0, start - 1);
}

function basename(path, suffix) {
  const name = path === suffix ? "" : String.prototype.slice.apply(path ?? "", lastName(path));
  return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

function extname(path) {
  const name = basename(path);
  const dot = name.lastIndexOf(".");
  return dot <= 0 || name === ".." ? "" : name.slice(dot);
}

function parse(path) {
  const [start] = lastName(path);
  const [root, base, ext] = [path[0] === "/" ? "/" : "", basename(path), extname(path)];
  return {
    root,
    dir: start > 1 ? path.slice(0, start - 1) : root,
    base,
    ext,
    name: base.slice(0, base.length - ext.length),
  };
}

function format(parts) {
  if (Object(parts) !== parts) throw wrongType("pathObject", "of type object", parts);
  const dir = parts.dir || parts.root;
  const base = parts.base || (parts.name || "") + (parts.ext && parts.ext[0] !== "." ? "." : "") + (parts.ext || "");
  if (!dir) return base;
  return dir === parts.root ? dir + base : `${dir}/${base}`;
}

module.exports = {
  sep: "/",
  delimiter: ":",
  resolve,
  normalize,
  isAbsolute,
  join,
  relative,
  dirname,
  basename,
  extname,
  parse,
  format,
  toNamespacedPath: (path) => path,
};
Object.assign(module.exports, { posix: module.exports });
