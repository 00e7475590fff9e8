// WritableStream.

const { tag } = require("../core/define.js");
const { Queue, deferred, invalidState, attempt } = require("./queue.js");

/** The state behind a stream, its controller and its writer. */
class Channel {
  /** @type {"writable" | "closed" | "errored"} */
  state = "writable";
  error;
  locked = false;
  closing = false;
  /** Whether the sink's start, write or close is under way. */
  busy = true;
  current;
  closed = deferred();
  /** Set while the queue is full. */
  blocked;
  aborter = new (require("./abort.js").AbortController)();
  controller = new WritableStreamDefaultController(this);

  constructor(sink, strategy) {
    this.sink = sink;
    this.queue = new Queue(strategy, 1);
    this.await(Promise.resolve(sink.start?.(this.controller)), () => {});
  }

  await(work, then) {
    this.busy = true;
    this.current = work.then(
      () => {
        this.busy = false;
        then();
        this.advance();
      },
      (error) => this.fail(error),
    );
  }

  advance() {
    if (this.state !== "writable") return;
    if (this.queue.room > 0) this.blocked = void this.blocked?.resolve(undefined);
    else this.blocked ??= deferred();
    if (this.busy) return;
    if (this.queue.length > 0) {
      const { chunk, resolve } = this.queue.peek();
      this.await(attempt(this.sink, "write", chunk, this.controller), () =>
        resolve(void (this.queue.length > 0 && this.queue.shift())),
      );
    } else if (this.closing) {
      this.await(attempt(this.sink, "close"), () => this.closed.resolve(void (this.state = "closed")));
    }
  }

  async write(chunk) {
    if (this.state === "errored") throw this.error;
    if (this.closing) throw invalidState("WritableStream is closed");
    const write = { chunk, ...Promise.withResolvers() };
    this.queue.push(write, chunk);
    this.advance();
    return write.promise;
  }

  async close() {
    if (this.closing) throw invalidState("WritableStream is closed");
    this.closing = true;
    this.advance();
    return this.closed.promise;
  }

  fail(error) {
    if (this.state !== "writable") return;
    Object.assign(this, { state: "errored", error });
    for (const { reject } of [...this.queue.clear(), this.closed, (this.blocked ??= deferred())]) reject(error);
  }

  async abort(reason) {
    if (this.state !== "writable") return;
    this.aborter.abort(reason);
    this.fail(reason);
    await this.current;
    await this.sink.abort?.(reason);
  }
}

class WritableStreamDefaultController {
  #channel;

  constructor(channel) {
    this.#channel = channel;
  }

  get signal() {
    return this.#channel.aborter.signal;
  }

  error(error) {
    this.#channel.fail(error);
  }
}

/** @type {WeakMap<WritableStream, Channel>} */
const channels = new WeakMap();

class WritableStreamDefaultWriter {
  #held;

  constructor(stream) {
    if (stream.locked) throw invalidState("WritableStream is locked");
    this.#held = channels.get(stream);
    this.#held.locked = true;
  }

  get #channel() {
    if (!this.#held) throw invalidState("Writer is not bound to a WritableStream");
    return this.#held;
  }

  get closed() {
    return this.#channel.closed.promise;
  }

  get ready() {
    return this.#channel.blocked?.promise ?? Promise.resolve();
  }

  get desiredSize() {
    return { writable: this.#channel.queue.room, closed: 0, errored: null }[this.#channel.state];
  }

  write(chunk) {
    return this.#channel.write(chunk);
  }

  close() {
    return this.#channel.close();
  }

  abort(reason) {
    return this.#channel.abort(reason);
  }

  releaseLock() {
    if (this.#held) this.#held.locked = false;
    this.#held = null;
  }
}

class WritableStream {
  constructor(sink, strategy) {
    channels.set(this, new Channel(sink ?? {}, strategy));
  }

  get locked() {
    return channels.get(this).locked;
  }

  getWriter() {
    return new WritableStreamDefaultWriter(this);
  }

  close() {
    return this.locked ? Promise.reject(invalidState("WritableStream is locked")) : channels.get(this).close();
  }

  abort(reason) {
    return this.locked ? Promise.reject(invalidState("WritableStream is locked")) : channels.get(this).abort(reason);
  }
}

module.exports = { WritableStream, WritableStreamDefaultWriter, WritableStreamDefaultController };
Object.values(module.exports).forEach((type) => tag(type));
