import { PassThrough, Readable, Transform, Writable, compose, finished, pipeline } from "node:stream";
import { json, text } from "node:stream/consumers";
import * as promises from "node:stream/promises";
import { createInterface } from "node:readline/promises";

const log = console.log;
const attempt = async (action) => { try { log(await action()); } catch (error) { log("failed", error.code, error.message); } };
const events = [];
const watch = (name, stream, ...types) => types.reduce((s, type) => s.on(type, () => events.push(`${name} ${type}`)), stream);

let next = 0;
const source = watch("source", new Readable({ read() { this.push(next < 3 ? `${next++}` : null); } }), "end", "close");
const upper = new Transform({ transform: (chunk, _, done) => done(null, `<${chunk}>`), flush: (done) => done(null, "!") });
const written = [];
const sink = watch("sink", new Writable({ highWaterMark: 1, write: (chunk, _, done) => setImmediate(done, void written.push(`${chunk}`)) }), "pipe", "finish", "close");
await new Promise((resolve) => pipeline(source, upper, sink, (error) => resolve(log(error, written.join(""), events.splice(0)))));

const slow = new Writable({ highWaterMark: 2, write: (_, __, done) => setImmediate(done), final: (done) => done(log("final")) });
log(slow.write("a"), slow.write("b"), slow.writableLength, slow.writableNeedDrain);
await new Promise((resolve) => slow.once("drain", resolve));
await promises.finished(slow.end());
log(slow.writableFinished, slow.destroyed);
await attempt(() => new Promise((_, reject) => new PassThrough().on("error", reject).end().write("late")));

const paused = new Readable({ read() {} });
["ab", "cde"].forEach((piece) => paused.push(piece));
log(paused.read(3), paused.unshift("z"), paused.read(9), paused.read(), paused.readableFlowing);
log(await Readable.from([Buffer.of(0xe2), Buffer.of(0x82, 0xac)], { objectMode: false }).setEncoding("utf8").toArray());
log(await Readable.from([1, 2, 3, 4, 5]).map(async (n) => n * 2, { concurrency: 2 }).filter((n) => n > 2).drop(1).take(2).toArray(), await Readable.from([1, 2]).reduce((a, b) => a + b));
await attempt(() => promises.pipeline(["a", "b"], async function* (input) { for await (const x of input) yield x.toUpperCase(); }, text));
await attempt(() => promises.pipeline(Readable.from(["a"]), new Transform({ transform: (_, __, done) => done(new Error("in transform")) }), new PassThrough()));
await attempt(() => text(Readable.from((async function* () { yield "a"; throw new Error("in generator"); })())));
await attempt(() => new Promise((_, reject) => finished(new PassThrough().destroy(), reject)));
const stopper = new AbortController();
setImmediate(() => stopper.abort());
await attempt(() => promises.pipeline(new PassThrough(), new PassThrough(), { signal: stopper.signal }));
log(await json(compose(new PassThrough(), async function* (input) { yield "["; yield* input; yield "]"; }).end("1")));
await promises.pipeline(Readable.from(["to stdout\n"]), process.stdout, { end: false });
const input = new PassThrough();
const prompt = createInterface({ input, output: process.stdout });
setImmediate(() => input.end("an answer\n"));
log(await prompt.question("? "));

let pulls = 0;
const numbers = new ReadableStream({ pull: (controller) => (pulls++ < 3 ? controller.enqueue(pulls) : controller.close()) });
const [left, right] = numbers.pipeThrough(new TransformStream({ transform: (n, controller) => controller.enqueue(n * 2), flush: (controller) => controller.enqueue("end") })).tee();
await left.pipeTo(new WritableStream({ write: (chunk) => log(chunk), close: () => log("closed") }));
const reader = right.getReader();
log(await reader.read(), right.locked, await reader.cancel(), await reader.read());
const blob = new Blob(["héllo ", Uint8Array.of(65), new Blob(["!"])], { type: "Text/Plain" });
const through = [new CompressionStream("gzip"), new DecompressionStream("gzip"), new TextDecoderStream(), new TextEncoderStream()];
log(blob.size, blob.type, await blob.slice(-2).text(), await text(Readable.fromWeb(through.reduce((stream, each) => stream.pipeThrough(each), blob.stream()))));
await attempt(() => new ReadableStream({ pull() { throw new Error("in pull"); } }).pipeTo(new WritableStream({ abort: (reason) => log("abort", reason.message) })));
await attempt(() => new ReadableStream({ pull: (c) => c.enqueue(1), cancel: (reason) => log("cancel", reason.message) }).pipeTo(new WritableStream({ write() { throw new Error("in write"); } })));
await Readable.toWeb(Readable.from(["x"])).pipeTo(Writable.toWeb(new Writable({ write: (chunk, _, done) => done(log(`${chunk}`)) })));
