// fs.ReadStream and fs.WriteStream.

const { Buffer } = require("../node/buffer.js");
const Readable = require("../streams/readable.js");
const { Writable } = require("../streams/writable.js");
const { optionsOf, pathOf } = require("./arguments.js");
const content = require("./content.js");
const { withCallback } = require("./later.js");

const opened = Symbol("opened");

/** Returns a class of stream that opens its file first and closes it last. */
const overFile = (Base, defaultFlags) =>
  class extends Base {
    #handle;

    constructor(path, options) {
      super({ ...options, autoDestroy: options.autoClose !== false });
      this.#handle = typeof options.fd === "object" ? options.fd : undefined;
      this.fd = this.#handle?.fd ?? options.fd ?? null;
      this.position = options.start;
      if (this.fd !== null) return;
      this.path = pathOf(path);
      // Opened here, so that an error's stack has the guest's call in it.
      withCallback(
        () => content.open(this.path, options.flags ?? defaultFlags, options.mode),
        (...outcome) => this.emit(opened, ...outcome),
      );
    }

    get pending() {
      return this.fd === null;
    }

    _construct(callback) {
      if (!this.pending) return callback();
      return this.once(opened, (error, fd) => {
        if (error) return callback(error);
        this.fd = fd;
        this.emit("open", fd);
        this.emit("ready");
        return callback();
      });
    }

    _destroy(error, callback) {
      const { fd } = this;
      this.fd = null;
      if (this.#handle) this.#handle.close().then(() => callback(error), callback);
      else
        withCallback(
          () => (fd === null ? undefined : content.close(fd)),
          (second) => callback(error ?? second),
        );
    }

    close(callback) {
      if (callback) require("../streams/finished.js")(this, callback);
      if (this.writable) this.end();
      else if (!this.writableEnded) this.destroy();
    }
  };

class ReadStream extends overFile(Readable, "r") {
  bytesRead = 0;
  #remaining;

  constructor(path, options) {
    super(path, (options = { highWaterMark: 64 * 1024, ...optionsOf(options) }));
    this.#remaining = (options.end ?? Infinity) - (options.start ?? 0) + 1;
  }

  _read(size) {
    const buffer = Buffer.alloc(Math.max(Math.min(size, this.#remaining), 0));
    withCallback(
      () => content.read(this.fd, buffer, 0, buffer.length, this.position),
      (error, count) => {
        if (error) return this.destroy(error);
        if (this.position !== undefined) this.position += count;
        this.bytesRead += count;
        this.#remaining -= count;
        return this.push(count > 0 ? buffer.subarray(0, count) : null);
      },
    );
  }
}

class WriteStream extends overFile(Writable, "w") {
  bytesWritten = 0;

  constructor(path, options) {
    super(path, { defaultEncoding: optionsOf(options).encoding, ...optionsOf(options) });
  }

  _writev(writes, callback) {
    const data = writes.length === 1 ? writes[0].chunk : Buffer.concat(writes.map(({ chunk }) => chunk));
    withCallback(
      () => content.write(this.fd, data, 0, data.length, this.position),
      (error, count = 0) => {
        if (this.position !== undefined) this.position += count;
        this.bytesWritten += count;
        callback(error);
      },
    );
  }
}

module.exports = { ReadStream, WriteStream };
