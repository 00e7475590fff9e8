// Runs each line's command through Anthropic's sandbox-runtime, used as a library, and says how long that took.
import { execSync } from "node:child_process";
import { performance } from "node:perf_hooks";
import process from "node:process";
import { createInterface } from "node:readline";

// The benchmark installs the package where it runs this file.
const library = "@anthropic-ai/sandbox-runtime";
const { SandboxManager } = await import(library);

await SandboxManager.initialize({
  network: { allowedDomains: [], deniedDomains: [] },
  filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
});
for await (const line of createInterface({ input: process.stdin })) {
  const began = performance.now();
  const output = execSync(await SandboxManager.wrapWithSandbox(JSON.parse(line)), { encoding: "utf8" });
  process.stdout.write(`${JSON.stringify({ output, ms: performance.now() - began })}\n`);
}
await SandboxManager.reset();
