// The event loop, in Node's order. It leans on no built-in method that a guest may have replaced.

const { apply } = Reflect;
const { then } = Promise.prototype;
const resolved = Promise.resolve();

/** A list of calls to make. */
class Queue {
  first = null;
  last = null;

  push(callback, args) {
    const call = { callback, args, next: null };
    if (this.last) this.last.next = call;
    else this.first = call;
    this.last = call;
  }

  /** Empties the queue, and returns the first of its calls. */
  take() {
    const { first } = this;
    this.first = this.last = null;
    return first;
  }
}

const ticks = new Queue();
const completions = new Queue();
/** @type {Record<number, {callback: (error: any, value: any) => void, held: boolean}>} */
const tasks = Object.create(null);
let heldTasks = 0;
let exiting = false;

/** What other files plug in when they are loaded. */
const shared = {
  /** @type {import("./timers.js").Scheduler | null} */
  timers: null,
  /** @type {any} */
  process: null,
  /** @type {any} */
  stdout: null,
  /** @type {any} */
  stderr: null,
  /** @type {number | undefined} */
  exitCode: undefined,
};

function nextTick(callback, ...args) {
  if (typeof callback !== "function") throw require("./errors.js").wrongType("callback", "of type function", callback);
  ticks.push(callback, args);
}

function queueMicrotask(callback) {
  if (typeof callback !== "function") throw require("./errors.js").wrongType("callback", "of type function", callback);
  apply(then, resolved, [() => guard(callback, undefined, [])]);
}

/** Makes a call in a later turn, as if input or output had just completed. */
function complete(callback, ...args) {
  completions.push(callback, args);
}

/** Keeps the loop turning until a task that Go runs has completed, and then calls back with its error or value. */
function awaitTask(id, callback) {
  tasks[id] = { callback, held: false };
  holdTask(id, true);
}

/** Says whether a task keeps the loop turning. One that does not is still reported, if it completes in time. */
function holdTask(id, held) {
  if (!(id in tasks)) return;
  heldTasks += +held - +tasks[id].held;
  tasks[id].held = held;
}

function guard(callback, self, args) {
  try {
    apply(callback, self, args);
  } catch (error) {
    uncaught(error, "uncaughtException");
  }
}

/** Makes a call, and then all the ticks and promise reactions that follow from it. */
function turn(callback, self, args) {
  guard(callback, self, args);
  drain();
}

function drain() {
  do {
    while (ticks.first) {
      for (let call = ticks.take(); call; call = call.next) guard(call.callback, undefined, call.args);
    }
    guard(host.runJobs, undefined, []);
  } while (ticks.first || reportRejection());
}

function reportRejection() {
  const promise = host.takeRejection();
  if (!promise) return false;
  const reason = host.internals(promise)[1];
  guard(
    () => {
      if (!shared.process?.emit("unhandledRejection", reason, promise)) uncaught(reason, "unhandledRejection");
    },
    undefined,
    [],
  );
  return true;
}

function uncaught(error, origin) {
  try {
    shared.process?.emit("uncaughtExceptionMonitor", error, origin);
    if (shared.process?.emit("uncaughtException", error, origin)) return;
  } catch (second) {
    report(second);
    host.exit(7);
  }
  report(error);
  exit(1);
}

function report(error) {
  let text;
  try {
    text = require("../inspect/inspect.js").inspect(error);
  } catch {
    text = host.classOf(error) === "Error" ? error.stack : "an exception that can't be shown";
  }
  host.write(2, host.classOf(error) === "Error" ? `${text}\n` : `Uncaught ${text}\n`);
}

/** @param {number} [code] */
function exit(code = shared.exitCode) {
  shared.exitCode = code;
  if (!exiting) {
    exiting = true;
    guard(() => shared.process?.emit("exit", code ?? 0), undefined, []);
  }
  host.exit(shared.exitCode ?? 0);
}

const alive = () => completions.first !== null || heldTasks > 0 || shared.timers?.alive();

function poll(completed) {
  for (let call = completed; call; call = call.next) turn(call.callback, undefined, call.args);
  const delay = completed || completions.first || !alive() ? 0 : (shared.timers?.delay() ?? Infinity);
  if (delay > 0 || heldTasks > 0) awaitOutcome(delay);
}

function awaitOutcome(delay) {
  const outcome = host.wait(delay);
  if (!outcome) return;
  const { callback } = tasks[outcome[0]];
  holdTask(outcome[0], false);
  delete tasks[outcome[0]];
  turn(callback, undefined, [outcome[1], outcome[2]]);
}

/**
 * Turns the loop until nothing is pending.
 * @param {boolean} fromModule Node runs an ES module from a promise reaction to reading its file, and a script before
 *   the loop starts, which decides what comes first.
 */
function run(fromModule) {
  if (fromModule) guard(host.runJobs, undefined, []);
  drain();
  if (fromModule) shared.timers?.runImmediates();
  // By the time Node gets here a millisecond has passed, so a timer of no delay comes before any file's callback.
  const soonest = shared.timers?.delay();
  if (soonest > 0 && soonest <= 1 && alive()) awaitOutcome(soonest);
  do {
    while (alive()) {
      const completed = completions.take();
      shared.timers?.runDue();
      poll(completed);
      shared.timers?.runImmediates();
    }
    if (shared.process) turn(() => shared.process.emit("beforeExit", shared.exitCode ?? 0), undefined, []);
  } while (alive());
}

module.exports = { shared, nextTick, queueMicrotask, complete, awaitTask, holdTask, turn, uncaught, exit, run };
