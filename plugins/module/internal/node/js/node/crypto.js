const { bytesOf, checkBinary, findEncoding } = require("../buffer/encodings.js");
const { lazily } = require("../core/define.js");
const { checkFunction, checkInteger, checkString, coded, outOfRange } = require("../core/errors.js");
const { dataOf } = require("../files/arguments.js");
const { withCallback } = require("../files/later.js");

const toBuffer = (bytes) => require("./buffer.js").Buffer.from(bytes);
const web = () => require("../web/crypto.js");
const bytesFrom = (value, name) => (value instanceof ArrayBuffer ? value : dataOf(value, undefined, name));

const hashNames = "md5 sha1 sha224 sha256 sha384 sha512 sha512-224 sha512-256 sha3-224 sha3-256 sha3-384 sha3-512";
const hashes = hashNames.split(" ");

function hashNamed(algorithm) {
  checkString("algorithm", algorithm);
  return algorithm.toLowerCase().replace(/^rsa-/, "").replace(/^sha-/, "sha").replace("/", "-");
}

const handle = Symbol("handle");

function handleOf(hash) {
  if (!hash[handle]) throw coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
  return hash[handle];
}

/** A hash is also a Transform stream, but it becomes one only when it is first used as one, which few are. */
function asStream(hash) {
  const { Transform } = require("./stream.js");
  const { update, digest, copy } = Object.getOwnPropertyDescriptors(Hash.prototype);
  Object.setPrototypeOf(hash, Object.create(Transform.prototype, { update, digest, copy }));
  Transform.call(hash, {
    transform: (chunk, _, done) => done(void hash.update(chunk)),
    // Of a copy, since digest may still be called after the stream has ended.
    flush: (done) => done(null, hash.copy().digest()),
  });
  return hash;
}

class Hash {
  constructor(id) {
    this[handle] = id;
  }

  update(data, encoding) {
    host.updateHash(handleOf(this), dataOf(data, findEncoding(encoding)));
    return this;
  }

  digest(encoding) {
    const sum = host.finishHash(handleOf(this));
    this[handle] = 0;
    return findEncoding(encoding) ? host.decode(sum, findEncoding(encoding)) : toBuffer(sum);
  }

  copy() {
    return new Hash(host.copyHash(handleOf(this)));
  }
}

for (const name of ["on", "once", "pipe", "write", "end", "read", "setEncoding", Symbol.asyncIterator]) {
  Object.defineProperty(Hash.prototype, name, {
    get() {
      return this === Hash.prototype ? undefined : asStream(this)[name];
    },
  });
}

class Hmac extends Hash {}

const createHash = (algorithm) => new Hash(host.newHash(hashNamed(algorithm)));

function createHmac(algorithm, key, options) {
  if (!hashes.includes(hashNamed(algorithm)))
    throw coded(Error, "ERR_CRYPTO_INVALID_DIGEST", `Invalid digest: ${algorithm}`);
  return new Hmac(
    host.newHash(hashNamed(algorithm), options?.encoding ? dataOf(key, options.encoding) : bytesFrom(key, "key")),
  );
}

function pbkdf2Sync(password, salt, iterations, length, digest) {
  checkInteger("iterations", iterations, 1, 2 ** 31 - 1);
  checkInteger("keylen", length, 0, 2 ** 31 - 1);
  return toBuffer(
    host.pbkdf2(bytesFrom(password, "password"), bytesFrom(salt, "salt"), iterations, length, hashNamed(digest)),
  );
}

function randomFillSync(buffer, offset = 0, size = Infinity) {
  const width = checkBinary("buf", buffer).BYTES_PER_ELEMENT ?? 1;
  host.fillRandom(bytesOf(buffer).subarray(offset * width, (offset + size) * width));
  return buffer;
}

const randomBytes = (size) => randomFillSync(require("./buffer.js").Buffer.alloc(size));

function randomInt(least, limit) {
  if (limit === undefined) [least, limit] = [0, least];
  checkInteger("min", least, Number.MIN_SAFE_INTEGER);
  const range = checkInteger("max", limit, Number.MIN_SAFE_INTEGER) - least;
  if (range <= 0) throw outOfRange("max", `greater than the value of "min" (${least})`, limit);
  if (range >= 2 ** 48) throw outOfRange("max - min", `<= ${2 ** 48 - 1}`, range);
  for (;;) {
    // Drawing again above the last whole multiple of the range keeps every result equally likely.
    const drawn = randomBytes(6).readUIntBE(0, 6);
    if (drawn < 2 ** 48 - (2 ** 48 % range)) return least + (drawn % range);
  }
}

function timingSafeEqual(a, b) {
  if (checkBinary("buf1", a).byteLength !== checkBinary("buf2", b).byteLength) {
    throw coded(RangeError, "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length");
  }
  return host.equalInConstantTime(a, b);
}

const withOptionalCallback =
  (operation) =>
  (...args) =>
    typeof args.at(-1) === "function" ? withRequiredCallback(operation)(...args) : operation(...args);

const withRequiredCallback =
  (operation) =>
  (...args) => {
    checkFunction("callback", args.at(-1));
    withCallback(() => operation(...args.slice(0, -1)), args.at(-1));
  };

module.exports = {
  Hash,
  Hmac,
  createHash,
  createHmac,
  pbkdf2Sync,
  randomFillSync,
  timingSafeEqual,
  hash: (algorithm, data, encoding = "hex") => createHash(algorithm).update(data).digest(encoding),
  getHashes: () => [...hashes],
  pbkdf2: withRequiredCallback(pbkdf2Sync),
  randomBytes: withOptionalCallback(randomBytes),
  randomInt: withOptionalCallback(randomInt),
  randomFill: withRequiredCallback(randomFillSync),
  randomUUID: () => web().randomUUID(),
  getRandomValues: (array) => web().getRandomValues(array),
};
lazily(module.exports, { webcrypto: web, subtle: () => web().subtle });
