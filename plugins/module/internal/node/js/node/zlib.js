const { lazily } = require("../core/define.js");
const { checkFunction, checkInteger, coded, wrongValue } = require("../core/errors.js");
const { dataOf } = require("../files/arguments.js");
const { withCallback } = require("../files/later.js");
const { Buffer, kMaxLength } = require("./buffer.js");

const constants = Object.freeze({
  Z_NO_FLUSH: 0,
  Z_PARTIAL_FLUSH: 1,
  Z_SYNC_FLUSH: 2,
  Z_FULL_FLUSH: 3,
  Z_FINISH: 4,
  Z_OK: 0,
  Z_STREAM_END: 1,
  Z_DATA_ERROR: -3,
  Z_BUF_ERROR: -5,
  Z_NO_COMPRESSION: 0,
  Z_BEST_SPEED: 1,
  Z_BEST_COMPRESSION: 9,
  Z_DEFAULT_COMPRESSION: -1,
  Z_DEFAULT_STRATEGY: 0,
  BROTLI_PARAM_MODE: 0,
  BROTLI_PARAM_QUALITY: 1,
  BROTLI_PARAM_LGWIN: 2,
  BROTLI_PARAM_SIZE_HINT: 5,
  BROTLI_MODE_GENERIC: 0,
  BROTLI_MODE_TEXT: 1,
  BROTLI_MIN_QUALITY: 0,
  BROTLI_MAX_QUALITY: 11,
  BROTLI_DEFAULT_QUALITY: 11,
});

const nothing = new Uint8Array(0);
const bytesFrom = (data) => (data instanceof ArrayBuffer ? data : dataOf(data, undefined, "buffer"));

function newCompressor(format, options) {
  if (options?.dictionary) throw wrongValue("options.dictionary", options.dictionary, "is not supported");
  if (format === "brotli") return host.newCompressor(format, options?.params?.[constants.BROTLI_PARAM_QUALITY] ?? 11);
  const level = checkInteger("options.level", options?.level ?? -1, -1, 9);
  return host.newCompressor(format, level < 0 ? 6 : level);
}

const compress = (format, data, options) =>
  Buffer.from(host.compress(newCompressor(format, options), bytesFrom(data), "end"));

function decompress(format, data, options) {
  const most = options?.maxOutputLength ?? kMaxLength;
  const [output, more] = host.decompress(host.newDecompressor(format), bytesFrom(data), true, most);
  if (more) throw coded(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${most} bytes`);
  return Buffer.from(output);
}

const emit = (stream, output) => output.byteLength === 0 || stream.push(Buffer.from(output));

function compressing(format) {
  return class extends require("../streams/duplex.js").Transform {
    bytesWritten = 0;
    #id;

    constructor(options) {
      super(options);
      this.#id = newCompressor(format, options);
    }

    _transform(chunk, _, done) {
      this.bytesWritten += chunk.length;
      emit(this, host.compress(this.#id, chunk, chunk.flushes ? "flush" : ""));
      done();
    }

    _flush(done) {
      emit(this, host.compress(this.#id, nothing, "end"));
      done();
    }

    flush(kind, callback) {
      this.write(Object.assign(Buffer.alloc(0), { flushes: true }), typeof kind === "function" ? kind : callback);
    }

    close(callback) {
      this.destroy(null, callback);
    }
  };
}

function decompressing(format) {
  return class extends require("../streams/duplex.js").Transform {
    bytesWritten = 0;
    #id = host.newDecompressor(format);
    /** Set while a chunk has more output than the reader has room for. */
    #resume = null;

    #feed(chunk, last, done) {
      try {
        for (let more = true; more; chunk = nothing) {
          let output;
          [output, more] = host.decompress(this.#id, chunk, last, 1 << 16);
          if (emit(this, output) || !more) continue;
          this.#resume = () => this.#feed(nothing, last, done);
          return;
        }
      } catch (error) {
        done(error);
        return;
      }
      done();
    }

    _read() {
      const resume = this.#resume;
      this.#resume = null;
      if (resume) resume();
      else super._read();
    }

    _transform(chunk, _, done) {
      this.bytesWritten += chunk.length;
      this.#feed(chunk, false, done);
    }

    _flush(done) {
      if (this.bytesWritten === 0) done();
      else this.#feed(nothing, true, done);
    }

    close(callback) {
      this.destroy(null, callback);
    }
  };
}

function offer(name, format, whole, streaming) {
  const type = name[0].toUpperCase() + name.slice(1);
  exports[`${name}Sync`] = (data, options) => whole(format, data, options);
  exports[name] = (data, options, callback) => {
    if (typeof options === "function") [options, callback] = [undefined, options];
    checkFunction("callback", callback);
    withCallback(() => whole(format, data, options), callback);
  };
  exports[`create${type}`] = (options) => new exports[type](options);
  lazily(exports, { [type]: () => Object.defineProperty(streaming(format), "name", { value: type }) });
}

for (const [name, format] of Object.entries({
  gzip: "gzip",
  deflate: "zlib",
  deflateRaw: "raw",
  brotliCompress: "brotli",
})) {
  offer(name, format, compress, compressing);
}
const decoders = { gunzip: "gzip", inflate: "zlib", inflateRaw: "raw", unzip: "either", brotliDecompress: "brotli" };
for (const [name, format] of Object.entries(decoders)) offer(name, format, decompress, decompressing);

Object.assign(exports, constants, { constants, crc32: (data, value = 0) => host.crc32(bytesFrom(data), value) });
