// The Vercel AI SDK's tool loop, with a model that follows a script.
import assert from "node:assert/strict";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";

// Each turn checks what the model was told of the call before.
const script = [
  [/Add up/, "write_file", { path: "orders.csv", content: "bolt,30\nnut,12\n" }],
  [/Wrote 15 bytes/, "exec", { source: "while :; do :; done", timeout: "100ms" }],
  [/timeout limit/, "exec", { source: "awk -F, '{ n += $2 } END { print n }' orders.csv" }],
  [/42/, "exec", { kind: "module", source: "export default ({ n }) => n + 1", input: { n: 42 } }],
  [/value: 43/],
];
const model = new MockLanguageModelV3({
  doGenerate: async ({ prompt, tools }) => {
    const [heard, toolName, input] = script.shift();
    assert.match(JSON.stringify(prompt.at(-1)), heard);
    assert.match(tools.find((tool) => tool.name === "exec").description, /kind module/);
    const call = { type: "tool-call", toolCallId: `call-${script.length}`, toolName, input: JSON.stringify(input) };
    return {
      content: [toolName ? call : { type: "text", text: "done" }],
      finishReason: { unified: toolName ? "tool-calls" : "stop" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  },
});

const args = ["--data", process.env.SCRATCH, "mcp"];
const client = await createMCPClient({ transport: new StdioTransport({ command: "bulkhead", args }) });
try {
  const { text } = await generateText({ model, tools: await client.tools(), stopWhen: stepCountIs(9), prompt: "Add up the orders." });
  assert.deepEqual([text, script], ["done", []]);
} finally {
  await client.close();
}
console.log("passed");
