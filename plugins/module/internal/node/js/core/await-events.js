// Events as a promise, and as an asynchronous iterator.

const Deque = require("./deque.js");
const { onAbort } = require("./errors.js");

/** Listens to an emitter or an EventTarget, and returns a function that stops. */
function listen(source, type, listener) {
  const [start, stop] = source.on ? ["on", "removeListener"] : ["addEventListener", "removeEventListener"];
  source[start](type, listener);
  return () => source[stop](type, listener);
}

function once(source, type, options) {
  return new Promise((resolve, reject) => {
    const stops = [];
    const settling = (settle) => (outcome) => {
      stops.forEach((stop) => stop());
      settle(outcome);
    };
    stops.push(listen(source, type, (...args) => settling(resolve)(args)));
    if (type !== "error" && source.on) stops.push(listen(source, "error", settling(reject)));
    stops.push(onAbort(options?.signal, settling(reject)));
  });
}

/** @param {{signal?: any, close?: string[], highWaterMark?: number}} [options] */
function on(source, type, options, pick = (args) => args) {
  const { signal, close = [], highWaterMark = Infinity } = options ?? {};
  const events = new Deque();
  const waiting = [];
  const stops = [];
  let ended = false;
  let paused = false;
  let failure;
  const done = { value: undefined, done: true };

  function end(error) {
    ended = true;
    stops.forEach((stop) => stop());
    if (error && waiting.length > 0) waiting.shift().reject(error);
    else failure = error;
    for (const { resolve } of waiting.splice(0)) resolve(done);
  }

  stops.push(
    listen(source, type, (...args) => {
      const value = pick(args);
      if (waiting.length > 0) waiting.shift().resolve({ value, done: false });
      else events.push(value);
      if (events.length > highWaterMark && !paused) paused = Boolean(source.pause());
    }),
    ...close.map((name) => listen(source, name, () => end())),
  );
  if (type !== "error" && source.on) stops.push(listen(source, "error", end));
  stops.push(onAbort(signal, end));

  return {
    next() {
      if (events.length > 0) {
        const value = events.shift();
        if (paused && events.length === 0 && !ended) paused = !source.resume();
        return Promise.resolve({ value, done: false });
      }
      const error = failure;
      failure = undefined;
      if (error) return Promise.reject(error);
      return ended ? Promise.resolve(done) : new Promise((resolve, reject) => waiting.push({ resolve, reject }));
    },
    async return() {
      end();
      return done;
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

module.exports = { once, on };
