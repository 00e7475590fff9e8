// The official TypeScript client against the real command, over both transports.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const scratch = process.env.SCRATCH;
const token = "a-secret-that-is-long-enough";
fs.writeFileSync(
  scratch + "/config.hcl",
  `backend "shell" { plugin = "shell" }
  backend "asking" {
    plugin  = "shell"
    approve = ["exec"]
  }
  token "me" {
    secret     = "${token}"
    workspaces = ["*"]
    approve    = true
  }`,
);
const env = { PATH: process.env.PATH, BULKHEAD_DATA: scratch + "/data", BULKHEAD_CONFIG: scratch + "/config.hcl" };

async function becomesCancelled(id, ...flags) {
  for (let tries = 0; ; tries++, await sleep(50)) {
    const { status } = JSON.parse(execFileSync("bulkhead", [...flags, "execs", "show", "--json", id], { env }));
    if (status === "cancelled") return;
    assert.ok(status === "running" && tries < 600, status);
  }
}

async function use(transport, ...flags) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => ({
    action: "accept",
    content: { approve: params.message.includes("echo harmless") },
  }));
  await client.connect(transport);
  const call = (name, args, options) => client.callTool({ name, arguments: args }, undefined, options);
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  assert.deepEqual(names, ["backends", "cancel", "edit_file", "exec", "list_files", "read_file", "read_output", "write_file"]);

  await call("write_file", { path: "a.txt", content: "héllo\n" });
  const result = await call("exec", { source: "tr h H < a.txt" });
  assert.deepEqual(result.content, [{ type: "text", text: "Héllo\n" }]);
  assert.equal(result.structuredContent.exit_code, 0);
  await call("exec", { source: "printf 'GIF89a\\1\\0\\1\\0' > dot" });
  assert.equal((await call("read_file", { path: "dot" })).content[1].mimeType, "image/gif");
  assert.equal((await call("exec", { source: "sleep 9", timeout: "20ms" })).isError, true);
  assert.equal((await call("exec", { source: "echo harmless", backend: "asking" })).content[0].text, "harmless\n");
  assert.equal((await call("exec", { source: "rm a.txt", backend: "asking" })).structuredContent.error.code, "not_approved");

  const abort = new AbortController();
  const onprogress = ({ message }) => message === "working" && abort.abort();
  await assert.rejects(call("exec", { source: "echo working; sleep 50", id: "slow" }, { signal: abort.signal, onprogress }));
  await becomesCancelled("slow", ...flags);

  await call("exec", { source: "sleep 999", background: true, id: "left" });
  await transport.terminateSession?.();
  await client.close();
  await becomesCancelled("left", ...flags);
}

// The lines that the README tells people to paste.
const readme = fs.readFileSync("../../README.md", "utf8");
const { command, args } = JSON.parse(readme.match(/```json\n(\{\s*"mcpServers"[^`]*)```/)[1]).mcpServers.bulkhead;
await use(new StdioClientTransport({ command, args, env }));

const server = spawn("bulkhead", ["serve", "--listen", "127.0.0.1:0"], { env, stdio: ["ignore", "ignore", "pipe"] });
try {
  const [line] = await once(createInterface(server.stderr), "line");
  const url = line.match(/http:\S+/)[0];
  env.BULKHEAD_TOKEN = token;
  const requestInit = { headers: { Authorization: "Bearer " + token } };
  await use(new StreamableHTTPClientTransport(new URL(url + "/mcp/remote"), { requestInit }), "--server", url);
} finally {
  server.kill();
  await once(server, "exit");
}
console.log("passed");
