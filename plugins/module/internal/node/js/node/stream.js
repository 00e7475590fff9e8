const { customPromisify, lazily } = require("../core/define.js");
const { onAbort } = require("../core/errors.js");
const { Stream, highWaterMarks } = require("../streams/base.js");
const { Duplex, Transform, PassThrough } = require("../streams/duplex.js");
const finished = require("../streams/finished.js");
const { pipeline, compose } = require("../streams/pipeline.js");
const Readable = require("../streams/readable.js");
const { Writable } = require("../streams/writable.js");

const promises = () => require("./stream/promises.js");
lazily(pipeline, { [customPromisify]: () => promises().pipeline });
lazily(finished, { [customPromisify]: () => promises().finished });

/** The oldest kind of stream only emits "data" and "end". */
Stream.prototype.pipe = function pipe(target, options) {
  this.on("data", (chunk) => target.write(chunk) === false && this.pause?.());
  target.on("drain", () => this.resume?.());
  if (options?.end !== false && target.fd !== 1 && target.fd !== 2) this.on("end", () => target.end());
  target.emit("pipe", this);
  return target;
};

module.exports = Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  finished,
  pipeline,
  compose,
  addAbortSignal(signal, stream) {
    finished(
      stream,
      onAbort(signal, (error) => stream.destroy(error)),
    );
    return stream;
  },
  isReadable: (stream) => Boolean(stream?.readable),
  isErrored: (stream) => Boolean(stream?.errored),
  getDefaultHighWaterMark: (objectMode) => highWaterMarks[objectMode ? "objects" : "bytes"],
  setDefaultHighWaterMark(objectMode, value) {
    highWaterMarks[objectMode ? "objects" : "bytes"] = value;
  },
});
lazily(Stream, { promises });
