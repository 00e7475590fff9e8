const {
  encodingNamed,
  findEncoding,
  unfinishedUtf8,
  bytesOf,
  isBinary,
  checkBinary,
} = require("../buffer/encodings.js");
const { customInspect, hide, lazily } = require("../core/define.js");
const { checkInteger, coded, wrongType, wrongValue } = require("../core/errors.js");

const maxLength = 2 ** 31 - 1;
const maxStringLength = 2 ** 30 - 1;
const { fill, indexOf, lastIndexOf } = Uint8Array.prototype;

function checkBytes(name, value) {
  if (!(value instanceof Uint8Array)) throw wrongType(name, "an instance of Buffer or Uint8Array", value);
  return value;
}

const encode = (text, encoding) => new Bytes(host.encode(text, encodingNamed(encoding)));
const clamp = (value, fallback, most) =>
  value === undefined ? fallback : Math.min(Math.max(Math.trunc(value) || 0, 0), most);

function search(buffer, needle, from, encoding, forwards) {
  if (typeof from === "string") [from, encoding] = [undefined, from];
  if (Number.isNaN((from = Math.trunc(from)))) from = forwards ? 0 : buffer.length;
  if (typeof needle === "number") return (forwards ? indexOf : lastIndexOf).call(buffer, needle & 255, from);
  needle = typeof needle === "string" ? encode(needle, encoding) : checkBytes("value", needle);
  if (from < 0) from += buffer.length;
  if (!forwards) return from < 0 ? -1 : host.lastIndexOf(buffer.subarray(0, from + needle.length), needle);
  from = clamp(from, 0, buffer.length);
  const found = host.indexOf(buffer.subarray(from), needle);
  return found < 0 ? found : from + found;
}

/** What a Buffer really is. Buffer itself is a function, which older code calls with or without new. */
class Bytes extends Uint8Array {
  toString(encoding, start, end) {
    const whole = start === undefined && end === undefined;
    const part = whole ? this : this.subarray(clamp(start, 0, this.length), clamp(end, this.length, this.length));
    return host.decode(part, encodingNamed(encoding));
  }

  toLocaleString(encoding, start, end) {
    return this.toString(encoding, start, end);
  }

  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  }

  write(text, offset, length, encoding) {
    if (typeof text !== "string") throw wrongType("string", "of type string", text);
    if (typeof offset === "string") [offset, encoding] = [0, offset];
    if (typeof length === "string") [length, encoding] = [undefined, length];
    offset = checkInteger("offset", offset ?? 0, 0, this.length);
    /** @type {Uint8Array} */
    let bytes = encode(text, encoding);
    const room = Math.min(length ?? Infinity, this.length - offset);
    if (bytes.length > room) {
      const partial =
        { utf8: unfinishedUtf8(bytes.subarray(0, room)), utf16le: room % 2 }[encodingNamed(encoding)] ?? 0;
      bytes = bytes.subarray(0, room - partial);
    }
    this.set(bytes, offset);
    return bytes.length;
  }

  fill(value, start, end, encoding) {
    if (typeof start === "string") [start, encoding] = [0, start];
    if (typeof end === "string") [end, encoding] = [undefined, end];
    if (value === "" || (typeof value !== "string" && !ArrayBuffer.isView(value)))
      return fill.call(this, value & 255, start, end);
    const pattern = typeof value === "string" ? encode(value, encoding) : bytesOf(value);
    if (pattern.length === 0) throw wrongValue("value", value);
    const part = this.subarray(start, end);
    part.set(pattern.subarray(0, part.length));
    for (let done = pattern.length; done < part.length; done *= 2) part.copyWithin(done, 0, done);
    return this;
  }

  copy(target, targetStart = 0, start = 0, end = this.length) {
    const room = checkBytes("target", target).length - checkInteger("targetStart", Math.trunc(targetStart));
    if (room <= 0) return 0;
    const part = this.subarray(
      checkInteger("sourceStart", Math.trunc(start), 0, this.length),
      Math.min(end, start + room),
    );
    target.set(part, targetStart);
    return part.length;
  }

  slice(start, end) {
    return this.subarray(start, end);
  }

  equals(other) {
    return host.compare(this, checkBytes("otherBuffer", other)) === 0;
  }

  compare(target, targetStart, targetEnd, start, end) {
    return host.compare(this.subarray(start, end), checkBytes("target", target).subarray(targetStart, targetEnd));
  }

  indexOf(needle, from, encoding) {
    return search(this, needle, from, encoding, true);
  }

  lastIndexOf(needle, from, encoding) {
    return search(this, needle, from, encoding, false);
  }

  includes(needle, from, encoding) {
    return search(this, needle, from, encoding, true) >= 0;
  }

  [customInspect]() {
    const rest = this.length - exports.INSPECT_MAX_BYTES;
    const hex = this.toString("hex", 0, exports.INSPECT_MAX_BYTES).replace(/..(?!$)/g, "$& ");
    return `<Buffer ${hex}${rest > 0 ? ` ... ${rest} more byte${rest > 1 ? "s" : ""}` : ""}>`;
  }
}

/** @returns {any} */
function Buffer(value, encodingOrOffset, length) {
  return typeof value === "number" ? Buffer.alloc(value) : Buffer.from(value, encodingOrOffset, length);
}
Buffer.prototype = Bytes.prototype;
hide(Bytes.prototype, "constructor", Buffer);
Object.assign(Bytes.prototype, require("../buffer/numbers.js"));
Object.setPrototypeOf(Buffer, Uint8Array);
hide(Buffer, Symbol.species, Bytes);

/** @returns {any} */
Buffer.from = function from(value, encodingOrOffset, length) {
  if (typeof value === "string") return encode(value, typeof encodingOrOffset === "string" ? encodingOrOffset : "utf8");
  if (typeof value === "object" && value !== null) {
    if (host.classOf(value).endsWith("ArrayBuffer")) return new Bytes(value, encodingOrOffset, length);
    if (value.length !== undefined && !(value instanceof String)) return new Bytes(value);
    if (value.type === "Buffer" && Array.isArray(value.data)) return new Bytes(value.data);
    const primitive = value[Symbol.toPrimitive]?.("string") ?? value.valueOf?.();
    if (typeof primitive === "string") return encode(primitive, encodingOrOffset);
  }
  const expected = "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object";
  throw wrongType("first argument", expected, value);
};

/** @returns {any} */
Buffer.alloc = function alloc(size, value, encoding) {
  const buffer = new Bytes(checkInteger("size", typeof size === "number" ? Math.trunc(size) : size, 0, maxLength));
  return value ? buffer.fill(value, 0, size, encoding) : buffer;
};

Buffer.concat = function concat(list, length) {
  if (!Array.isArray(list)) throw wrongType("list", "an instance of Array", list);
  const total = list.reduce(
    (sum, piece, i) => sum + (piece instanceof Uint8Array ? piece : checkBytes(`list[${i}]`, piece)).length,
    0,
  );
  const all = Buffer.alloc(length ?? total);
  for (let i = 0, offset = 0; i < list.length && offset < all.length; offset += list[i++].length) {
    all.set(total > all.length ? list[i].subarray(0, all.length - offset) : list[i], offset);
  }
  return all;
};

Buffer.byteLength = function byteLength(value, encoding) {
  if (isBinary(value)) return value.byteLength;
  if (typeof value !== "string")
    throw wrongType("string", "of type string or an instance of Buffer or ArrayBuffer", value);
  const name = findEncoding(encoding) ?? "utf8";
  return name === "utf8" ? host.utf8Length(value) : host.encode(value, name).byteLength;
};

Buffer.isBuffer = (value) => value instanceof Bytes;
Buffer.isEncoding = (name) => typeof name === "string" && findEncoding(name) !== undefined;
Buffer.compare = (a, b) => host.compare(checkBytes("buf1", a), checkBytes("buf2", b));
Buffer.of = (...bytes) => new Bytes(bytes);
Buffer.allocUnsafe = Buffer.allocUnsafeSlow = (size) => Buffer.alloc(size);
Buffer.copyBytesFrom = (view, offset = 0, length = Infinity) =>
  new Bytes(bytesOf(view.subarray(offset, offset + length)));
Buffer.poolSize = 8192;

const invalidCharacter = (message) => new (require("../web/exception.js"))(message, "InvalidCharacterError");

function btoa(text) {
  if (/[^\0-\xff]/.test((text = `${text}`))) throw invalidCharacter("Invalid character");
  return host.decode(host.encode(text, "latin1"), "base64");
}

function atob(text) {
  text = `${text}`.replace(/[\t\n\f\r ]+/g, "");
  if (text.length % 4 === 0 && text.endsWith("=")) text = text.slice(0, text.endsWith("==") ? -2 : -1);
  if (/[^A-Za-z0-9+/]/.test(text)) throw invalidCharacter("Invalid character");
  if (text.length % 4 === 1) throw invalidCharacter("The string to be decoded is not correctly encoded.");
  return host.decode(host.encode(text, "base64"), "latin1");
}

function transcode(source, from, to) {
  const text = host.decode(checkBytes("source", source), encodingNamed(from));
  const lost = { ascii: /[^\0-\x7f]/gu, latin1: /[^\0-\xff]/gu }[encodingNamed(to)];
  if (/hex|base64/.test(from + to)) throw coded(Error, "U_ILLEGAL_ARGUMENT_ERROR", "Unable to transcode Buffer");
  return encode(lost ? text.replace(lost, "?") : text, to);
}

exports.Buffer = Buffer;
exports.kMaxLength = maxLength;
exports.INSPECT_MAX_BYTES = 50;
Object.assign(exports, {
  atob,
  btoa,
  transcode,
  SlowBuffer: Buffer.allocUnsafe,
  kStringMaxLength: maxStringLength,
  constants: { MAX_LENGTH: maxLength, MAX_STRING_LENGTH: maxStringLength },
  isUtf8: (bytes) => host.isUtf8(checkBinary("input", bytes)),
  isAscii: (bytes) =>
    host.isUtf8(checkBinary("input", bytes)) && host.decode(bytes, "utf8").length === bytes.byteLength,
});
lazily(exports, { Blob: () => require("../web/blob.js").Blob, File: () => require("../web/blob.js").File });
