// The operations on what is in a file. Like all of them they are synchronous: node:fs derives the other forms.

const { bytesOf, findEncoding } = require("../buffer/encodings.js");
const { checkInteger, wrongType } = require("../core/errors.js");
const { pathOf, flagsOf, modeOf, optionsOf, dataOf, descriptorOf, positionOf } = require("./arguments.js");

const open = (path, flags, mode) => host.open(pathOf(path), flagsOf(flags ?? "r"), modeOf(mode ?? 0o666));
const close = (fd) => host.close(descriptorOf(fd));

/** Uses a descriptor or FileHandle, or opens a path for the while. */
function usingFile(file, flags, mode, use) {
  if (typeof (file?.fd ?? file) === "number") return use(descriptorOf(file.fd ?? file));
  const fd = open(file, flags, mode);
  try {
    return use(fd);
  } finally {
    host.close(fd);
  }
}

function readFile(file, options) {
  const { encoding, flag } = optionsOf(options);
  const content = usingFile(file, flag, undefined, host.readAll);
  if (encoding && encoding !== "buffer") return host.decode(content, findEncoding(encoding));
  return require("../node/buffer.js").Buffer.from(content);
}

function writeFile(file, data, options, defaultFlag = "w") {
  const { encoding, flag, mode, flush } = optionsOf(options);
  const content = dataOf(data, encoding);
  usingFile(file, flag ?? defaultFlag, mode, (fd) => {
    host.write(fd, content);
    if (flush) host.fsync(fd);
  });
}

/** Picks the part of a buffer that a read or write is about, from arguments or from options. */
function span(buffer, offset, length, position) {
  if (!ArrayBuffer.isView(buffer)) throw wrongType("buffer", "an instance of Buffer, TypedArray, or DataView", buffer);
  if (typeof offset === "object" && offset !== null) ({ offset, length, position } = offset);
  offset = checkInteger("offset", offset ?? 0, 0, buffer.byteLength);
  length = checkInteger("length", length ?? buffer.byteLength - offset, 0, buffer.byteLength - offset);
  return { bytes: bytesOf(buffer).subarray(offset, offset + length), position: positionOf(position) };
}

function read(fd, ...args) {
  const { bytes, position } = span(args[0], args[1], args[2], args[3]);
  return host.read(descriptorOf(fd), bytes, position);
}

function write(fd, data, ...args) {
  if (typeof data === "string") return host.write(descriptorOf(fd), dataOf(data, args[1]), positionOf(args[0]));
  const { bytes, position } = span(dataOf(data, undefined, "buffer"), args[0], args[1], args[2]);
  return host.write(descriptorOf(fd), bytes, position);
}

const vectored = (transfer) => (fd, buffers, position) =>
  buffers.reduce(
    (done, buffer) => done + transfer(fd, buffer, 0, undefined, position == null ? null : position + done),
    0,
  );

const ftruncate = (fd, length = 0) => host.ftruncate(descriptorOf(fd), Math.max(length, 0));
const fsync = (fd) => host.fsync(descriptorOf(fd));

function copyFile(source, target, mode = 0) {
  const [from, to] = [pathOf(source, "src"), pathOf(target, "dest")];
  try {
    usingFile(from, "r", undefined, (input) => {
      const [device, permissions, , inode] = host.fstat(input);
      const existing = host.stat(to, true);
      // Opening a file for writing would empty it, so one that is its own target is left alone.
      if (!(mode & 1) && existing?.[0] === device && existing[3] === inode) return;
      host.read(input, new Uint8Array(1), 0); // A directory fails here, before the target is touched.
      usingFile(to, mode & 1 ? "wx" : "w", permissions & 0o777, (output) => host.copyData(input, output));
      if (existing) host.chmod(to, permissions & 0o777);
    });
  } catch (error) {
    const message = `${error.message.split(",")[0]}, copyfile '${from}' -> '${to}'`;
    throw Object.assign(new Error(message), error, { syscall: "copyfile", path: from, dest: to });
  }
}

module.exports = {
  open,
  close,
  read,
  write,
  readFile,
  copyFile,
  ftruncate,
  fsync,
  fdatasync: fsync,
  readv: vectored(read),
  writev: vectored(write),
  writeFile: (file, data, options) => writeFile(file, data, options),
  appendFile: (file, data, options) => writeFile(file, data, options, "a"),
  truncate: (path, length) => usingFile(path, "r+", undefined, (fd) => ftruncate(fd, length)),
};
