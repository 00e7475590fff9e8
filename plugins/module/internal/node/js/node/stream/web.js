class CountQueuingStrategy {
  size = () => 1;

  constructor({ highWaterMark }) {
    this.highWaterMark = highWaterMark;
  }
}

class ByteLengthQueuingStrategy {
  size = (chunk) => chunk.byteLength;

  constructor({ highWaterMark }) {
    this.highWaterMark = highWaterMark;
  }
}

module.exports = {
  ...require("../../web/readable.js").classes,
  ...require("../../web/writable.js"),
  ...require("../../web/transform.js"),
  CountQueuingStrategy,
  ByteLengthQueuingStrategy,
};
