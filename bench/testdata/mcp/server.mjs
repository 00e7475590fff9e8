// A minimal MCP server: one tool that does nothing, and one that runs just-bash on a real directory.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { Bash, ReadWriteFs } from "just-bash";
import { createServer } from "node:http";
import { z } from "zod";

const [transport, root] = process.argv.slice(2);
const bash = new Bash({ fs: new ReadWriteFs({ root }), cwd: "/" });
const server = new McpServer({ name: "peer", version: "1" });
server.registerTool("nothing", {}, () => ({ content: [] }));
server.registerTool("exec", { inputSchema: { source: z.string() } }, async ({ source }) => {
  const { stdout, stderr } = await bash.exec(source);
  return { content: [{ type: "text", text: stdout + stderr }] };
});

if (transport === "stdio") {
  await server.connect(new StdioServerTransport());
} else {
  const http = new StreamableHTTPServerTransport({ sessionIdGenerator: () => "one" });
  await server.connect(http);
  const listener = createServer((request, response) => http.handleRequest(request, response));
  listener.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${listener.address().port}/`));
  process.stdin.on("end", () => process.exit()).resume();
}
