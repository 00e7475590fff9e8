// The operations on names, folders and what describes a file.

const { coded } = require("../core/errors.js");
const { constants, pathOf, modeOf, optionsOf, secondsOf, descriptorOf } = require("./arguments.js");
const { Dir, Dirent, statsOf } = require("./entries.js");

const paths = () => require("../node/path.js");
const isFolder = (fields) => (fields?.[1] & constants.S_IFMT) === constants.S_IFDIR;

function encoded(name, options) {
  const { encoding = "utf8" } = optionsOf(options);
  if (!encoding || /^utf-?8$/i.test(encoding)) return name;
  const bytes = require("../node/buffer.js").Buffer.from(name);
  return encoding === "buffer" ? bytes : bytes.toString(encoding);
}

function readdir(path, options) {
  const { withFileTypes, recursive, encoding } = optionsOf(options);
  const root = pathOf(path);
  const found = [];
  const folders = [""];
  for (const below of folders) {
    const folder = below ? paths().join(root, below) : root;
    const [names, types] = host.readdir(folder);
    names.forEach((name, i) => {
      if (recursive && types[i] === constants.S_IFDIR) folders.push(`${below}${name}/`);
      const shown = withFileTypes ? name : below + name;
      const entry = encoding ? encoded(shown, options) : shown;
      found.push(withFileTypes ? new Dirent(entry, types[i], below ? folder.slice(0, -1) : folder) : entry);
    });
  }
  return found;
}

/** Makes a folder and its parents, and returns the first that it made. */
function makeAll(path, mode) {
  if (isFolder(host.stat(path, true))) return undefined;
  const parent = paths().dirname(path);
  const first = parent === path || host.stat(parent, true) ? undefined : makeAll(parent, mode);
  try {
    host.mkdir(path, mode);
  } catch (error) {
    if (error.code !== "EEXIST" || !isFolder(host.stat(path, true))) throw error;
  }
  return first ?? path;
}

function mkdir(path, options) {
  const { recursive = false, mode = 0o777 } = typeof options === "object" ? (options ?? {}) : { mode: options };
  return recursive ? makeAll(pathOf(path), modeOf(mode)) : host.mkdir(pathOf(path), modeOf(mode));
}

function mkdtemp(prefix, options) {
  const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  const random = new Uint8Array(6);
  host.fillRandom(random);
  const path = pathOf(prefix, "prefix") + Array.from(random, (byte) => letters[byte % letters.length]).join("");
  host.mkdir(path, 0o700);
  return encoded(path, options);
}

function rm(path, options) {
  const fields = host.lstat((path = pathOf(path)), options?.force);
  if (!fields) return;
  if (!isFolder(fields)) return host.unlink(path);
  if (options?.recursive) return host.removeAll(path);
  const message = `Path is a directory: rm returned EISDIR (is a directory) ${path}`;
  throw coded(Error, "ERR_FS_EISDIR", message, { errno: 21, syscall: "rm", path });
}

function rmdir(path, options) {
  return options?.recursive && isFolder(host.lstat(pathOf(path)))
    ? host.removeAll(pathOf(path))
    : host.rmdir(pathOf(path));
}

/** Every file is the guest's own, so the only owner that can be set is the one that it has. */
function chown(path, uid, gid) {
  const stats = statsOf(host.lstat((path = pathOf(path))));
  if ((uid === -1 || uid === stats.uid) && (gid === -1 || gid === stats.gid)) return;
  const error = new Error(`EPERM: operation not permitted, chown '${path}'`);
  throw Object.assign(error, { errno: -1, code: "EPERM", syscall: "chown", path });
}

const chmod = (path, mode) => host.chmod(pathOf(path), modeOf(mode));
const utimes = (path, atime, mtime) => host.utimes(pathOf(path), secondsOf(atime), secondsOf(mtime), false);

module.exports = {
  readdir,
  mkdir,
  mkdtemp,
  rm,
  rmdir,
  chmod,
  chown,
  utimes,
  lchown: chown,
  access: (path, mode) => host.access(pathOf(path), mode ?? 0),
  stat: (path, options) => statsOf(host.stat(pathOf(path), options?.throwIfNoEntry === false), options),
  lstat: (path, options) => statsOf(host.lstat(pathOf(path), options?.throwIfNoEntry === false), options),
  fstat: (fd, options) => statsOf(host.fstat(descriptorOf(fd)), options),
  opendir: (path, options) => new Dir(pathOf(path), readdir(path, { ...optionsOf(options), withFileTypes: true })),
  unlink: (path) => host.unlink(pathOf(path)),
  rename: (from, to) => host.rename(pathOf(from, "oldPath"), pathOf(to, "newPath")),
  link: (from, to) => host.link(pathOf(from, "existingPath"), pathOf(to, "newPath")),
  symlink: (target, path) => host.symlink(pathOf(target, "target"), pathOf(path)),
  readlink: (path, options) => encoded(host.readlink(pathOf(path)), options),
  realpath: (path, options) => encoded(host.realpath(pathOf(path) || "."), options),
  lutimes: (path, atime, mtime) => host.utimes(pathOf(path), secondsOf(atime), secondsOf(mtime), true),
  fchmod: (fd, mode) => chmod(host.pathOf(descriptorOf(fd), "fchmod"), mode),
  fchown: (fd, uid, gid) => chown(host.pathOf(descriptorOf(fd), "fchown"), uid, gid),
  futimes: (fd, atime, mtime) => utimes(host.pathOf(descriptorOf(fd), "futime"), atime, mtime),
};
