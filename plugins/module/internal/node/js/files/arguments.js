// How the functions of node:fs read their arguments.

const { findEncoding } = require("../buffer/encodings.js");
const { checkInteger, wrongType, wrongValue } = require("../core/errors.js");

const constants = Object.freeze({
  __proto__: null,
  F_OK: 0,
  R_OK: 4,
  W_OK: 2,
  X_OK: 1,
  COPYFILE_EXCL: 1,
  COPYFILE_FICLONE: 2,
  COPYFILE_FICLONE_FORCE: 4,
  O_RDONLY: 0,
  O_WRONLY: 1,
  O_RDWR: 2,
  O_CREAT: 0o100,
  O_EXCL: 0o200,
  O_TRUNC: 0o1000,
  O_APPEND: 0o2000,
  S_IFMT: 0o170000,
  S_IFREG: 0o100000,
  S_IFDIR: 0o40000,
  S_IFCHR: 0o20000,
  S_IFBLK: 0o60000,
  S_IFIFO: 0o10000,
  S_IFLNK: 0o120000,
  S_IFSOCK: 0o140000,
  S_IRWXU: 0o700,
  S_IRUSR: 0o400,
  S_IWUSR: 0o200,
  S_IXUSR: 0o100,
  S_IRWXG: 0o70,
  S_IRGRP: 0o40,
  S_IWGRP: 0o20,
  S_IXGRP: 0o10,
  S_IRWXO: 0o7,
  S_IROTH: 0o4,
  S_IWOTH: 0o2,
  S_IXOTH: 0o1,
});

/** @returns {string} */
function pathOf(path, name = "path") {
  if (typeof path !== "string") {
    if (path instanceof Uint8Array) path = host.decode(path, "utf8");
    else if (path?.href && path.protocol) path = require("../node/url.js").fileURLToPath(path);
    else throw wrongType(name, "of type string or an instance of Buffer or URL", path);
  }
  if (path.includes("\0")) throw wrongValue(name, path, "must be a string, Uint8Array, or URL without null bytes");
  return path;
}

function flagsOf(flags) {
  if (typeof flags === "number") return flags;
  const { O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND } = constants;
  const base = { r: 0, w: O_CREAT | O_TRUNC, a: O_CREAT | O_APPEND }[/^[sx]?([rwa])[sx]?\+?$/.exec(flags)?.[1]];
  if (base === undefined) throw wrongValue("flags", flags);
  return base | (flags.includes("x") ? O_EXCL : 0) | (flags.includes("+") ? O_RDWR : base && O_WRONLY);
}

function modeOf(mode) {
  if (typeof mode !== "string") return checkInteger("mode", mode, 0, 2 ** 32 - 1);
  if (!/^[0-7]+$/.test(mode)) throw wrongValue("mode", mode, "must be a 32-bit unsigned integer or an octal string");
  return parseInt(mode, 8);
}

/** Reads options that may also be given as just an encoding. */
function optionsOf(options) {
  if (typeof options === "string") options = { encoding: options };
  if (options == null) return {};
  if (typeof options !== "object") throw wrongType("options", "one of type string or object", options);
  const { encoding, signal } = options;
  if (encoding && encoding !== "buffer" && !findEncoding(encoding))
    throw wrongValue("encoding", encoding, "is invalid encoding");
  if (signal?.aborted) throw require("../core/errors.js").aborted(signal);
  return options;
}

/** Returns data in a form that the host writes. */
function dataOf(data, encoding, name = "data") {
  if (typeof data === "string")
    return encoding && findEncoding(encoding) !== "utf8" ? host.encode(data, findEncoding(encoding)) : data;
  if (ArrayBuffer.isView(data)) return data;
  throw wrongType(name, "of type string or an instance of Buffer, TypedArray, or DataView", data);
}

function secondsOf(time) {
  const seconds = time instanceof Date ? time.getTime() / 1000 : Number(time ?? NaN);
  if (!Number.isFinite(seconds)) throw wrongType("time", "an instance of Date or an Time in seconds", time);
  return seconds;
}

const descriptorOf = (fd) => checkInteger("fd", fd, 0, 2 ** 31 - 1);
const positionOf = (position) => (position == null ? -1 : Number(position));

module.exports = { constants, pathOf, flagsOf, modeOf, optionsOf, dataOf, secondsOf, descriptorOf, positionOf };
