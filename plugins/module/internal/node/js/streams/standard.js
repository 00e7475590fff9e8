// process.stdin, stdout and stderr.

const loop = require("../core/loop.js");

exports.output = function output(fd) {
  const { Writable } = require("./writable.js");
  const stream = new Writable({ write: (chunk, _, callback) => callback(void host.write(fd, chunk)) });
  const { write } = stream;
  return Object.assign(stream, {
    fd,
    // Plain text needs none of a stream's bookkeeping: the write is over when the host returns.
    write(chunk, encoding, callback) {
      if (
        typeof chunk !== "string" ||
        encoding ||
        callback ||
        !stream.writable ||
        stream.writableLength > 0 ||
        stream.writableCorked
      ) {
        return write.call(stream, chunk, encoding, callback);
      }
      host.write(fd, chunk);
      return true;
    },
  });
};

exports.input = function input() {
  const Readable = require("./readable.js");
  let task;
  // A read that nobody is waiting for must not keep the exec from ending.
  const hold = () =>
    loop.holdTask(task, !stream.destroyed && (stream.readableFlowing || stream.listenerCount("readable") > 0));
  const stream = new Readable({
    highWaterMark: 64 * 1024,
    read() {
      loop.awaitTask((task = host.readInput()), (error, piece) => {
        if (error) stream.destroy(error);
        else stream.push(piece.byteLength > 0 ? new Uint8Array(piece) : null);
      });
      hold();
    },
  });
  for (const type of ["pause", "resume", "close"]) stream.on(type, hold);
  stream.on("newListener", () => loop.nextTick(hold));
  return Object.assign(stream, { fd: 0 });
};
