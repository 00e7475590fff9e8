// The objects that describe files.

const { constants } = require("./arguments.js");

const type = Symbol("type");
const guestId = 1000;

class Typed {}
const kinds = {
  isFile: "S_IFREG",
  isDirectory: "S_IFDIR",
  isSymbolicLink: "S_IFLNK",
  isFIFO: "S_IFIFO",
  isSocket: "S_IFSOCK",
  isCharacterDevice: "S_IFCHR",
  isBlockDevice: "S_IFBLK",
};
for (const [method, bits] of Object.entries(kinds)) {
  Typed.prototype[method] = /** @this {any} */ function () {
    return (Number(this[type] ?? this.mode) & constants.S_IFMT) === constants[bits];
  };
}

class Stats extends Typed {
  /** @param {number[]} fields As the host gives them. */
  constructor([dev, mode, nlink, ino, size, blocks, atimeMs, mtimeMs, ctimeMs]) {
    super();
    Object.assign(this, {
      dev,
      mode,
      nlink,
      uid: guestId,
      gid: guestId,
      rdev: 0,
      blksize: 4096,
      ino,
      size,
      blocks,
      atimeMs,
      mtimeMs,
      ctimeMs,
      birthtimeMs: ctimeMs,
      atime: new Date(atimeMs + 0.5),
      mtime: new Date(mtimeMs + 0.5),
      ctime: new Date(ctimeMs + 0.5),
      birthtime: new Date(ctimeMs + 0.5),
    });
  }
}

/** @returns {any} */
function statsOf(fields, options) {
  const stats = fields && new Stats(fields);
  for (const [key, value] of stats && options?.bigint ? Object.entries(stats) : []) {
    if (key.endsWith("Ms")) stats[key.replace("Ms", "Ns")] = BigInt(Math.round(value * 1000)) * 1000n;
    if (typeof value === "number") stats[key] = BigInt(Math.trunc(value));
  }
  return stats;
}

class Dirent extends Typed {
  constructor(name, bits, parentPath) {
    super();
    this.name = name;
    this.parentPath = parentPath;
    this.path = parentPath;
    this[type] = bits;
  }
}

class Dir {
  #entries;

  constructor(path, entries) {
    this.path = path;
    this.#entries = entries.values();
  }

  readSync() {
    if (!this.#entries)
      throw require("../core/errors.js").coded(Error, "ERR_DIR_CLOSED", "Directory handle was closed");
    return this.#entries.next().value ?? null;
  }

  closeSync() {
    this.readSync();
    this.#entries = null;
  }

  read(callback) {
    return require("./later.js").either(() => this.readSync(), callback);
  }

  close(callback) {
    return require("./later.js").either(() => this.closeSync(), callback);
  }

  async *[Symbol.asyncIterator]() {
    try {
      for (let entry; (entry = this.readSync());) yield entry;
    } finally {
      this.#entries = null;
    }
  }
}

module.exports = { Stats, Dirent, Dir, statsOf };
