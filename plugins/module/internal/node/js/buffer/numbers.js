// Buffer's methods that read and write numbers.

const { coded, outOfRange, wrongType } = require("../core/errors.js");

function checkOffset(buffer, offset, size) {
  if (typeof offset !== "number") throw wrongType("offset", "of type number", offset);
  if (!Number.isInteger(offset)) throw outOfRange("offset", "an integer", offset);
  if (buffer.length < size)
    throw coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", "Attempt to access memory outside buffer bounds");
  throw outOfRange("offset", `>= 0 and <= ${buffer.length - size}`, offset);
}

function check(buffer, offset, size) {
  if (offset >>> 0 !== offset || offset + size > buffer.length) checkOffset(buffer, offset, size);
}

function checkSize(size) {
  if (!(size >= 1 && size <= 6)) throw outOfRange("byteLength", ">= 1 and <= 6", size);
  return size;
}

function readInteger(buffer, offset, size, little, signed) {
  check(buffer, offset, size);
  let value = 0;
  for (let i = 0; i < size; i++) value = value * 256 + buffer[little ? offset + size - 1 - i : offset + i];
  return signed && value >= 2 ** (8 * size - 1) ? value - 2 ** (8 * size) : value;
}

function writeInteger(buffer, value, offset, size, little, signed) {
  const span = 2 ** (8 * size);
  const least = signed ? -span / 2 : 0;
  if (value < least || value > least + span - 1)
    throw outOfRange("value", `>= ${least} and <= ${least + span - 1}`, +value);
  check(buffer, offset, size);
  for (let i = 0, rest = Math.trunc(value); i < size; i++, rest = Math.floor(rest / 256)) {
    buffer[little ? offset + i : offset + size - 1 - i] = rest;
  }
  return offset + size;
}

function viewAt(buffer, offset, size) {
  check(buffer, offset, size);
  return new DataView(buffer.buffer, buffer.byteOffset + offset, size);
}

/** @type {Record<string, (this: Uint8Array, ...args: any[]) => any>} */
const methods = {};

for (const order of ["LE", "BE"]) {
  const little = order === "LE";
  for (const kind of ["Int", "UInt", "Uint"]) {
    const signed = kind === "Int";
    methods[`read${kind}${order}`] = function (offset, size) {
      return readInteger(this, offset, checkSize(size), little, signed);
    };
    methods[`write${kind}${order}`] = function (value, offset, size) {
      return writeInteger(this, value, offset, checkSize(size), little, signed);
    };
    for (const size of [1, 2, 4]) {
      const name = kind + 8 * size + (size > 1 ? order : "");
      methods[`read${name}`] = function (offset = 0) {
        return readInteger(this, offset, size, little, signed);
      };
      methods[`write${name}`] = function (value, offset = 0) {
        return writeInteger(this, value, offset, size, little, signed);
      };
    }
  }
  const wide = {
    Float: "Float32",
    Double: "Float64",
    BigInt64: "BigInt64",
    BigUInt64: "BigUint64",
    BigUint64: "BigUint64",
  };
  for (const [name, type] of Object.entries(wide)) {
    const size = name === "Float" ? 4 : 8;
    const wrap = { BigInt64: BigInt.asIntN, BigUint64: BigInt.asUintN }[type];
    methods[`read${name}${order}`] = function (offset = 0) {
      return viewAt(this, offset, size)[`get${type}`](0, little);
    };
    methods[`write${name}${order}`] = function (value, offset = 0) {
      if (wrap && wrap(64, value) !== value) throw outOfRange("value", "within 64 bits", value);
      viewAt(this, offset, size)[`set${type}`](0, value, little);
      return offset + size;
    };
  }
}

for (const size of [2, 4, 8]) {
  methods[`swap${8 * size}`] = function () {
    if (this.length % size)
      throw coded(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${8 * size}-bits`);
    for (let i = 0; i < this.length; i += size) this.subarray(i, i + size).reverse();
    return this;
  };
}

module.exports = methods;
