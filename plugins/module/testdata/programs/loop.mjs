import { setTimeout as sleep, setInterval as every } from "node:timers/promises";
import fs from "node:fs";
import { promisify } from "node:util";

const log = console.log;
setImmediate(() => log("immediate"));
process.nextTick(() => log("tick"));
queueMicrotask(() => log("microtask"));
log("sync");
await sleep(20);

setTimeout(() => {
  log("timer 1");
  Promise.resolve().then(() => log("promise"));
  process.nextTick(() => log("tick first"));
  setImmediate(() => log("immediate after timers"));
}, 1);
await sleep(30);
fs.stat(".", () => {
  setTimeout(() => log("timeout after I/O"));
  setImmediate(() => log("immediate after I/O"));
});
await sleep(40);

for (const delay of [60, 20, 40, 20]) setTimeout((...args) => log(...args), delay, "after", delay);
clearTimeout(+setTimeout(() => log("cleared"), 1));
clearImmediate(setImmediate(() => log("cleared")));
log(setTimeout(() => log("unreferenced"), 60_000).unref().hasRef());
await sleep(80);

let count = 0;
for await (const value of every(1, "again")) if (log(value) ?? ++count === 2) break;
await sleep(5000, 0, { signal: AbortSignal.timeout(1) }).catch((error) => log(error.name, error.code, error.cause.name));
log(await promisify(setTimeout)(1, "promisified"));

process.on("unhandledRejection", (reason) => log("unhandled", reason));
process.on("uncaughtException", (error) => log("uncaught", error.message));
process.once("beforeExit", () => setTimeout(() => log("revived")));
process.on("exit", (code) => log("exit", code));
Promise.reject("nobody");
const caughtInTime = Promise.reject("somebody");
queueMicrotask(() => caughtInTime.catch(log));
setTimeout(() => {
  throw new Error("in a timer");
});
process.exitCode = 3;
