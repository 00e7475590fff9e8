const timers = require("../../core/timers.js");
const { aborted, onAbort } = require("../../core/errors.js");

/**
 * @param {(callback: () => void) => any} schedule
 * @param {{signal?: any, ref?: boolean}} [options]
 */
function after(schedule, value, options) {
  const { signal, ref = true } = options ?? {};
  return new Promise((resolve, reject) => {
    const timer = schedule(() => {
      stopListening();
      resolve(value);
    });
    if (!ref) timer.unref();
    const stopListening = onAbort(signal, (error) => {
      timer[Symbol.dispose]();
      reject(error);
    });
  });
}

const setTimeout = (delay, value, options) => after((done) => timers.setTimeout(done, delay), value, options);
const setImmediate = (value, options) => after(timers.setImmediate, value, options);

/** @param {{signal?: any, ref?: boolean}} [options] */
async function* setInterval(delay, value, options) {
  const { signal, ref = true } = options ?? {};
  let owed = 0;
  let wake = () => {};
  const timer = timers.setInterval(() => {
    owed++;
    wake();
  }, delay);
  if (!ref) timer.unref();
  const stopListening = onAbort(signal, () => wake());
  try {
    while (!signal?.aborted) {
      if (owed === 0) await new Promise((resolve) => (wake = () => resolve(undefined)));
      for (; owed > 0; owed--) yield value;
    }
    throw aborted(signal);
  } finally {
    timer.close();
    stopListening();
  }
}

const scheduler = { wait: (delay, options) => setTimeout(delay, undefined, options), yield: () => setImmediate() };

module.exports = { setTimeout, setImmediate, setInterval, scheduler };
