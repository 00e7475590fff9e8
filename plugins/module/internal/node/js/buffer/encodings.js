// The names of Buffer's encodings.

const names = {
  __proto__: null,
  utf8: "utf8",
  "utf-8": "utf8",
  hex: "hex",
  base64: "base64",
  base64url: "base64url",
  ascii: "ascii",
  latin1: "latin1",
  binary: "latin1",
  utf16le: "utf16le",
  "utf-16le": "utf16le",
  ucs2: "utf16le",
  "ucs-2": "utf16le",
};

/** Returns the name that the host knows an encoding by, or undefined. */
const findEncoding = (name) => names[name] ?? names[`${name}`.toLowerCase()];

function encodingNamed(name) {
  const found = name ? findEncoding(name) : "utf8";
  if (!found) throw require("../core/errors.js").coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
  return found;
}

/** Returns how many bytes at the end are the start of a UTF-8 sequence that is not yet whole. */
function unfinishedUtf8(bytes) {
  for (let back = 1; back <= 3 && back <= bytes.length; back++) {
    const byte = bytes[bytes.length - back];
    if (byte >= 0xc2 && byte <= 0xf4) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? back : 0;
    if ((byte & 0xc0) !== 0x80) break;
  }
  return 0;
}

/** The same for UTF-16, where half a code unit or half a surrogate pair may be missing. */
function unfinishedUtf16(bytes) {
  const odd = bytes.length % 2;
  return (bytes[bytes.length - odd - 1] & 0xfc) === 0xd8 ? odd + 2 : odd;
}

/** Views the bytes of an ArrayBuffer or of any view of one. */
function bytesOf(source) {
  return ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
}

const isBinary = (value) => ArrayBuffer.isView(value) || host.classOf(value).endsWith("ArrayBuffer");

/** The host reads anything else as no bytes at all, which would pass for a right answer. */
function checkBinary(name, value) {
  if (isBinary(value)) return value;
  throw require("../core/errors.js").wrongType(
    name,
    "an instance of ArrayBuffer, Buffer, TypedArray, or DataView",
    value,
  );
}

/** @param {Uint8Array[]} pieces */
function joinBytes(pieces) {
  const all = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  pieces.reduce((offset, piece) => (all.set(piece, offset), offset + piece.length), 0);
  return all;
}

module.exports = {
  findEncoding,
  encodingNamed,
  unfinishedUtf8,
  unfinishedUtf16,
  bytesOf,
  isBinary,
  checkBinary,
  joinBytes,
};
