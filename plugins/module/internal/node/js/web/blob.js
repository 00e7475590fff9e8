// Blob and File.

const { bytesOf, isBinary, joinBytes } = require("../buffer/encodings.js");
const { customInspect, tag } = require("../core/define.js");
const { wrongType } = require("../core/errors.js");

/** @type {(blob: Blob) => Uint8Array} Lends a blob's own bytes. */
let contentOf;

class Blob {
  #bytes;
  #type;

  static {
    contentOf = (blob) => blob.#bytes;
  }

  constructor(parts = [], options = undefined) {
    if (typeof parts !== "object" || !parts?.[Symbol.iterator]) throw wrongType("sources", "a sequence", parts);
    const toBytes = (part) =>
      part instanceof Blob ? part.#bytes : bytesOf(isBinary(part) ? part : host.encode(`${part}`, "utf8"));
    this.#bytes = joinBytes(Array.from(parts, toBytes));
    this.#type = /[^ -~]/.test(options?.type ?? "") ? "" : `${options?.type ?? ""}`.toLowerCase();
  }

  get size() {
    return this.#bytes.length;
  }

  get type() {
    return this.#type;
  }

  slice(start, end, type) {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async bytes() {
    return this.#bytes.slice();
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  async text() {
    return new (require("./text.js").TextDecoder)().decode(this.#bytes);
  }

  stream() {
    return require("./readable.js").ReadableStream.from(this.size > 0 ? [this.#bytes.slice()] : []);
  }

  [customInspect](_, options, inspect) {
    return `${this[Symbol.toStringTag]} ${inspect({ size: this.size, type: this.type, ...this }, options)}`;
  }
}

class File extends Blob {
  constructor(parts, name, options) {
    super(parts, options);
    this.name = `${name}`;
    this.lastModified = options?.lastModified ?? Date.now();
  }
}

tag(Blob);
tag(File);

module.exports = { Blob, File, contentOf };
