// What readable and writable web streams share.

const Deque = require("../core/deque.js");
const { coded } = require("../core/errors.js");

/** Chunks, each with the size that a strategy gives it. */
class Queue {
  #entries = new Deque();
  #total = 0;

  constructor(strategy, defaultMark) {
    this.highWaterMark = strategy?.highWaterMark ?? defaultMark;
    this.sizeOf = strategy?.size ?? (() => 1);
  }

  get length() {
    return this.#entries.length;
  }

  get room() {
    return this.highWaterMark - this.#total;
  }

  push(item, chunk = item) {
    const size = (0, this.sizeOf)(chunk);
    this.#entries.push({ item, size });
    this.#total += size;
  }

  peek() {
    return this.#entries.peek().item;
  }

  shift() {
    const { item, size } = this.#entries.shift();
    this.#total -= size;
    return item;
  }

  /** Empties the queue, and returns what it held. */
  clear() {
    return Array.from({ length: this.length }, () => this.shift());
  }
}

/** Returns a promise with its resolvers, whose rejection nobody has to handle. */
function deferred() {
  const result = Promise.withResolvers();
  result.promise.catch(() => {});
  return result;
}

const invalidState = (message) => coded(TypeError, "ERR_INVALID_STATE", `Invalid state: ${message}`);

/** Calls an optional method, and returns a promise of its result. */
const attempt = async (object, name, ...args) => object[name]?.(...args);

module.exports = { Queue, deferred, invalidState, attempt };
