// FileHandle.

const { optionsOf } = require("./arguments.js");
const content = require("./content.js");
const { withPromise } = require("./later.js");
const names = require("./names.js");

/** Reads the arguments of read, which may leave the buffer to an option, or out. */
function readArguments(args) {
  if (ArrayBuffer.isView(args[0])) return args;
  return [args[0]?.buffer ?? require("../node/buffer.js").Buffer.alloc(16384), args[0]];
}

/** Is writeFile or appendFile, for data that may also be an iterable or a stream. */
async function writeAny(write, file, data, options) {
  if (
    typeof data === "string" ||
    ArrayBuffer.isView(data) ||
    !(data?.[Symbol.asyncIterator] || data?.[Symbol.iterator])
  ) {
    return withPromise(() => write(file, data, options));
  }
  const { flag = write === content.appendFile ? "a" : "w", mode } = optionsOf(options);
  const fd = file.fd ?? content.open(file, flag, mode);
  try {
    for await (const piece of data) write(fd, piece, options);
  } finally {
    if (file.fd === undefined) content.close(fd);
  }
}

class FileHandle {
  constructor(fd) {
    this.fd = fd;
  }

  #run(call, operation) {
    return withPromise(() => {
      if (this.fd < 0) throw Object.assign(new Error("file closed"), { code: "EBADF", syscall: call });
      return operation(this.fd);
    });
  }

  read(...args) {
    const [buffer, ...rest] = readArguments(args);
    return this.#run("read", (fd) => ({ __proto__: null, bytesRead: content.read(fd, buffer, ...rest), buffer }));
  }

  write(buffer, ...rest) {
    return this.#run("write", (fd) => ({ __proto__: null, bytesWritten: content.write(fd, buffer, ...rest), buffer }));
  }

  readv(buffers, position) {
    return this.#run("readv", (fd) => ({ bytesRead: content.readv(fd, buffers, position), buffers }));
  }

  writev(buffers, position) {
    return this.#run("writev", (fd) => ({ bytesWritten: content.writev(fd, buffers, position), buffers }));
  }

  readFile(options) {
    return this.#run("readFile", (fd) => content.readFile(fd, options));
  }

  async writeFile(data, options) {
    return this.fd < 0 ? this.#run("writeFile") : writeAny(content.writeFile, this, data, options);
  }

  appendFile(data, options) {
    return this.writeFile(data, options);
  }

  stat(options) {
    return this.#run("fstat", (fd) => names.fstat(fd, options));
  }

  truncate(length) {
    return this.#run("ftruncate", (fd) => content.ftruncate(fd, length));
  }

  chmod(mode) {
    return this.#run("fchmod", (fd) => names.fchmod(fd, mode));
  }

  chown(uid, gid) {
    return this.#run("fchown", (fd) => names.fchown(fd, uid, gid));
  }

  utimes(atime, mtime) {
    return this.#run("futimes", (fd) => names.futimes(fd, atime, mtime));
  }

  sync() {
    return this.#run("fsync", content.fsync);
  }

  datasync() {
    return this.sync();
  }

  createReadStream(options) {
    return new (require("./streams.js").ReadStream)(undefined, { ...optionsOf(options), fd: this });
  }

  createWriteStream(options) {
    return new (require("./streams.js").WriteStream)(undefined, { ...optionsOf(options), fd: this });
  }

  readLines(options) {
    return require("../node/readline.js").createInterface({ input: this.createReadStream(options) });
  }

  readableWebStream() {
    return require("../node/stream.js").Readable.toWeb(this.createReadStream({ autoClose: false }));
  }

  close() {
    const { fd } = this;
    this.fd = -1;
    return withPromise(() => (fd < 0 ? undefined : content.close(fd)));
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

module.exports = { FileHandle, readArguments, writeAny };
