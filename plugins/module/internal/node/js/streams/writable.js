// Writable.

const { mixIn } = require("../core/define.js");
const { coded } = require("../core/errors.js");
const { nextTick } = require("../core/loop.js");
const base = require("./base.js");

const destroyedError = (call) =>
  coded(Error, "ERR_STREAM_DESTROYED", `Cannot call ${call} after a stream was destroyed`);

class WritableState extends base.Side {
  /** @type {{chunk: any, encoding: string, callback?: Function}[]} */
  buffered = [];
  /** How many of the buffered writes have been started. */
  started = 0;
  /** How many writes have yet to call back. */
  pending = 0;
  corked = 0;
  writing = false;
  advancing = false;
  needDrain = false;
  ending = false;
  finalCalled = false;
  finished = false;
  onFinish = [];

  constructor(stream, options) {
    super(options, "writable");
    this.decodeStrings = options?.decodeStrings !== false;
    this.stream = stream;
  }

  /** Starts the buffered writes, in a loop so that ones which call back at once don't pile up on the stack. */
  advance() {
    if (this.advancing) return;
    this.advancing = true;
    try {
      while (
        this.started < this.buffered.length &&
        !this.writing &&
        !this.corked &&
        !this.errored &&
        this.constructed &&
        !this.destroyed
      ) {
        const together = this.stream._writev && this.buffered.length - this.started > 1;
        this.start(
          this.buffered.slice(this.started, (this.started = together ? this.buffered.length : this.started + 1)),
        );
      }
    } finally {
      this.advancing = false;
    }
    if (this.started === this.buffered.length) this.started = this.buffered.length = 0;
    this.finishIfDone();
  }

  start(writes) {
    let synchronous = true;
    let called = false;
    const done = (error) => {
      if (called)
        return base.fail(this.stream, coded(Error, "ERR_MULTIPLE_CALLBACK", "Callback called multiple times"));
      called = true;
      this.writing = false;
      for (const { chunk } of writes) this.length -= this.sizeOf(chunk);
      if (error) this.errored ??= error;
      if (synchronous) return nextTick(() => this.report(writes, error));
      this.advance();
      return this.report(writes, error);
    };
    this.writing = true;
    if (writes.length > 1) this.stream._writev(writes, done);
    else this.stream._write(writes[0].chunk, writes[0].encoding, done);
    synchronous = false;
  }

  report(writes, error) {
    if (this.needDrain && this.length === 0 && !this.ending && !this.destroyed && !error) {
      this.needDrain = false;
      this.stream.emit("drain");
    }
    this.pending -= writes.length;
    for (const { callback } of writes) callback?.(error ?? null);
    if (error) base.fail(this.stream, error);
    this.finishIfDone();
  }

  finishIfDone() {
    if (!this.ending || this.pending > 0 || this.finalCalled || !this.constructed || this.destroyed || this.errored)
      return;
    this.finalCalled = true;
    const finish = () => {
      if (this.destroyed) return;
      this.finished = true;
      for (const callback of this.onFinish.splice(0)) callback(null);
      this.stream.emit("finish");
      base.destroyIfDone(this.stream);
    };
    const done = (error) => (error ? base.fail(this.stream, error) : nextTick(finish));
    if (this.stream._final) base.callHook(this.stream, "_final", [], done);
    else done();
  }

  /** Fails all that waits on a stream which has been destroyed. */
  abandon() {
    const writes = this.buffered.splice(this.started);
    const ends = this.onFinish.splice(0);
    if (writes.length + ends.length === 0) return;
    nextTick(() => {
      for (const { callback } of writes) callback?.(this.errored ?? destroyedError("write"));
      for (const callback of ends) callback(this.errored ?? destroyedError("end"));
    });
  }
}

function Writable(options) {
  if (!(this instanceof Writable)) return new Writable(options);
  this._writableState = new WritableState(this, options);
  base.setUp(this, options, ["write", "writev", "final"]);
}
base.addLifecycle(Writable);

const members = {
  _write(chunk, encoding, callback) {
    if (!this._writev) throw base.notImplemented("_write");
    this._writev([{ chunk, encoding }], callback);
  },

  write(chunk, encoding, callback) {
    const state = this._writableState;
    if (typeof encoding === "function") [encoding, callback] = [undefined, encoding];
    if (chunk === null) throw base.nullChunk();
    encoding ||= state.defaultEncoding;
    if (!state.objectMode && (state.decodeStrings || typeof chunk !== "string")) {
      chunk = base.toBuffer(chunk, encoding);
      encoding = "buffer";
    }
    if (state.ending || state.destroyed) {
      const error = state.ending
        ? coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end")
        : destroyedError("write");
      if (callback) nextTick(callback, error);
      base.fail(this, error);
      return false;
    }
    state.length += state.sizeOf(chunk);
    state.pending++;
    const hasRoom = state.length < state.highWaterMark;
    state.needDrain ||= !hasRoom;
    state.buffered.push({ chunk, encoding, callback });
    state.advance();
    return hasRoom && !state.errored && !state.destroyed;
  },

  end(...args) {
    const state = this._writableState;
    const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
    if (args[0] != null) this.write(args[0], args[1]);
    if (callback && (state.finished || state.destroyed)) {
      const finished = () => coded(Error, "ERR_STREAM_ALREADY_FINISHED", "Cannot call end after a stream was finished");
      nextTick(callback, state.finished ? finished() : destroyedError("end"));
    } else if (callback) {
      state.onFinish.push(callback);
    }
    state.ending = true;
    state.corked = 0;
    state.advance();
    return this;
  },

  cork() {
    this._writableState.corked++;
  },

  uncork() {
    if (this._writableState.corked > 0) this._writableState.corked--;
    this._writableState.advance();
  },

  setDefaultEncoding(encoding) {
    this._writableState.defaultEncoding = encoding;
    return this;
  },

  get writable() {
    const state = this._writableState;
    return Boolean(state) && state.writable !== false && !state.destroyed && !state.errored && !state.ending;
  },
  set writable(writable) {
    if (this._writableState) this._writableState.writable = writable;
  },
};

base.exposeState(members, "writable", {
  Ended: "ending",
  Finished: "finished",
  Length: "length",
  HighWaterMark: "highWaterMark",
  ObjectMode: "objectMode",
  Corked: "corked",
  NeedDrain: "needDrain",
});
mixIn(Writable.prototype, members);

// A Duplex inherits from Readable, and is a Writable all the same.
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(object) {
    return (
      Object.prototype.isPrototypeOf.call(this.prototype, object) ||
      (this === Writable && object?._writableState instanceof WritableState)
    );
  },
});

Writable.fromWeb = function fromWeb(stream, options) {
  const writer = stream.getWriter();
  const then = (promise, callback) =>
    void promise.then(
      () => nextTick(callback),
      (error) => nextTick(callback, error),
    );
  return new Writable({
    ...options,
    write: (chunk, _, callback) => then(writer.write(chunk), callback),
    final: (callback) => then(writer.close(), callback),
    destroy: (error, callback) => then(writer.abort(error), () => callback(error)),
  });
};

Writable.toWeb = function toWeb(stream) {
  const call = (start) =>
    new Promise((resolve, reject) => start((error) => (error ? reject(error) : resolve(undefined))));
  return new (require("../web/writable.js").WritableStream)({
    start: (controller) => void stream.on("error", (error) => controller.error(error)),
    write: (chunk) => call((callback) => stream.write(chunk, callback)),
    close: () => call((callback) => stream.end(callback)),
    abort: (reason) => void stream.destroy(reason),
  });
};

module.exports = { Writable: /** @type {Assembled} */ (Writable), WritableState, members };
