const { Blob } = require("../../web/blob.js");
const { Buffer } = require("../buffer.js");

const blob = async (stream) => new Blob(await Array.fromAsync(stream));
const arrayBuffer = async (stream) => (await blob(stream)).arrayBuffer();
const text = async (stream) => (await blob(stream)).text();

module.exports = {
  blob,
  arrayBuffer,
  text,
  buffer: async (stream) => Buffer.from(await arrayBuffer(stream)),
  json: async (stream) => JSON.parse(await text(stream)),
};
