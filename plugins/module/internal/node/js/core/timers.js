// Timeouts, intervals and immediates.

const loop = require("./loop.js");
const { lazily, customPromisify } = require("./define.js");

/** @type {Timeout[]} A binary heap, with the timer that is due first on top. */
const heap = [];
/** @type {Immediate[]} */
let immediates = [];
/** @type {Map<number, Timeout>} The timers that have been turned into numbers. */
const numbered = new Map();
let holding = 0;
let sequence = 0;

const earlier = (a, b) => a._due < b._due || (a._due === b._due && a._order < b._order);

/** Puts a timer where it belongs, starting from a hole in the heap. */
function settle(timer, hole) {
  const fill = (from) => {
    (heap[hole] = heap[from])._index = hole;
    hole = from;
  };
  while (hole > 0 && earlier(timer, heap[(hole - 1) >> 1])) fill((hole - 1) >> 1);
  for (let child; (child = 2 * hole + 1) < heap.length; fill(child)) {
    if (child + 1 < heap.length && earlier(heap[child + 1], heap[child])) child++;
    if (!earlier(heap[child], timer)) break;
  }
  (heap[hole] = timer)._index = hole;
}

/** Something scheduled, which keeps the loop turning while it is both pending and referenced. */
class Scheduled {
  #referenced = true;
  #pending = false;
  _destroyed = false;

  constructor(callback, args) {
    if (typeof callback !== "function")
      throw require("./errors.js").wrongType("callback", "of type function", callback);
    this._callback = callback;
    this._args = args;
  }

  _update(pending = this.#pending, referenced = this.#referenced) {
    holding += +(pending && referenced) - +(this.#pending && this.#referenced);
    this.#pending = pending;
    this.#referenced = referenced;
    return this;
  }

  ref() {
    return this._update(undefined, true);
  }

  unref() {
    return this._update(undefined, false);
  }

  hasRef() {
    return this.#referenced;
  }
}

class Timeout extends Scheduled {
  _index = -1;
  _due = 0;
  _order = 0;
  _id = ++sequence;

  constructor(callback, delay, args, repeats) {
    super(callback, args);
    delay *= 1;
    this._idleTimeout = delay >= 1 && delay < 2 ** 31 ? Math.trunc(delay) : 1;
    this._repeat = repeats ? this._idleTimeout : null;
    this.refresh();
  }

  _unschedule() {
    if (this._index < 0) return;
    const last = heap[heap.length - 1];
    heap.length--;
    if (last !== this) settle(last, this._index);
    this._index = -1;
    this._update(false);
  }

  refresh() {
    if (!this._callback) return this;
    this._unschedule();
    this._due = host.loopTime() + this._idleTimeout;
    this._order = ++sequence;
    this._destroyed = false;
    heap[heap.length] = this;
    settle(this, heap.length - 1);
    return this._update(true);
  }

  close() {
    this._unschedule();
    this._callback = null;
    this._destroyed = true;
    numbered.delete(this._id);
    return this;
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.toPrimitive]() {
    numbered.set(this._id, this);
    return this._id;
  }
}

class Immediate extends Scheduled {
  [Symbol.dispose]() {
    clearImmediate(this);
  }
}

function setTimeout(callback, delay, ...args) {
  return new Timeout(callback, delay, args, false);
}

function setInterval(callback, delay, ...args) {
  return new Timeout(callback, delay, args, true);
}

function setImmediate(callback, ...args) {
  const immediate = new Immediate(callback, args);
  immediates[immediates.length] = immediate;
  return immediate._update(true);
}

function clearTimeout(timer) {
  if (typeof timer === "number" || typeof timer === "string") timer = numbered.get(+timer);
  if (timer instanceof Timeout) timer.close();
}

function clearImmediate(immediate) {
  if (immediate instanceof Immediate) immediate._update(false)._destroyed = true;
}

/** @typedef {typeof scheduler} Scheduler */
const scheduler = {
  alive: () => holding > 0,

  /** Returns how many milliseconds the loop may sleep. */
  delay() {
    if (immediates.length > 0) return 0;
    return heap.length > 0 ? heap[0]._due - host.loopTime() : Infinity;
  },

  runDue() {
    if (heap.length === 0) return;
    for (const now = host.loopTime(); heap.length > 0 && heap[0]._due <= now;) {
      const timer = heap[0];
      timer._unschedule();
      if (timer._repeat) timer.refresh();
      else timer._destroyed = true;
      loop.turn(timer._callback, timer, timer._args);
    }
  },

  runImmediates() {
    const batch = immediates;
    if (batch.length > 0) immediates = [];
    for (let i = 0; i < batch.length; i++) {
      if (batch[i]._destroyed) continue;
      clearImmediate(batch[i]);
      loop.turn(batch[i]._callback, batch[i], batch[i]._args);
    }
  },
};
loop.shared.timers = scheduler;

for (const schedule of [setTimeout, setImmediate]) {
  Object.defineProperty(schedule, customPromisify, { get: () => require("../node/timers/promises.js")[schedule.name] });
}

module.exports = { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval: clearTimeout, clearImmediate };
lazily(module.exports, { promises: () => require("../node/timers/promises.js") });
