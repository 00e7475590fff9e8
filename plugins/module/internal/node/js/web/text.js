// TextEncoder and TextDecoder.

const { unfinishedUtf8, unfinishedUtf16, bytesOf, isBinary, joinBytes } = require("../buffer/encodings.js");
const { tag } = require("../core/define.js");
const { coded, wrongType } = require("../core/errors.js");

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return new Uint8Array(host.encode(`${text}`, "utf8"));
  }

  encodeInto(text, destination) {
    let bytes = this.encode(text.slice(0, destination.length + 1)).subarray(0, destination.length);
    bytes = bytes.subarray(0, bytes.length - unfinishedUtf8(bytes));
    destination.set(bytes);
    return { read: host.decode(bytes, "utf8").length, written: bytes.length };
  }
}

const nothing = new Uint8Array(0);

function encodingLabelled(label) {
  const name = `${label}`.trim().toLowerCase();
  if (/^(unicode-1-1-)?utf-?8$/.test(name)) return "utf-8";
  if (/^(utf-16(le)?|ucs-2|unicode)$/.test(name)) return "utf-16le";
  if (/^(latin1|l1|(us-)?ascii|iso-?8859-?1|cp1252)$/.test(name)) return "windows-1252";
  if (name === "utf-16be" || host.decodeLegacy(nothing, name) !== undefined) return name;
  throw coded(RangeError, "ERR_ENCODING_NOT_SUPPORTED", `The "${label}" encoding is not supported`);
}

class TextDecoder {
  #encoding;
  #options;
  #held = nothing;
  #started = false;

  constructor(label = "utf-8", options = undefined) {
    this.#encoding = encodingLabelled(label);
    this.#options = { ...options };
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return Boolean(this.#options.fatal);
  }

  get ignoreBOM() {
    return Boolean(this.#options.ignoreBOM);
  }

  decode(input = nothing, options = undefined) {
    if (!isBinary(input))
      throw wrongType("input", "an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView", input);
    if (!this.#encoding.startsWith("utf-")) return host.decodeLegacy(input, this.#encoding);
    const bytes = this.#held.length > 0 ? joinBytes([this.#held, bytesOf(input)]) : bytesOf(input);
    const [text, valid, held] =
      this.#encoding === "utf-8" ? this.#utf8(bytes, options?.stream) : this.#utf16(bytes, options?.stream);
    const atStart = !this.#started;
    this.#held = held > 0 ? bytes.slice(-held) : nothing;
    this.#started = Boolean(options?.stream) && (this.#started || text !== "");
    if (!valid)
      throw coded(
        TypeError,
        "ERR_ENCODING_INVALID_ENCODED_DATA",
        `The encoded data was not valid for encoding ${this.#encoding}`,
      );
    return atStart && text[0] === "\ufeff" && !this.ignoreBOM ? text.slice(1) : text;
  }

  /** @returns {[text: string, valid: boolean, held: number]} */
  #utf8(bytes, stream) {
    const held = stream ? unfinishedUtf8(bytes) : 0;
    const whole = bytes.subarray(0, bytes.length - held);
    return [host.decode(whole, "utf8"), !this.fatal || host.isUtf8(whole), held];
  }

  /** @returns {[text: string, valid: boolean, held: number]} */
  #utf16(bytes, stream) {
    const little = this.#encoding === "utf-16le" ? bytes : bytes.map((_, i) => bytes[i ^ 1]);
    const held = stream ? unfinishedUtf16(little) : 0;
    const text =
      host.decode(little.subarray(0, bytes.length - held), "utf16le") + ((bytes.length - held) % 2 ? "\ud800" : "");
    return [text.toWellFormed(), !this.fatal || text.isWellFormed(), held];
  }
}

tag(TextEncoder);
tag(TextDecoder);

module.exports = { TextEncoder, TextDecoder };
