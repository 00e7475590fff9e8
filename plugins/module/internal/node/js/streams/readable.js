// Readable.

const { mixIn } = require("../core/define.js");
const { aborted, wrongType } = require("../core/errors.js");
const { nextTick, shared } = require("../core/loop.js");
const base = require("./base.js");
const ReadableState = require("./readable-state.js");

const { on, removeListener } = base.Stream.prototype;

function Readable(options) {
  if (!(this instanceof Readable)) return new Readable(options);
  this._readableState = new ReadableState(this, options);
  base.setUp(this, options, ["read"]);
  if (options?.encoding) /** @type {any} */ (this).setEncoding(options.encoding);
}
base.addLifecycle(Readable);

/** Feeds one stream to another, and returns a function that stops. */
function connect(source, target, ends) {
  const state = source._readableState;
  const unpipe = () => source.unpipe(target);
  /** @type {[any, string, (value: any) => void][]} */
  const listeners = [
    [target, "drain", () => state.blockedBy.delete(target) && state.blockedBy.size === 0 && source.resume()],
    [target, "close", unpipe],
    [target, "finish", unpipe],
    [
      target,
      "error",
      (error) => {
        unpipe();
        if (target.listenerCount("error") === 0) throw error;
      },
    ],
    [source, "end", () => (ends ? target.end() : unpipe())],
    [source, "data", (chunk) => target.write(chunk) === false && state.blockedBy.add(target) && source.pause()],
  ];
  for (const [stream, type, listener] of listeners) stream[type === "error" ? "prependListener" : "on"](type, listener);
  if (state.endEmitted && ends) nextTick(() => target.end());
  return () => {
    for (const [stream, type, listener] of listeners) stream.removeListener(type, listener);
    state.blockedBy.delete(target);
  };
}

async function* iterate(stream, destroyOnReturn) {
  let wake = () => {};
  /** @type {any} It is undefined until the stream has ended, and then null or its error. */
  let outcome;
  const onReadable = () => wake();
  stream.on("readable", onReadable);
  const stopWatching = require("./finished.js")(stream, { writable: false }, (error) => {
    outcome = error ?? null;
    wake();
  });
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (outcome) throw outcome;
      else if (outcome === null) return;
      else await new Promise((resolve) => (wake = () => resolve(undefined)));
    }
  } finally {
    if (outcome === undefined && destroyOnReturn) stream.destroy(aborted());
    else if (outcome === undefined) stopWatching();
    stream.removeListener("readable", onReadable);
  }
}

mixIn(Readable.prototype, {
  _read() {
    throw base.notImplemented("_read");
  },
  push(chunk, encoding) {
    return this._readableState.add(chunk, encoding, false);
  },
  unshift(chunk, encoding) {
    return this._readableState.add(chunk, encoding, true);
  },
  read(size) {
    return this._readableState.read(size ?? undefined);
  },

  setEncoding(encoding) {
    const state = this._readableState;
    state.decoder = new (require("../node/string_decoder.js").StringDecoder)(encoding);
    state.encoding = state.decoder.encoding;
    if (state.objectMode) return this;
    const text = state.buffer.clear().reduce((all, chunk) => all + state.decoder.write(chunk), "");
    if (text) state.buffer.push(text);
    state.length = text.length;
    return this;
  },

  on(type, listener) {
    on.call(this, type, listener);
    const state = this._readableState;
    if (type === "data" && state.flowing !== false) this.resume();
    if (type === "readable" && !state.endEmitted) {
      state.flowing = false;
      state.needReadable = true;
      if (state.length > 0 || state.ended) state.announce();
      else nextTick(() => this.read(0));
    }
    return this;
  },
  removeListener(type, listener) {
    removeListener.call(this, type, listener);
    if (type === "readable" && this.listenerCount("readable") === 0) {
      this._readableState.flowing = null;
      if (this.listenerCount("data") > 0) this.resume();
    }
    return this;
  },

  resume() {
    const state = this._readableState;
    if (state.flowing) return this;
    state.flowing = this.listenerCount("readable") === 0;
    nextTick(() => {
      if (!state.reading) this.read(0);
      this.emit("resume");
      state.flow();
    });
    return this;
  },
  pause() {
    if (this._readableState.flowing === false) return this;
    this._readableState.flowing = false;
    this.emit("pause");
    return this;
  },
  isPaused() {
    return this._readableState.flowing === false;
  },

  pipe(target, options) {
    const ends = options?.end !== false && target !== shared.stdout && target !== shared.stderr;
    this._readableState.pipes.set(target, connect(this, target, ends));
    target.emit("pipe", this);
    this.resume();
    return target;
  },
  unpipe(target) {
    const { pipes } = this._readableState;
    for (const [each, disconnect] of pipes) {
      if (target && each !== target) continue;
      pipes.delete(each);
      disconnect();
      if (pipes.size === 0) this.pause();
      each.emit("unpipe", this);
    }
    return this;
  },

  iterator(options) {
    return iterate(this, options?.destroyOnReturn !== false);
  },
  [Symbol.asyncIterator]() {
    return iterate(this, true);
  },

  get readable() {
    const state = this._readableState;
    return Boolean(state) && state.readable !== false && !state.destroyed && !state.errorEmitted && !state.endEmitted;
  },
  set readable(readable) {
    if (this._readableState) this._readableState.readable = readable;
  },
});
mixIn(Readable.prototype, { addListener: Readable.prototype.on, off: Readable.prototype.removeListener });

base.exposeState(Readable.prototype, "readable", {
  Ended: "endEmitted",
  Flowing: "flowing",
  Length: "length",
  HighWaterMark: "highWaterMark",
  ObjectMode: "objectMode",
  Encoding: "encoding",
  DidRead: "dataEmitted",
});

for (const name of "map filter flatMap drop take forEach toArray reduce some every find compose".split(" ")) {
  Readable.prototype[name] = function (...args) {
    return require("./operators.js")[name](this, ...args);
  };
}

Readable.from = function from(source, options) {
  if (typeof source === "string" || source instanceof Uint8Array) source = [source];
  const open = source?.[Symbol.asyncIterator] ?? source?.[Symbol.iterator];
  if (!open) throw wrongType("iterable", "an instance of Iterable", source);
  const iterator = open.call(source);
  let pumping = false;
  let wanted = false;

  async function pump(stream) {
    for (pumping = true; wanted;) {
      const step = source[Symbol.asyncIterator] ? await iterator.next() : iterator.next();
      const value = step.value?.then ? await step.value : step.value;
      if (!step.done && value === null) throw base.nullChunk();
      wanted = false;
      wanted = stream.push(step.done ? null : value) || wanted;
    }
    pumping = false;
  }

  return new Readable({
    objectMode: true,
    highWaterMark: 1,
    ...options,
    read() {
      wanted = true;
      if (!pumping) pump(this).catch((error) => this.destroy(error));
    },
    destroy(error, callback) {
      wanted = false;
      (async () => iterator.return?.())().then(
        () => nextTick(callback, error),
        (second) => nextTick(callback, error ?? second),
      );
    },
  });
};
Readable.fromWeb = (stream, options) =>
  Readable.from(stream, { objectMode: false, highWaterMark: undefined, ...options });
Readable.toWeb = (stream) => require("../web/readable.js").ReadableStream.from(stream);

module.exports = /** @type {Assembled} */ (Readable);
