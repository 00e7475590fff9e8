// Duplex, Transform and PassThrough.

const { inherit, mixIn } = require("../core/define.js");
const base = require("./base.js");
const Readable = require("./readable.js");
const { Writable, WritableState, members } = require("./writable.js");

function Duplex(options) {
  if (!(this instanceof Duplex)) return new Duplex(options);
  this._writableState = new WritableState(this, options);
  this.allowHalfOpen = options?.allowHalfOpen !== false;
  base.adopt(this, options, ["write", "writev", "final"]);
  Readable.call(this, options);
  if (options?.readable === false)
    Object.assign(/** @type {any} */ (this)._readableState, { readable: false, ended: true, endEmitted: true });
  if (options?.writable === false)
    Object.assign(this._writableState, { writable: false, ending: true, finalCalled: true, finished: true });
}
inherit(Duplex, Readable);
mixIn(Duplex.prototype, members);

/** Makes one stream of a writable and a readable one. */
function pair(writable, readable) {
  /** @type {any} */
  const duplex = new Duplex({
    writableObjectMode: writable.writableObjectMode,
    readableObjectMode: readable.readableObjectMode,
    write: (chunk, encoding, callback) => writable.write(chunk, encoding, callback),
    final: (callback) => writable.end(callback),
    read: () => readable.resume(),
    destroy(error, callback) {
      for (const side of [writable, readable]) side.destroy(error);
      callback(error);
    },
  });
  readable
    .pause()
    .on("data", (chunk) => duplex.push(chunk) || readable.pause())
    .on("end", () => duplex.push(null));
  for (const side of [writable, readable]) side.on("error", (error) => duplex.destroy(error));
  return duplex;
}

Duplex.from = function from(body) {
  if (typeof body?.pipe === "function" || typeof body?.write === "function") return body;
  if (typeof body?.readable?.getReader === "function") return Duplex.fromWeb(body, { objectMode: true });
  if (typeof body?.readable === "object") return pair(body.writable, body.readable);
  if (typeof body !== "function") return Readable.from(body);
  const input = new PassThrough({ objectMode: true });
  const output = body(input);
  return pair(
    input,
    Readable.from(
      output?.then
        ? (async function* () {
            yield* [await output].filter((value) => value != null);
          })()
        : output,
    ),
  );
};
Duplex.fromWeb = ({ writable, readable }, options) =>
  pair(Writable.fromWeb(writable, options), Readable.fromWeb(readable, options));
Duplex.toWeb = (duplex) => ({ readable: Readable.toWeb(duplex), writable: Writable.toWeb(duplex) });

/** Holds a write's callback while the readable side is full. */
const held = Symbol("held");

function Transform(options) {
  if (!(this instanceof Transform)) return new Transform(options);
  Duplex.call(this, options);
  base.adopt(this, options, ["transform", "flush"]);
  // An implementer's own _final must not take the place of the flush.
  const final = /** @type {any} */ (this)._final;
  this._final = (callback) =>
    final ? final.call(this, (error) => (error ? callback(error) : flush(this, callback))) : flush(this, callback);
}
inherit(Transform, Duplex);

function flush(stream, callback) {
  const done = (error, last) => {
    if (error) return callback(error);
    if (last != null) stream.push(last);
    stream.push(null);
    return callback();
  };
  if (stream._flush) stream._flush(done);
  else done();
}

mixIn(Transform.prototype, {
  _transform() {
    throw base.notImplemented("_transform");
  },
  _write(chunk, encoding, callback) {
    const state = this._readableState;
    const before = state.length;
    this._transform(chunk, encoding, (error, result) => {
      if (error) return callback(error);
      if (result != null) this.push(result);
      if (this.writableEnded || state.length === before || state.length < state.highWaterMark) return callback();
      this[held] = callback;
      return undefined;
    });
  },
  _read() {
    const callback = this[held];
    this[held] = undefined;
    callback?.();
  },
});

function PassThrough(options) {
  if (!(this instanceof PassThrough)) return new PassThrough(options);
  Transform.call(this, options);
}
inherit(PassThrough, Transform);
PassThrough.prototype._transform = (chunk, _, callback) => callback(null, chunk);

module.exports = /** @type {Record<"Duplex" | "Transform" | "PassThrough" | "pair", Assembled>} */ ({
  Duplex,
  Transform,
  PassThrough,
  pair,
});
