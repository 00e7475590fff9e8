// ReadableStream. A byte stream is read as any other is: there is no reader that brings its own buffer.

const { customInspect, tag } = require("../core/define.js");
const { wrongValue } = require("../core/errors.js");
const { Queue, deferred, invalidState, attempt } = require("./queue.js");

const done = () => ({ value: undefined, done: true });

/** The state behind a stream, its controller and its reader. */
class Channel {
  /** @type {"readable" | "closed" | "errored"} */
  state = "readable";
  error;
  locked = false;
  disturbed = false;
  closing = false;
  started = false;
  pulling = false;
  pullAgain = false;
  reads = [];
  closed = deferred();
  controller = new ReadableStreamDefaultController(this);

  constructor(source, strategy) {
    this.source = source;
    this.queue = new Queue(strategy, source.type === "bytes" ? 0 : 1);
    Promise.resolve(source.start?.(this.controller)).then(
      () => {
        this.started = true;
        this.pull();
      },
      (error) => this.fail(error),
    );
  }

  get open() {
    return this.state === "readable" && !this.closing;
  }

  pull() {
    if (!this.started || !this.open || !this.source.pull || (this.reads.length === 0 && this.queue.room <= 0)) return;
    this.pullAgain = this.pulling;
    if (this.pulling) return;
    this.pulling = true;
    attempt(this.source, "pull", this.controller).then(
      () => {
        this.pulling = false;
        if (this.pullAgain) this.pull();
      },
      (error) => this.fail(error),
    );
  }

  enqueue(value) {
    if (!this.open) throw invalidState("Controller is already closed");
    if (this.reads.length > 0) this.reads.shift().resolve({ value, done: false });
    else this.queue.push(value);
    this.pull();
  }

  close() {
    this.closing = true;
    if (this.queue.length > 0 || this.state !== "readable") return;
    this.state = "closed";
    for (const { resolve } of this.reads.splice(0)) resolve(done());
    this.closed.resolve(undefined);
  }

  fail(error) {
    if (this.state !== "readable") return;
    Object.assign(this, { state: "errored", error });
    this.queue.clear();
    for (const { reject } of [...this.reads.splice(0), this.closed]) reject(error);
  }

  read() {
    this.disturbed = true;
    if (this.state !== "readable")
      return this.state === "closed" ? Promise.resolve(done()) : Promise.reject(this.error);
    const read = Promise.withResolvers();
    if (this.queue.length > 0) read.resolve({ value: this.queue.shift(), done: false });
    else this.reads.push(read);
    if (this.closing) this.close();
    else this.pull();
    return read.promise;
  }

  async cancel(reason) {
    this.disturbed = true;
    if (this.state === "errored") throw this.error;
    if (this.state === "closed") return;
    this.queue.clear();
    this.close();
    await this.source.cancel?.(reason);
  }
}

class ReadableStreamDefaultController {
  #channel;

  constructor(channel) {
    this.#channel = channel;
  }

  get desiredSize() {
    return { readable: this.#channel.queue.room, closed: 0, errored: null }[this.#channel.state];
  }

  enqueue(chunk) {
    this.#channel.enqueue(chunk);
  }

  close() {
    if (!this.#channel.open) throw invalidState("Controller is already closed");
    this.#channel.close();
  }

  error(error) {
    this.#channel.fail(error);
  }
}

/** @type {WeakMap<ReadableStream, Channel>} */
const channels = new WeakMap();

class ReadableStreamDefaultReader {
  #channel;

  constructor(stream) {
    if (stream.locked) throw invalidState("ReadableStream is locked");
    this.#channel = channels.get(stream);
    this.#channel.locked = true;
  }

  #use(action) {
    return this.#channel
      ? action(this.#channel)
      : Promise.reject(invalidState("The reader is not attached to a stream"));
  }

  get closed() {
    return this.#use((channel) => channel.closed.promise);
  }

  read() {
    return this.#use((channel) => channel.read());
  }

  cancel(reason) {
    return this.#use((channel) => channel.cancel(reason));
  }

  releaseLock() {
    if (!this.#channel) return;
    for (const { reject } of this.#channel.reads.splice(0)) reject(invalidState("Releasing reader"));
    this.#channel.locked = false;
    this.#channel = null;
  }
}

class ReadableStream {
  constructor(source, strategy) {
    channels.set(this, new Channel(source ?? {}, strategy));
  }

  static from(iterable) {
    const iterator = (iterable[Symbol.asyncIterator] ?? iterable[Symbol.iterator]).call(iterable);
    const source = {
      async pull(controller) {
        const step = await iterator.next();
        if (step.done) controller.close();
        else controller.enqueue(await step.value);
      },
      cancel: (reason) => iterator.return?.(reason),
    };
    return new ReadableStream(source, { highWaterMark: 0 });
  }

  get locked() {
    return channels.get(this).locked;
  }

  getReader(options) {
    if (options?.mode !== undefined) throw wrongValue("options.mode", options.mode, "is not supported");
    return new ReadableStreamDefaultReader(this);
  }

  cancel(reason) {
    return this.locked ? Promise.reject(invalidState("ReadableStream is locked")) : channels.get(this).cancel(reason);
  }

  pipeTo(target, options) {
    return require("./piping.js").pipe(this, target, options ?? {});
  }

  pipeThrough({ writable, readable }, options) {
    if (this.locked || writable.locked) throw invalidState("The stream is locked");
    this.pipeTo(writable, options).catch(() => {}); // A failure reaches whoever reads the result.
    return readable;
  }

  tee() {
    return require("./piping.js").tee(this.getReader(), ReadableStream);
  }

  async *values(options) {
    const reader = this.getReader();
    try {
      for (let step; !(step = await reader.read()).done;) yield step.value;
    } finally {
      if (!options?.preventCancel && channels.get(this).state === "readable") await reader.cancel();
      reader.releaseLock();
    }
  }

  [Symbol.asyncIterator]() {
    return this.values();
  }

  [customInspect](_, options, inspect) {
    return `ReadableStream ${inspect({ locked: this.locked, state: channels.get(this).state, supportsBYOB: false }, options)}`;
  }
}

const classes = { ReadableStream, ReadableStreamDefaultReader, ReadableStreamDefaultController };
Object.values(classes).forEach((type) => tag(type));

/** Reports whether a stream has ever been read or cancelled. */
const isDisturbed = (stream) => channels.get(stream).disturbed;

module.exports = { ...classes, classes, isDisturbed };
