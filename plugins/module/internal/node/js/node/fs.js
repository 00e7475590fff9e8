const { customPromisify, lazily } = require("../core/define.js");
const { checkFunction } = require("../core/errors.js");
const { complete } = require("../core/loop.js");
const { constants, pathOf } = require("../files/arguments.js");
const content = require("../files/content.js");
const { Stats, Dirent, Dir } = require("../files/entries.js");
const { withCallback, withPromise } = require("../files/later.js");
const names = require("../files/names.js");

const streams = () => require("../files/streams.js");

/** @type {Record<string, any>} */
const fs = exports;

function takeCallback(args) {
  checkFunction("cb", args.at(-1));
  return args.pop();
}

for (const [name, operation] of Object.entries({ ...content, ...names })) {
  fs[`${name}Sync`] = operation;
  fs[name] = (...args) => {
    const callback = takeCallback(args);
    withCallback(() => Reflect.apply(operation, undefined, args), callback);
  };
}

// These also pass their buffer back.
const transfers = { read: "bytesRead", readv: "bytesRead", write: "bytesWritten", writev: "bytesWritten" };
for (const [name, count] of Object.entries(transfers)) {
  const normalize = (args) => (name === "read" ? require("../files/handle.js").readArguments(args) : args);
  fs[name] = (fd, ...args) => {
    const callback = takeCallback(args);
    args = normalize(args);
    withCallback(() => content[name](fd, ...args), callback, args[0]);
  };
  fs[name][customPromisify] = (fd, ...args) => {
    args = normalize(args);
    return withPromise(() => ({
      [count]: content[name](fd, ...args),
      [name.endsWith("v") ? "buffers" : "buffer"]: args[0],
    }));
  };
}

function existsSync(path) {
  try {
    return host.stat(pathOf(path), true) !== undefined;
  } catch {
    return false;
  }
}

function rethrow(error) {
  if (error) throw error;
}

Object.assign(fs, {
  constants,
  Stats,
  Dirent,
  Dir,
  existsSync,
  F_OK: constants.F_OK,
  R_OK: constants.R_OK,
  W_OK: constants.W_OK,
  X_OK: constants.X_OK,
  exists: (path, callback) => complete(callback, existsSync(path)),
  close: (fd, callback = rethrow) => withCallback(() => content.close(fd), callback),
  cpSync: (from, to, options) => require("../files/copy.js").cpSync(from, to, options),
  cp(from, to, ...rest) {
    const callback = takeCallback(rest);
    require("../files/copy.js")
      .cp(from, to, rest[0])
      .then(
        () => complete(callback, null),
        (error) => complete(callback, error),
      );
  },
  createReadStream: (path, options) => new (streams().ReadStream)(path, options),
  createWriteStream: (path, options) => new (streams().WriteStream)(path, options),
  openAsBlob: (path, options) =>
    withPromise(() => new (require("../web/blob.js").Blob)([content.readFile(path)], options)),
});
fs.exists[customPromisify] = (path) => withPromise(() => existsSync(path));
fs.realpath.native = fs.realpath;
fs.realpathSync.native = fs.realpathSync;

lazily(fs, {
  promises: () => require("./fs/promises.js"),
  ReadStream: () => streams().ReadStream,
  WriteStream: () => streams().WriteStream,
});
