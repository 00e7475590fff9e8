// The thread that evaluates guests, one at a time. It reaches the plugin only through each job's port.
import { parentPort } from "node:worker_threads";
import jsonata from "jsonata";

parentPort.on("message", async (job) => {
  try {
    job.port.postMessage({ outcome: { valueJSON: await evaluate(job) } });
  } catch (error) {
    const place = error.position === undefined ? "" : ` (at character ${error.position})`;
    job.port.postMessage({ outcome: { error: `${error.message}${place}` } });
  }
});

/** Returns the value as JSON, or an empty string if the expression matches nothing. */
async function evaluate({ source, inputJSON, constants, port }) {
  const waiting = [];
  port.on("message", ({ id, result, error }) => waiting[id](result, error));
  const ask = (name, ...args) =>
    new Promise((resolve, reject) => {
      const id =
        waiting.push((result, error) => (error === undefined ? resolve(result) : reject(new Error(error)))) - 1;
      port.postMessage({ id, name, args });
    });

  const expression = jsonata(source.trim());
  const print = (value) => ask("print", typeof value === "string" ? value : (toJSON(value) ?? ""));
  expression.registerFunction("print", print, "<j:j>");
  expression.registerFunction("env", (name) => ask("env", name), "<s:s>");
  expression.registerFunction("fetch", (url) => ask("fetch", url), "<s:s>");
  const tool = async (name, args) => fromJSON(await ask("tool", name, toJSON(args ?? {})));
  expression.registerFunction("tool", tool, "<so?:j>");
  return toJSON(await expression.evaluate(fromJSON(inputJSON), constants)) ?? "";
}

function fromJSON(text) {
  if (text === "") return undefined;
  return JSON.parse(text, (key, value) => {
    if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
      throw new Error(`the number at "${key}" is too large to hold exactly; pass it as a string`);
    }
    return value;
  });
}

function toJSON(value) {
  return JSON.stringify(value, (_, part) => {
    if (typeof part === "function" || part?._jsonata_function || part?._jsonata_lambda) {
      throw new Error("JSON can't carry a function");
    }
    return part;
  });
}
