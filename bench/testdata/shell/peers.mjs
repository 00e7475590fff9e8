// Runs scripts in just-bash or bashkit on a real directory, with every limit that can be lifted out of the way.
import { createInterface } from "node:readline";

const [peer, root] = process.argv.slice(2);
const plenty = 2 ** 31 - 1;

const open = {
  async "just-bash"() {
    const { Bash, ReadWriteFs } = await import("just-bash");
    const limits = `CommandCount LoopIterations AwkIterations SedIterations JqIterations QueryElements WorkUnits
      TraversalEntries TraversalWork LiveBytes InputBytes ArchiveBytes ArchiveEntries GlobOperations StringLength
      ArrayElements OutputSize`.split(/\s+/);
    const executionLimits = Object.fromEntries(limits.map((name) => ["max" + name, plenty]));
    return (source) =>
      new Bash({ fs: new ReadWriteFs({ root, maxFileReadSize: plenty }), cwd: "/", executionLimits }).exec(source);
  },
  async bashkit() {
    const { Bash } = await import("@everruns/bashkit");
    const options = {
      mounts: [{ path: "/workspace", root }],
      allowedMountPaths: [root],
      cwd: "/workspace",
      maxCommands: plenty,
      maxLoopIterations: plenty,
      maxTotalLoopIterations: plenty,
      maxMemory: plenty,
      timeoutMs: plenty,
    };
    return (source) => new Bash(options).execute(source);
  },
};

const run = await open[peer]();
for await (const line of createInterface({ input: process.stdin })) {
  const began = performance.now();
  const { stdout, stderr } = await run(JSON.parse(line)).catch((error) => ({ stderr: String(error) }));
  console.log(JSON.stringify(stderr ? { gave_up: stderr } : { output: stdout, ms: performance.now() - began }));
}
