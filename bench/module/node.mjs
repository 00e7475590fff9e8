// The Node peer. For each request it times the default export of a file, or of some source in a new worker thread.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";

async function timed(run) {
  const began = performance.now();
  const output = JSON.stringify(await run());
  return { output, ms: performance.now() - began };
}

async function inThread(source) {
  const reply = `import { parentPort } from "node:worker_threads"; parentPort.postMessage(await run());`;
  writeFileSync("thread.mjs", `${source.replace("export default", "const run =")}\n${reply}`);
  let ended;
  // The clock stops at the value, so the thread's teardown is not counted.
  const result = await timed(async () => {
    const worker = new Worker("./thread.mjs");
    ended = once(worker, "exit");
    return (await once(worker, "message"))[0];
  });
  await ended;
  return result;
}

for await (const line of createInterface({ input: process.stdin })) {
  const { thread, file } = JSON.parse(line);
  console.log(JSON.stringify(await (thread ? inThread(thread) : timed((await import(pathToFileURL(file))).default))));
}
