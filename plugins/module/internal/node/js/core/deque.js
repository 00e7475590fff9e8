// A queue whose front can be taken in constant time, which the engine's own shift can't do.

module.exports = class Deque {
  #items = [];
  #first = 0;

  get length() {
    return this.#items.length - this.#first;
  }

  peek() {
    return this.#items[this.#first];
  }

  push(item) {
    this.#items.push(item);
  }

  unshift(item) {
    if (this.#first > 0) this.#items[--this.#first] = item;
    else this.#items.unshift(item);
  }

  shift() {
    const item = this.#items[this.#first];
    this.#items[this.#first++] = undefined;
    if (this.#first * 2 >= this.#items.length) {
      this.#items.splice(0, this.#first);
      this.#first = 0;
    }
    return item;
  }

  /** Empties the queue, and returns what it held. */
  clear() {
    const held = this.#items.slice(this.#first);
    this.#items.length = this.#first = 0;
    return held;
  }
};
