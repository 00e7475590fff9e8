// A readable stream's buffer, and the rules for when it is filled, announced and ended.

const Deque = require("../core/deque.js");
const { coded } = require("../core/errors.js");
const { nextTick } = require("../core/loop.js");
const base = require("./base.js");

module.exports = class ReadableState extends base.Side {
  buffer = new Deque();
  /** The writable streams that this one is piped to, each with a function that undoes that. */
  pipes = new Map();
  /** Those of them that are full. */
  blockedBy = new Set();
  /** @type {boolean | null} It is null until something consumes the stream. */
  flowing = null;
  /** Whether _read has been called, and has not yet pushed. */
  reading = false;
  insideRead = false;
  ended = false;
  endEmitted = false;
  dataEmitted = false;
  needReadable = false;
  announcing = false;
  filling = false;
  /** @type {any} */
  decoder = null;
  encoding = null;

  constructor(stream, options) {
    super(options, "readable");
    this.stream = stream;
  }

  add(chunk, encoding, atFront) {
    if (chunk === null) return this.end();
    if (
      !this.objectMode &&
      chunk !== undefined &&
      !(typeof chunk === "string" && this.encoding === (encoding ?? "utf8"))
    ) {
      try {
        chunk = base.toBuffer(chunk, encoding ?? this.defaultEncoding);
      } catch (error) {
        base.fail(this.stream, error);
        return false;
      }
      if (this.decoder) chunk = atFront ? chunk.toString(this.encoding) : this.decoder.write(chunk);
    }
    if (!atFront) this.reading = false;
    if (this.destroyed || this.errored) return false;
    if (this.objectMode || chunk?.length > 0) {
      if (atFront ? this.endEmitted : this.ended) {
        base.fail(this.stream, coded(Error, "ERR_STREAM_PUSH_AFTER_EOF", "stream.push() after EOF"));
        return false;
      }
      this.store(chunk, atFront);
    }
    this.fillSoon();
    return !this.ended && (this.length < this.highWaterMark || this.length === 0);
  }

  store(chunk, atFront) {
    if (this.flowing && this.length === 0 && !this.insideRead && this.stream.listenerCount("data") > 0) {
      this.emitData(chunk);
      return;
    }
    this.length += this.sizeOf(chunk);
    if (atFront) this.buffer.unshift(chunk);
    else this.buffer.push(chunk);
    if (this.needReadable) this.announce();
  }

  emitData(chunk) {
    this.dataEmitted = true;
    this.stream.emit("data", chunk);
  }

  end() {
    this.reading = false;
    if (this.ended) return false;
    const rest = this.decoder?.end();
    if (rest) this.store(rest);
    this.ended = true;
    this.announce();
    return false;
  }

  /** Tells consumers, in the next tick, that there is something to read. */
  announce() {
    this.needReadable = false;
    if (this.announcing) return;
    this.announcing = true;
    nextTick(() => {
      this.announcing = false;
      if (!this.destroyed && !this.errored && (this.length > 0 || this.ended)) this.stream.emit("readable");
      this.needReadable = !this.flowing && !this.ended && this.length <= this.highWaterMark;
      this.flow();
    });
  }

  flow() {
    while (this.flowing && this.stream.read() !== null);
  }

  fillSoon() {
    if (this.filling || !this.constructed) return;
    this.filling = true;
    nextTick(() => {
      const hungry = () =>
        !this.ended && !this.reading && (this.length < this.highWaterMark || (this.flowing && this.length === 0));
      for (let before = -1; hungry() && before !== this.length; this.stream.read(0)) before = this.length;
      this.filling = false;
    });
  }

  /** Returns how much a read of some size, or of no size, would take now. */
  available(size) {
    if (size <= 0 || this.length === 0) return 0;
    if (this.objectMode) return 1;
    if (size === undefined) return this.flowing ? this.buffer.peek().length : this.length;
    if (size <= this.length) return size;
    return this.ended ? this.length : 0;
  }

  read(size) {
    if (size > this.highWaterMark) this.highWaterMark = 2 ** Math.ceil(Math.log2(size));
    const wantsMore = this.needReadable || this.length === 0 || this.length - this.available(size) < this.highWaterMark;
    if (wantsMore && !this.ended && !this.reading && !this.destroyed && !this.errored && this.constructed) this.fetch();

    const amount = this.available(size);
    const chunk = amount > 0 ? this.take(amount) : null;
    if (chunk === null || this.length === 0) this.needReadable = !this.ended;
    if (this.length === 0 && this.ended) nextTick(() => this.emitEnd());
    if (chunk !== null && !this.errorEmitted && !this.closeEmitted) this.emitData(chunk);
    return chunk;
  }

  fetch() {
    this.reading = this.insideRead = true;
    this.needReadable ||= this.length === 0;
    try {
      this.stream._read(this.highWaterMark);
    } catch (error) {
      base.fail(this.stream, error);
    }
    this.insideRead = false;
  }

  take(amount) {
    this.length -= amount;
    if (this.objectMode || this.buffer.peek().length === amount) return this.buffer.shift();
    const pieces = [];
    for (let missing = amount; missing > 0; missing -= pieces.at(-1).length) {
      const first = this.buffer.shift();
      pieces.push(first.length <= missing ? first : first.slice(0, missing));
      if (first.length > missing) this.buffer.unshift(first.slice(missing));
    }
    return this.decoder ? pieces.join("") : require("../node/buffer.js").Buffer.concat(pieces);
  }

  emitEnd() {
    if (this.endEmitted || this.length > 0 || this.errored || this.closeEmitted) return;
    this.endEmitted = true;
    this.stream.emit("end");
    if (this.stream.writable && this.stream.allowHalfOpen === false) nextTick(() => this.stream.end());
    else base.destroyIfDone(this.stream);
  }
};
