// What readable and writable streams share: being set up, failing, and being destroyed.

const { inherit, mixIn } = require("../core/define.js");
const { coded, onAbort, wrongType } = require("../core/errors.js");
const { nextTick } = require("../core/loop.js");
const EventEmitter = require("../node/events.js");

/** Streams are functions, so that older code can call them on objects of its own. */
function Stream(options) {
  EventEmitter.call(this, options);
}
inherit(Stream, EventEmitter);

/** The event that says that _construct has called back. */
const constructed = Symbol("constructed");
const highWaterMarks = { bytes: 16 * 1024, objects: 16 };

/** The state of one direction of a stream. */
class Side {
  length = 0;
  constructed = true;
  destroyed = false;
  closed = false;
  closeEmitted = false;
  errorEmitted = false;
  /** @type {any} */
  errored = null;

  /** @param {"readable" | "writable"} name */
  constructor(options, name) {
    this.objectMode = Boolean(options?.objectMode || options?.[`${name}ObjectMode`]);
    const fallback = this.objectMode ? highWaterMarks.objects : highWaterMarks.bytes;
    this.highWaterMark = options?.highWaterMark ?? options?.[`${name}HighWaterMark`] ?? fallback;
    this.autoDestroy = options?.autoDestroy !== false;
    this.emitClose = options?.emitClose !== false;
    this.defaultEncoding = options?.defaultEncoding ?? "utf8";
  }

  sizeOf(chunk) {
    return this.objectMode ? 1 : chunk.length;
  }
}

const sidesOf = (stream) => [stream._readableState, stream._writableState].filter(Boolean);
const stateOf = (stream) => stream._readableState ?? stream._writableState;
const mark = (stream, changes) => sidesOf(stream).forEach((side) => Object.assign(side, changes));

/** Gives a stream those of some methods that its options hold. */
function adopt(stream, options, methods) {
  for (const name of methods) {
    if (typeof options?.[name] === "function") stream[`_${name}`] = options[name];
  }
}

function setUp(stream, options, methods) {
  Stream.call(stream, options);
  adopt(stream, options, [...methods, "destroy", "construct"]);
  onAbort(options?.signal, (error) => stream.destroy(error));
  if (!stream._construct) return;
  stream.once(constructed, () => {
    stream._writableState?.advance();
    if (stream._readableState?.needReadable || stream.readableFlowing) stream._readableState.fillSoon();
  });
  mark(stream, { constructed: false });
  nextTick(callHook, stream, "_construct", [], (error) => {
    mark(stream, { constructed: true });
    if (error && !stream.destroyed) fail(stream, error);
    stream.emit(constructed, error);
  });
}

/** Calls one of the implementer's methods, which ends by calling back or by throwing. */
function callHook(stream, name, args, callback) {
  let called = false;
  const done = (...results) => {
    if (called) return;
    called = true;
    callback(...results);
  };
  try {
    stream[name](...args, done);
  } catch (error) {
    if (called) throw error;
    done(error);
  }
}

function emitError(stream, error) {
  if (stateOf(stream).errorEmitted) return;
  mark(stream, { errorEmitted: true });
  stream.emit("error", error);
}

function fail(stream, error) {
  if (stream.destroyed) return;
  if (stateOf(stream).autoDestroy) return void stream.destroy(error);
  mark(stream, { errored: stateOf(stream).errored ?? error });
  nextTick(emitError, stream, error);
}

/** Destroys a stream once every side of it has come to its end. */
function destroyIfDone(stream) {
  const [readable, writable] = [stream._readableState, stream._writableState];
  if (stateOf(stream).autoDestroy && (readable?.endEmitted ?? true) && (writable?.finished ?? true)) stream.destroy();
}

function teardown(stream, cause, callback) {
  callHook(stream, "_destroy", [cause ?? null], (error) => {
    mark(stream, { closed: true, errored: stateOf(stream).errored ?? error ?? null });
    callback?.(error);
    nextTick(() => {
      if (error) emitError(stream, error);
      mark(stream, { closeEmitted: true });
      if (stateOf(stream).emitClose) stream.emit("close");
    });
  });
}

/** The members of both Readable and Writable. */
const lifecycle = {
  get destroyed() {
    return stateOf(this)?.destroyed ?? false;
  },
  set destroyed(destroyed) {
    mark(this, { destroyed });
  },
  get closed() {
    return stateOf(this).closed;
  },
  get errored() {
    return stateOf(this).errored;
  },
  _destroy(error, callback) {
    callback(error);
  },
  destroy(error, callback) {
    if (this.destroyed) {
      callback?.();
      return this;
    }
    mark(this, { destroyed: true, errored: this.errored ?? error ?? null });
    this._writableState?.abandon();
    if (stateOf(this).constructed) teardown(this, error, callback);
    else this.once(constructed, (second) => teardown(this, error ?? second, callback));
    return this;
  },
};

function addLifecycle(type) {
  inherit(type, Stream);
  mixIn(type.prototype, lifecycle);
}

/** Returns a chunk of a stream that is not in object mode as a Buffer. */
function toBuffer(chunk, encoding) {
  const { Buffer } = require("../node/buffer.js");
  if (typeof chunk === "string") return Buffer.from(chunk, encoding);
  if (!ArrayBuffer.isView(chunk))
    throw wrongType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
  return Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
}

const notImplemented = (name) => coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", `The ${name}() method is not implemented`);
const nullChunk = () => coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");

/** Defines getters, such as readableLength, for fields of one side's state. */
function exposeState(prototype, side, fields) {
  for (const [name, field] of Object.entries(fields)) {
    Object.defineProperty(prototype, side + name, {
      get() {
        return this[`_${side}State`]?.[field];
      },
      configurable: true,
    });
  }
}

module.exports = {
  Stream,
  Side,
  highWaterMarks,
  adopt,
  setUp,
  callHook,
  fail,
  destroyIfDone,
  addLifecycle,
  exposeState,
  toBuffer,
  notImplemented,
  nullChunk,
};
