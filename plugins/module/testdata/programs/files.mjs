import fs from "fs";
import fsp, { open, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import readline from "node:readline";
import { pipeline } from "node:stream/promises";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

const log = console.log;
const attempt = async (action) => { try { log(await action()); } catch (error) { log(error.code, error.errno, error.syscall, error.message); } };
log(path.basename(fs.mkdirSync("out/a/b", { recursive: true })), fs.mkdirSync("out/a", { recursive: true }));
process.chdir("out");
fs.writeFileSync("a/one.txt", "one\n");
fs.appendFileSync("a/one.txt", Buffer.from("two\r\nthree"));
await writeFile("a/b/hex.bin", "00ff", "hex");
fs.symlinkSync("a/one.txt", "link");
log(fs.readFileSync("link", "utf8"), await readFile(pathToFileURL("a/b/hex.bin")), fs.readlinkSync("link"), path.relative(".", fs.realpathSync("link")));
log(fs.readdirSync(".", { recursive: true }).sort(), (await fsp.readdir("a", { withFileTypes: true })).map((e) => [e.name, e.isDirectory(), e.parentPath]));
fs.chmodSync("a/one.txt", 0o640);
fs.utimesSync("a/one.txt", 1, new Date(2000));
const stats = fs.statSync("link");
log(stats.size, stats.mode.toString(8), stats.mtime, stats.atimeMs, stats.isFile(), fs.lstatSync("link").isSymbolicLink(), fs.statSync("no", { throwIfNoEntry: false }));

for (const action of [
  () => fs.readFileSync("no"), () => readFile("a"), () => fs.mkdirSync("a"), () => fsp.mkdir("x/y"), () => fs.readdirSync("link"),
  () => fs.rmdirSync("a"), () => fs.rmSync("a"), () => fsp.rm("no"), () => fsp.rm("no", { force: true }), () => fs.renameSync("no", "b"),
  () => fs.unlinkSync("no"), () => fsp.access("no"), () => fs.writeFileSync("link", "", { flag: "wx" }), () => fs.copyFileSync("no", "b"),
  () => fs.readFileSync(), () => fs.writeFileSync("b", 5), () => writeFile("b", {}), () => fs.readFileSync("link", "nope"), () => fs.closeSync(999),
  () => fs.mkdirSync("link/x", { recursive: true }), () => fs.cpSync("a", "c"), () => fs.readFileSync("a\0"),
]) await attempt(action);

const handle = await open("handle.txt", "w+");
log((await handle.write("hello world")).bytesWritten, (await handle.write(Buffer.from("J"), 0, 1, 0)).bytesWritten);
log((await handle.read(Buffer.alloc(5), 0, 5, 6)).buffer.toString(), await handle.truncate(5), (await handle.stat()).size);
await handle.close();
await attempt(() => handle.stat());
const fd = fs.openSync("handle.txt");
log(fs.readSync(fd, Buffer.alloc(2)), fs.readFileSync(fd, "utf8"), fs.closeSync(fd));
log(await promisify(fs.readFile)("handle.txt", "utf8"), await new Promise((resolve) => fs.stat("no", (error) => resolve(error.code))));

await fsp.cp("a", "copy", { recursive: true, filter: async (name) => !name.endsWith(".bin") });
fs.copyFileSync("handle.txt", "handle.txt");
for await (const entry of await fsp.opendir("copy/b")) log(entry.name);
log(fs.readdirSync("copy"), fs.readFileSync("handle.txt", "utf8"), fs.mkdtempSync("t-").length);

const lines = [];
for await (const line of readline.createInterface({ input: fs.createReadStream("link", { highWaterMark: 4 }), crlfDelay: Infinity })) lines.push(line);
await pipeline(fs.createReadStream("link", { start: 1, end: 5 }), fs.createWriteStream("part.txt"));
const output = fs.createWriteStream("part.txt", { flags: "a" });
for (const type of ["open", "ready", "finish", "close"]) output.on(type, () => lines.push(type));
output.write("1");
output.write("2");
await new Promise((resolve) => output.end("3").on("close", resolve));
log(lines, fs.readFileSync("part.txt", "utf8"), output.bytesWritten);
await attempt(() => fs.createReadStream("no").toArray());
await writeFile("many.txt", ["a", "b"]);
for await (const line of (await open("many.txt")).readLines()) log(line);
fs.rmSync("a", { recursive: true });
log(fs.existsSync("a"), fs.existsSync("link"), fs.readdirSync(".").filter((name) => !name.startsWith("t-")));
fs.writeFileSync("program", "", { mode: 0o755 });
fs.copyFileSync("program", "many.txt");
const moved = fs.openSync("program");
fs.renameSync("program", "elsewhere");
fs.writeFileSync("program", "");
try { fs.fchmodSync(moved, 0o600); } catch {}
log(fs.statSync("many.txt").mode.toString(8), fs.statSync("program").mode.toString(8));
