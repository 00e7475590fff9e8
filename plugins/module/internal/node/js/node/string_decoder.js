const { encodingNamed, unfinishedUtf8, unfinishedUtf16, bytesOf, joinBytes } = require("../buffer/encodings.js");
const { wrongType } = require("../core/errors.js");

const unfinishedBase64 = (bytes) => bytes.length % 3;
const unfinished = {
  utf8: unfinishedUtf8,
  utf16le: unfinishedUtf16,
  base64: unfinishedBase64,
  base64url: unfinishedBase64,
};
const nothing = new Uint8Array(0);

/** It is a function, so that older code can call it on an object of its own. */
function StringDecoder(encoding) {
  this.encoding = encodingNamed(encoding);
  this._held = nothing;
}

StringDecoder.prototype.write = function write(chunk) {
  if (typeof chunk === "string") return chunk;
  if (!ArrayBuffer.isView(chunk)) throw wrongType("buf", "an instance of Buffer, TypedArray, or DataView", chunk);
  const bytes = this._held.length > 0 ? joinBytes([this._held, bytesOf(chunk)]) : bytesOf(chunk);
  const whole = bytes.length - (unfinished[this.encoding]?.(bytes) ?? 0);
  this._held = whole < bytes.length ? bytes.slice(whole) : nothing;
  return host.decode(bytes.subarray(0, whole), this.encoding);
};

StringDecoder.prototype.end = function end(chunk) {
  const text = (chunk === undefined ? "" : this.write(chunk)) + host.decode(this._held, this.encoding);
  this._held = nothing;
  return text;
};

module.exports = { StringDecoder };
