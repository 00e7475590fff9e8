// A Bulkhead backend whose guests are JSONata expressions. This file is the protocol: see docs/protocol.md.
import net from "node:net";
import path from "node:path";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";
import { Calls } from "./calls.mjs";
import { Engine } from "./engine.mjs";

if (process.env.BULKHEAD_PLUGIN !== "backend") {
  console.error("This is a Bulkhead plugin, which a host starts. Try: bulkhead --config config.hcl exec '6 * 7'");
  process.exit(1);
}

const MAX_MESSAGE = 33 << 20;
const MAX_VALUE = 16 << 20;

const calls = new Calls();
const engine = new Engine();
let constants = {};

function describe({ request }, answer) {
  const { constants: given = {}, ...unknown } = JSON.parse(request.config_json.toString());
  const diagnostics = Object.keys(unknown).map((name) => ({
    path: [name],
    summary: `Unknown setting "${name}"`,
    detail: 'The only setting is "constants".',
  }));
  if (typeof given !== "object" || Array.isArray(given)) {
    diagnostics.push({ path: ["constants"], summary: "Wrong type", detail: "This must be an object." });
  }
  if (diagnostics.length > 0) return answer(null, { diagnostics });

  constants = given;
  const descriptor = {
    type: "jsonata",
    description:
      "Transforms its input with a JSONata expression. Adds $print, $env, $tool(name, arguments) and $fetch.",
    source_kind: "jsonata",
    callable: true,
    tools: true,
    gateway: true,
    capabilities: { streaming: true, cancellable: true, filesystem: false, native: false, network: request.network },
  };
  answer(null, { descriptor });
}

function bind({ request }, answer) {
  calls.bind(request).then(() => answer(null, {}), answer);
}

function exec(stream) {
  const cancelled = new AbortController();
  stream.on("cancelled", () => cancelled.abort());
  stream.on("data", ({ start, cancel }) => {
    if (cancel) cancelled.abort();
    if (!start) return;
    stream.write({ started: {} });
    run(stream, start, cancelled.signal).then((result) => {
      stream.write({ result });
      stream.end();
    });
  });
}

/** Runs one guest, and returns its result. */
async function run(stream, start, signal) {
  const write = (text, stderr) =>
    new Promise((sent) => stream.write({ output: { stderr, data: Buffer.from(`${text}\n`) } }, () => sent(undefined)));
  const variables = start.env.map(String);
  const ended = new AbortController();
  const functions = {
    print: (text) => write(text, false),
    env: (name) => variables.find((variable) => variable.startsWith(`${name}=`))?.slice(name.length + 1),
    tool: (name, argumentsJSON) => calls.tool(start.id, name, argumentsJSON),
    fetch: (url) => calls.fetch(start.id, url, ended.signal),
  };
  const job = { source: start.source.toString(), inputJSON: start.input_json.toString(), constants };
  const outcome = await engine.evaluate(job, functions, signal).finally(() => ended.abort());
  if (signal.aborted) return {};
  if (outcome.error !== undefined) {
    await write(outcome.error, true);
    return { exit_code: 1 };
  }
  const value = Buffer.from(outcome.valueJSON);
  return value.length > MAX_VALUE ? { limit: "output" } : { exit_code: 0, value_json: value };
}

const proto = fileURLToPath(new URL("backend.proto", import.meta.url));
const definition = protoLoader.loadSync(proto, { keepCase: true, defaults: true, longs: Number });
const server = new grpc.Server({ "grpc.max_receive_message_length": MAX_MESSAGE });
server.addService(definition["bulkhead.plugin.v1.Backend"], {
  describe,
  bind,
  exec,
  calls: (stream) => calls.open(stream),
});

// Accepting the connection here, and not in gRPC, is how to learn that it has closed.
const connections = server.createConnectionInjector(grpc.ServerCredentials.createInsecure());
const socket = path.join(process.env.PLUGIN_UNIX_SOCKET_DIR ?? "", "plugin.sock");
net
  .createServer((connection) => connections.injectConnection(connection.on("close", () => process.exit(0))))
  .listen(socket, () => console.log(`1|1|unix|${socket}|grpc`));
