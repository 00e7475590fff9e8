// TransformStream, and the streams that are built on it.

const { checkBinary } = require("../buffer/encodings.js");
const { tag } = require("../core/define.js");
const { wrongValue } = require("../core/errors.js");
const { deferred, attempt } = require("./queue.js");
const { ReadableStream } = require("./readable.js");
const { WritableStream } = require("./writable.js");

/** The two ends of a stream, and the demand that passes between them. */
class Ends {
  output;
  input;
  /** Set until the reader wants more. */
  full = deferred();

  wake() {
    this.full = void this.full?.resolve(undefined);
  }

  stopInput(error) {
    this.input.error(error);
    this.wake();
  }
}

class TransformStreamDefaultController {
  #ends;

  constructor(ends) {
    this.#ends = ends;
  }

  get desiredSize() {
    return this.#ends.output.desiredSize;
  }

  enqueue(chunk) {
    this.#ends.full ??= deferred(); // The readable end pulls again at once if it has room.
    this.#ends.output.enqueue(chunk);
  }

  error(error) {
    this.#ends.output.error(error);
    this.#ends.stopInput(error);
  }

  terminate() {
    this.#ends.output.close();
    this.#ends.stopInput(new TypeError("TransformStream has been terminated"));
  }
}

class TransformStream {
  constructor(transformer, writableStrategy, readableStrategy) {
    transformer ??= {};
    const ends = new Ends();
    const controller = new TransformStreamDefaultController(ends);
    const started = deferred();
    const run = (name, ...args) =>
      attempt(transformer, name, ...args, controller).catch((error) => {
        controller.error(error);
        throw error;
      });

    const source = {
      start: (output) => ((ends.output = output), started.promise),
      pull: () => ends.wake(),
      cancel: (reason) => ends.stopInput(reason),
    };
    const sink = {
      start: (input) => ((ends.input = input), started.promise),
      async write(chunk) {
        await ends.full?.promise;
        return transformer.transform ? run("transform", chunk) : controller.enqueue(chunk);
      },
      close: () => run("flush").then(() => ends.output.close()),
      abort: (reason) => ends.output.error(reason),
    };
    this.readable = new ReadableStream(source, { highWaterMark: 0, ...readableStrategy });
    this.writable = new WritableStream(sink, writableStrategy);
    started.resolve(transformer.start?.(controller));
  }
}

/** Returns a transformer that passes on whatever two functions return, unless it is empty. */
function converting(convert, finish) {
  const pass = (controller, result) => result.length > 0 && controller.enqueue(result);
  return {
    transform: (chunk, controller) => pass(controller, convert(chunk)),
    flush: (controller) => pass(controller, finish()),
  };
}

class TextEncoderStream extends TransformStream {
  encoding = "utf-8";

  constructor() {
    const encoder = new (require("./text.js").TextEncoder)();
    let half = "";
    const convert = (chunk) => {
      const text = half + chunk;
      half = /[\ud800-\udbff]/.test(text.at(-1)) ? text.at(-1) : "";
      return encoder.encode(half ? text.slice(0, -1) : text);
    };
    super(converting(convert, () => encoder.encode(half)));
  }
}

class TextDecoderStream extends TransformStream {
  constructor(label, options) {
    const decoder = new (require("./text.js").TextDecoder)(label, options);
    super(
      converting(
        (chunk) => decoder.decode(chunk, { stream: true }),
        () => decoder.decode(),
      ),
    );
    this.encoding = decoder.encoding;
  }
}

function formatNamed(name) {
  const format = { __proto__: null, gzip: "gzip", deflate: "zlib", "deflate-raw": "raw" }[name];
  if (!format) throw wrongValue("format", name);
  return format;
}

const dataOf = (chunk) => (typeof chunk === "string" ? chunk : checkBinary("chunk", chunk));

class CompressionStream extends TransformStream {
  constructor(format) {
    const id = host.newCompressor(formatNamed(format), 6);
    super(
      converting(
        (chunk) => new Uint8Array(host.compress(id, dataOf(chunk), "")),
        () => new Uint8Array(host.compress(id, "", "end")),
      ),
    );
  }
}

class DecompressionStream extends TransformStream {
  constructor(format) {
    const id = host.newDecompressor(formatNamed(format));
    const feed = (chunk, last) => new Uint8Array(host.decompress(id, chunk, last, Infinity)[0]);
    super(
      converting(
        (chunk) => feed(dataOf(chunk), false),
        () => feed("", true),
      ),
    );
  }
}

module.exports = {
  TransformStream,
  TransformStreamDefaultController,
  TextEncoderStream,
  TextDecoderStream,
  CompressionStream,
  DecompressionStream,
};
Object.values(module.exports).forEach((type) => tag(type));
