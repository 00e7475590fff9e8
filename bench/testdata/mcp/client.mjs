// The official TypeScript client. It connects as its argument says, and times each call that it is asked to make.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

let { command, http, url, token } = JSON.parse(process.argv[2]);
if (http && command) {
  const server = spawn(command[0], command.slice(1), { stdio: ["pipe", "pipe", "inherit"] });
  [url] = await once(createInterface(server.stdout), "line");
}
const client = new Client({ name: "bench", version: "1" });
await client.connect(
  http
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: "Bearer " + token } } })
    : new StdioClientTransport({ command: command[0], args: command.slice(1) }),
);
await client.listTools();

for await (const line of createInterface({ input: process.stdin })) {
  const { times, ...call } = JSON.parse(line);
  const began = performance.now();
  let result;
  for (let i = 0; i < times; i++) result = await client.callTool(call);
  console.log(JSON.stringify({ output: result.content[0]?.text ?? "", ms: performance.now() - began }));
}
await client.close();
process.exit();
