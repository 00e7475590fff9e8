// What readable and writable web streams share.

const { coded } = require("../core/errors.js");

/** Chunks, each with the size that a strategy gives it. */
class Queue {
  #entries = [];
  #first = 0;
  #total = 0;

  constructor(strategy, defaultMark) {
    this.highWaterMark = strategy?.highWaterMark ?? defaultMark;
    this.sizeOf = strategy?.size ?? (() => 1);
  }

  get length() {
    return this.#entries.length - this.#first;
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
    return this.#entries[this.#first].item;
  }

  shift() {
    const { item, size } = this.#entries[this.#first++];
    this.#total -= size;
    if (this.#first * 2 >= this.#entries.length) {
      this.#entries = this.#entries.slice(this.#first);
      this.#first = 0;
    }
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
